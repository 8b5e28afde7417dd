// The CPUs that a job may use, on invented trees of control groups.
#include "case/detail/cpus.h"

#include "os/files.h"
#include "os/system.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

std::optional<double> quota_in(const std::map<std::string, std::string>& files) {
  const os::TemporaryFolder root;
  for (const auto& [name, text] : files) {
    create_directories((root.path() / name).parent_path());
    std::ofstream(root.path() / name) << text;
  }
  return quirk::this_host::cpu_quota(root.path());
}

TEST(CpuQuota, IsTheLeastOfAGroupAndThoseAboveIt) {
  EXPECT_EQ(quota_in({{"proc/self/cgroup", "0::/slurm/job/step\n"},
                      {"sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000\n"},
                      {"sys/fs/cgroup/slurm/job/cpu.max", "150000 100000\n"},
                      {"sys/fs/cgroup/slurm/cpu.max", "800000 100000\n"}}),
            1.5);
}

TEST(CpuQuota, IsReadInAContainerOfEitherVersion) {
  EXPECT_EQ(
      quota_in({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "200000 100000\n"}}), 2);
  EXPECT_EQ(quota_in({{"proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f:2e\n0::/\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            3);
}

TEST(CpuQuota, IsEmptyWithoutALimit) {
  EXPECT_EQ(quota_in({}), std::nullopt);
  EXPECT_EQ(quota_in({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            std::nullopt);
  EXPECT_EQ(quota_in({{"proc/self/cgroup", "4:cpu:/\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                      {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}),
            std::nullopt);
}

TEST(UsableCpus, FollowTheAffinity) {
  if (os::variable("CUQUIRKS_USABLE_CPUS")) GTEST_SKIP() << "CUQUIRKS_USABLE_CPUS is set";
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(os::usable_cpus(), 1);
  }).join();
}

}  // namespace
}  // namespace cuquirks::test

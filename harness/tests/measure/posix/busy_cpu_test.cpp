// A run on a CPU that other work keeps busy.
#include <sched.h>

#include <thread>

#include "os/cpu_time.h"
#include "tests/measure/fake_run.h"

namespace cuquirks::test {
namespace {

// Confines this thread, and so all that it starts, to one CPU.
class OnOneCpu : public FakeRun {
 protected:
  OnOneCpu() {
    sched_getaffinity(0, sizeof allowed_, &allowed_);
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    sched_setaffinity(0, sizeof one, &one);
  }
  ~OnOneCpu() override { sched_setaffinity(0, sizeof allowed_, &allowed_); }

 private:
  cpu_set_t allowed_{};
};

TEST_F(OnOneCpu, ThatIsBusyTheVerdictIsWithheld) {
  const os::CpuTime time = os::cpu_time().value_or(os::CpuTime());
  if (time.total == 0) GTEST_SKIP() << "this system does not count its CPUs' time";
  EXPECT_EQ(time.cpus, 1);
  const std::jthread other_work([](const std::stop_token& stop) {
    while (!stop.stop_requested()) continue;
  });
  run({"fake-planted/no-effect", "--samples", "3000"}, 0, {{"FAKE_SHARE_LOST", "0"}});
  EXPECT_THAT(finding("fake-planted/no-effect"),
              testing::StartsWith("inconclusive: the CPUs are busy"));
}

}  // namespace
}  // namespace cuquirks::test

// What a run measures in further processes, and the gate of ctest and merge.
#include "os/system.h"
#include "tests/measure/fake_run.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Repeats : public FakeRun {
 protected:
  void take_baseline(const Words& arguments, const os::Environment& changes = {}) {
    out = baseline;
    run(arguments, 0, changes);
    out = path("new.json");
  }

  int later_comparison() { return command({"compare", "--baseline", baseline, out}).exit.status; }

  std::string baseline = path("baseline.json");
};

TEST_F(Repeats, AnExperimentThatVariesHasThreeProcessesInEveryRun) {
  run({"fake-moody/steady", "fake-moody/varies"});
  EXPECT_THAT(experiment("fake-moody/steady").repeats, IsEmpty());
  ASSERT_THAT(experiment("fake-moody/varies").repeats, SizeIs(2));
  EXPECT_THAT(experiment("fake-moody/varies").repeats[1].arms[1].samples,
              testing::AllOf(SizeIs(kMinRounds), testing::Each(testing::DoubleNear(100, 5))));
  for (const std::vector<double>& figure : result.cases[0].host)
    EXPECT_THAT(figure, testing::AllOf(SizeIs(6), testing::Each(testing::Gt(0))));
}

TEST_F(Repeats, OneSlowProcessFailsNothingAndCompareAgreesLater) {
  take_baseline({"fake-moody/steady", "fake-planted"});
  run({"fake-moody/steady", "fake-planted", "--baseline", baseline}, 0,
      {{"FAKE_SLOW_PROCESSES", "1"}});
  EXPECT_THAT(experiment("fake-moody/steady").repeats, SizeIs(2));
  EXPECT_THAT(experiment("fake-planted/effect").repeats, IsEmpty());
  EXPECT_EQ(later_comparison(), 0);
}

TEST_F(Repeats, AnArmThatIsAlwaysSlowerFailsAfterEveryRepeat) {
  take_baseline({"fake-moody/steady"});
  run({"fake-moody/steady", "--baseline", baseline}, 3, {{"FAKE_SLOW_PROCESSES", "99"}});
  EXPECT_THAT(experiment("fake-moody/steady").repeats, SizeIs(6));
  EXPECT_EQ(later_comparison(), 3);
  run({"fake-moody/steady", "--baseline", baseline, "--waive", "fake-moody"}, 0,
      {{"FAKE_SLOW_PROCESSES", "99"}});
  EXPECT_THAT(experiment("fake-moody/steady").repeats, IsEmpty());
}

TEST_F(Repeats, ASlowerCostGetsFurtherProcessesOnBothSides) {
  run({"fake-costs/call", "--quick", "--versus", "FAKE_SLOWER=1"}, 3);
  for (const Result& side : {result, read_result(path_from_utf8(path("out/result-versus.json")))}) {
    EXPECT_THAT(side.costs[0].samples, SizeIs(18));
    EXPECT_THAT(side.costs[0].mean_samples, SizeIs(18));
    EXPECT_THAT(side.costs[0].p99_samples, IsEmpty());
  }
}

TEST_F(Repeats, StallsInAFifthOfTheRoundsAreNotAbsent) {
  run({"fake-moody/stalls", "fake-moody/never-stalls", "--quick"});
  EXPECT_THAT(finding("fake-moody/stalls"),
              testing::ContainsRegex("^inconclusive: .* stalls in .* rounds"));
  EXPECT_THAT(output, HasSubstr("provoked arm stalls"));
  EXPECT_EQ(experiment("fake-moody/never-stalls").verdict, Verdict::absent);
  EXPECT_THAT(experiment("fake-moody/never-stalls").arms[1].samples, SizeIs(testing::Ge(21U)));
}

TEST_F(Repeats, AGpuThatHasVanishedFails) {
  baseline = path("old");
  const Words all{"run", "fake-planted", "--no-evidence", "--device", "all", "--out"};
  const auto status = [&](const Words& more, const char* gpus) {
    Words arguments = all;
    arguments.insert(arguments.end(), more.begin(), more.end());
    return command(arguments, {{"MOCK_GPUS", gpus}}).exit.status;
  };
  ASSERT_EQ(status({baseline}, "3"), 0);
  EXPECT_EQ(status({path("new"), "--baseline", baseline}, "3"), 0);
  EXPECT_EQ(status({path("new"), "--baseline", baseline}, "2"), 3);
  EXPECT_EQ(status({path("new"), "--expect-driver", "1.2"}, "1"), 3);
}

TEST_F(Repeats, UnderCtestTheGateChecksEveryGpuAndLeavesNoParts) {
  baseline = path("old");
  ASSERT_EQ(command({"run", "fake-costs/call", "--quick", "--device", "all", "--host-name", "--out",
                     baseline},
                    {{"MOCK_GPUS", "2"}})
                .exit.status,
            0);
  const os::Environment ctest{{"MOCK_GPUS", "2"},
                              {"CUQUIRKS_BASELINE", baseline},
                              {"CUQUIRKS_CTEST_FOLDER", path("parts")}};
  EXPECT_EQ(command({"run", "fake-costs/call", "--quick", "--ctest"}, ctest).exit.status, 0);
  const os::Completed merged = command({"merge", "--ctest", "--out", out}, ctest);
  EXPECT_EQ(merged.exit.status, 0) << merged.output;
  EXPECT_EQ(read_result(path_from_utf8(path("out/result-gpu1.json"))).fact("host_name"),
            os::host_name());
  EXPECT_FALSE(std::filesystem::exists(path_from_utf8(path("parts"))));
}

TEST_F(Repeats, MergeHasTheGuardsOfRun) {
  baseline = path("results/baseline.json");
  take_baseline({"fake-costs/call", "--quick"});
  const std::string original = read_file(path_from_utf8(baseline), 1 << 20);
  out = path("parts/slow.json");
  run({"fake-costs/call", "--quick"}, 0, {{"FAKE_SLOWER", "1"}});
  const auto merge = [&](const Words& more, const os::Environment& changes = {}) {
    Words arguments{"merge", path("parts"), "--out"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return command(arguments, changes).exit.status;
  };
  for (int again = 0; again < 2; ++again)
    EXPECT_EQ(merge({path("results")}, {{"CUQUIRKS_BASELINE", path("results")}}), 3);
  EXPECT_EQ(merge({baseline, "--baseline", baseline}), 2);
  result.context["complete"] = false;
  os::write_atomically(path_from_utf8(out), result_text(result));
  EXPECT_EQ(merge({baseline}), 0);
  EXPECT_EQ(read_file(path_from_utf8(baseline), 1 << 20), original);
}

}  // namespace
}  // namespace cuquirks::test

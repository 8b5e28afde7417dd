// What `cuquirks run` finds in cases whose answers were planted.
#include "os/system.h"
#include "report/result/display_text.h"
#include "tests/measure/fake_run.h"

namespace cuquirks::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

class Findings : public FakeRun {};

TEST_F(Findings, APlantedEffectIsPresentAndNoneIsAbsent) {
  run({"fake-planted"});
  EXPECT_THAT(verdicts(),
              ElementsAre("fake-planted/effect present", "fake-planted/no-effect absent"));
  const Experiment& effect = experiment("fake-planted/effect");
  EXPECT_NEAR(effect.ratio.value_or(Interval()).median, 10, 0.2);
  EXPECT_NEAR(effect.difference_us.value_or(Interval()).median, 90, 1.1);
  EXPECT_THAT(effect.arms.at(0).samples, AllOf(SizeIs(10), Each(DoubleNear(10, 0.11))));
  EXPECT_THAT(effect.arms.at(1).samples, AllOf(SizeIs(10), Each(DoubleNear(100, 1.1))));
  EXPECT_THAT(effect.arms.at(1).readings.at("card"), SizeIs(10));
  EXPECT_EQ(effect.blocker_us, 100);
}

TEST_F(Findings, EachCureGetsItsOutcome) {
  run({"fake-cures"});
  const Experiment& measured = experiment("fake-cures/all");
  Words outcomes;
  for (const Arm& arm : measured.arms) {
    if (arm.role == Role::cure) outcomes.push_back(cure_text(arm));
  }
  EXPECT_THAT(outcomes,
              ElementsAre("fails", StartsWith("helps"), "works", "skipped: needs a newer driver",
                          "skipped: every sample was void: the blocker had ended"));
  EXPECT_NEAR(measured.arms.at(3).removed, 0.5, 0.02);
  EXPECT_EQ(best_cure_text(measured), "whole");
}

TEST_F(Findings, ASweepFindsThePlantedOnsets) {
  run({"fake-sweep"});
  const Experiment& rising = experiment("fake-sweep/rising");
  EXPECT_EQ(onset_text(rising.onset.value_or(Onset())), "≥ 7 streams");
  EXPECT_EQ(cure_text(rising.arms.at(2)), "works, but the effect returns at ≥ 33 streams");
  EXPECT_EQ(best_cure_text(rising), "no-queue");
  EXPECT_THAT(output, AllOf(HasSubstr("≥ 7 streams"), HasSubstr("≤ 24 KiB")));
  EXPECT_THAT(command({"show", out, "fake-sweep/rising"}).output,
              HasSubstr("absent at 6 (streams: how many are parked)"));
}

TEST_F(Findings, SettingTheSweptParameterMeasuresThatValueAlone) {
  run({"fake-sweep", "--set", "streams=6", "--set", "copy_bytes=24KiB"});
  EXPECT_THAT(verdicts(), ElementsAre("fake-sweep/rising absent", "fake-sweep/falling present"));
  EXPECT_EQ(experiment("fake-sweep/falling").parameters.at("copy_bytes"), 24 << 10);
  EXPECT_FALSE(experiment("fake-sweep/falling").onset);
  EXPECT_EQ(experiment("fake-sweep/falling").swept_meaning, "");
}

TEST_F(Findings, AnOrderingExperimentCountsViolations) {
  run({"fake-order", "--quick"});
  EXPECT_THAT(finding("fake-order/broken"), StartsWith("present: wrong data or order in"));
  EXPECT_EQ(best_cure_text(experiment("fake-order/broken")), "fenced");
  EXPECT_EQ(finding("fake-order/kept"), "absent: wrong data or order in 0 of 200 rounds");
}

TEST_F(Findings, ASlowExperimentRunsOnlyByNameOrUnderThorough) {
  using testing::Contains;
  run({"fake-order"});
  EXPECT_THAT(verdicts(), testing::Not(Contains("fake-order/lengthy absent")));
  run({"fake-order/lengthy"});
  EXPECT_THAT(verdicts(), testing::ElementsAre("fake-order/lengthy absent"));
  EXPECT_TRUE(experiment("fake-order/lengthy").on_request);
  EXPECT_TRUE(experiment("fake-order/lengthy").attaches_cupti);
  run({"fake-order", "--thorough"});
  EXPECT_THAT(verdicts(), Contains("fake-order/lengthy absent"));
}

TEST_F(Findings, ArmsRunInTheProcessesThatTheyAskFor) {
  run({"fake-processes"});
  EXPECT_THAT(verdicts(),
              ElementsAre("fake-processes/environment present", "fake-processes/own present",
                          "fake-processes/named present", "fake-processes/warmed-up absent",
                          "fake-processes/fresh present"));
  EXPECT_EQ(best_cure_text(experiment("fake-processes/environment")), "more-queues");
  const Arm& fresh = experiment("fake-processes/fresh").arms.at(1);
  EXPECT_THAT(fresh.samples, Each(DoubleNear(100, 1.1)));
  EXPECT_EQ(fresh.void_samples, 1);
}

TEST_F(Findings, WhatCannotBeMeasuredIsNeverAbsent) {
  run({"fake-unable"}, 1);
  EXPECT_EQ(finding("fake-unable/skipped"), "skipped: needs two copy engines");
  EXPECT_EQ(finding("fake-unable/void"),
            "error: stalled: every sample was void: the blocker had ended");
  EXPECT_EQ(finding("fake-unable/wrong"), "error: stalled: a wrong sum");
  EXPECT_EQ(finding("fake-unable/not-a-number"), "error: stalled: the arm gave no usable number");
  EXPECT_THAT(finding("fake-unable/often-void"), StartsWith("present"));
  EXPECT_EQ(experiment("fake-unable/often-void").arms.at(1).void_samples, 20);
}

TEST_F(Findings, ASkippedExperimentIsNoFailure) {
  run({"fake-unable/skipped"});
  EXPECT_THAT(output, HasSubstr("  fake-unable/skipped: needs two copy engines"));
}

TEST_F(Findings, ACrashIsAnErrorWithItsCauseAndTheRestStillRuns) {
  run({"fake-crash", "fake-planted/effect"}, 1);
  EXPECT_THAT(verdicts(),
              ElementsAre("fake-crash/aborts error", "fake-crash/exits error",
                          "fake-crash/afterwards present", "fake-planted/effect present"));
  EXPECT_THAT(finding("fake-crash/aborts"),
              AllOf(StartsWith("error: stalled: its process"), HasSubstr("last words")));
  EXPECT_THAT(finding("fake-crash/exits"), HasSubstr("exited with status 0"));
  // The last words name the program, whose path may hold a user's name.
  EXPECT_THAT(finding("fake-crash/aborts"),
              Not(HasSubstr(to_utf8(path_from_utf8(FAKE_CASE_FOLDER).parent_path()))));
}

TEST_F(Findings, AHangIsAnErrorButALongBatchIsNoHang) {
  run({"fake-hang", "fake-slow", "--timeout", "2"}, 1);
  EXPECT_THAT(finding("fake-hang/forever"),
              StartsWith("error: stalled: hung: no answer within 2 s"));
  EXPECT_THAT(finding("fake-slow/steady"), StartsWith("present"));
}

TEST_F(Findings, WhatADriverPrintsIsNotTakenForAnAnswer) {
  run({"fake-planted/effect"}, 0, {{"FAKE_CHATTER", "{\"a\": 1}\nand a line without an end"}});
  EXPECT_THAT(finding("fake-planted/effect"), StartsWith("present"));
}

TEST_F(Findings, ADeviceThatDoesNotOpenIsAnError) {
  run({"fake-planted/effect"}, 1, {{"FAKE_OPEN_FAILURE", "the driver is too old"}});
  EXPECT_THAT(finding("fake-planted/effect"),
              AllOf(StartsWith("error"), HasSubstr("the driver is too old")));
}

TEST_F(Findings, ACaseThatIsBrokenOrWasNotBuiltSaysSo) {
  os::write_atomically(path("more/fake-unbuilt.missing"), "needs cublas");
  const auto garbage = path_from_utf8(path("more/" + os::program_file_name("fake-garbage")));
  os::write_atomically(garbage, "no program");
  permissions(garbage, std::filesystem::perms::owner_all);
  run({"fake-garbage", "fake-misdeclared", "fake-planted/effect", "fake-unbuilt"}, 1,
      {{"CUQUIRKS_CASE_PATH", path("more") + os::kPathListSeparator + FAKE_CASE_FOLDER}});
  EXPECT_THAT(finding("fake-garbage/all"),
              AllOf(StartsWith("error: cannot start"), Not(HasSubstr(path("more")))));
  EXPECT_THAT(finding("fake-misdeclared/all"), HasSubstr("lonely needs one control, then one"));
  EXPECT_THAT(finding("fake-planted/effect"), StartsWith("present"));
  EXPECT_EQ(finding("fake-unbuilt/all"), "skipped: needs cublas");

  run({"fake-unbuilt"}, 0, {{"CUQUIRKS_CASE_PATH", path("more")}});
  run({"fake-unbuilt"}, 1, {{"CUQUIRKS_CASE_PATH", path("more")}, {"CUQUIRKS_REQUIRE_GPU", "1"}});
}

TEST_F(Findings, ABusyGpuWithholdsTheVerdict) {
  run({"fake-planted/effect"}, 0, {{"FAKE_SHARE_LOST", "0.5"}, {"MOCK_PROCESSES", "1"}});
  EXPECT_THAT(finding("fake-planted/effect"), StartsWith("inconclusive: the GPU is busy"));
  EXPECT_THAT(output, HasSubstr("warning: other processes are using this GPU"));
}

}  // namespace
}  // namespace cuquirks::test

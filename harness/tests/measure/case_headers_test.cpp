// The parts of the cases' headers that need no GPU.
#include "case/cost.h"
#include "case/detail/cupti_refusals.h"
#include "case/detail/step_log.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

quirk::StepLog::Moment at(int us) {
  return quirk::StepLog::Moment() + std::chrono::microseconds(us);
}

quirk::StepLog steps_ending_at(const std::vector<int>& times_us) {
  quirk::StepLog log(at(0));
  for (const int us : times_us) log.note_end_of_step(at(us));
  return log;
}

TEST(CostSample, KeepsTheSlowCallsOutOfTheTypicalTimeOnly) {
  quirk::Repetitions timed;
  for (int call = 1; call <= 400; ++call) timed.add(call % 100 == 0 ? 1004 : 4, "");
  const quirk::CostSample rare = quirk::sample_of(timed);
  EXPECT_EQ(rare.typical, 4);
  EXPECT_EQ(rare.mean, 14);
  EXPECT_EQ(rare.p99, 4);
  for (std::size_t call = 0; call < 400; call += 20) timed.us[call] = 2000;
  EXPECT_EQ(quirk::sample_of(timed).p99, 2000);
}

TEST(CostSample, TheTypicalTimeIsOfTheFirstCallsAndAP99NeedsAHundred) {
  quirk::Repetitions timed;
  timed.us = {900, 300, 300, 300, 500, 500, 500, 500, 500};
  timed.for_typical_time = 4;
  const quirk::CostSample sample = quirk::sample_of(timed);
  EXPECT_EQ(sample.typical, 300);
  EXPECT_EQ(sample.mean, 425);
  EXPECT_EQ(sample.p99, std::nullopt);
}

TEST(StepLog, AStepThatEndsBesideTheVictimIsProgress) {
  EXPECT_TRUE(steps_ending_at({6, 12, 280, 550}).shows_progress(at(20), at(400)));
}

// As on one CPU, where the neighbour runs before and after the victim.
TEST(StepLog, StepsAroundTheVictimAreNone) {
  EXPECT_FALSE(steps_ending_at({6, 12, 18, 3000, 3006}).shows_progress(at(30), at(90)));
  EXPECT_FALSE(steps_ending_at({3000}).shows_progress(at(30), at(90)));
}

TEST(StepLog, ALongKernelCountsOnlyWhileItCanBeRunning) {
  const quirk::StepLog log = steps_ending_at({2000, 7000});
  EXPECT_TRUE(log.shows_progress(at(2100), at(2200)));
  EXPECT_FALSE(log.shows_progress(at(2100), at(4100)));
}

TEST(HeadStart, GrowsOnlyWhileTheNeighbourStandsStill) {
  quirk::HeadStart head_start;
  const auto after = [&](int samples, bool progressed) {
    for (int i = 0; i < samples; ++i) head_start.adapt(progressed);
    return head_start.us();
  };
  EXPECT_EQ(after(3, true), 500);
  EXPECT_EQ(after(2, false), 8000);
  EXPECT_EQ(after(20, false), 32000);
  EXPECT_EQ(after(20, true), 500);
}

TEST(CuptiRefusal, IsASkipOnlyWhereTheMachineIsTheCause) {
  using testing::HasSubstr;
  EXPECT_THAT(quirk::cupti_refusal(2), HasSubstr("does not support the GPU"));
  EXPECT_THAT(quirk::cupti_refusal(33), HasSubstr("vGPU"));
  EXPECT_THAT(quirk::cupti_refusal(40), HasSubstr("vGPU"));
  EXPECT_THAT(quirk::cupti_refusal(41), HasSubstr("confidential computing"));
  EXPECT_STREQ(quirk::cupti_refusal(39), quirk::cupti_is_taken);
  for (const int success_or_our_fault : {0, 1, 8, 14, 999}) {
    EXPECT_EQ(quirk::cupti_refusal(success_or_our_fault), nullptr);
  }
}

}  // namespace
}  // namespace cuquirks::test

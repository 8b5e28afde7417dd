// The real cases under the real command, on the synthetic drivers of runtime/driver.h.
#include <set>

#include "common/text_file.h"
#include "results/result_file.h"
#include "tests/support/mock_machine.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::Not;
using testing::UnorderedElementsAre;
using Names = std::vector<std::string>;

// The programs' names keep their results from passing for real ones.
const std::string kPrefix = "simulated-";

// There is no simulated CUPTI.
constexpr const char* kTraced = "memset-ordering/order-in-trace";
// Packet scheduling does hold launches back, which is this experiment's claim.
constexpr const char* kBatching = "launch-batching/unflushed";

// These time their own long work, and run beside no blocker.
const std::set<std::string> kWithoutBlocker{"memset-ordering/two-way-copies",
                                            "stream-false-dependency/issue-order",
                                            "stream-false-dependency/reverse-order"};

Names all_cases() {
  Names names;
  for (const auto& program : std::filesystem::directory_iterator(SIMULATED_CASE_FOLDER)) {
    names.push_back(to_utf8(program.path().filename()).substr(kPrefix.size()));
  }
  std::ranges::sort(names);
  return names;
}

class SimulatedDriver : public testing::Test {
 protected:
  // A fixed number of rounds, since the usual limits are in real seconds.
  void run(const std::string& traits, const Names& selection = all_cases(), int cpus = 16) {
    const std::filesystem::path out = folder_.path() / "result.json";
    Names arguments{"run", "--no-evidence", "--samples", std::to_string(kMinRounds), "--seed",
                    "1",   "--out",         to_utf8(out)};
    for (const std::string& name : selection) arguments.push_back(kPrefix + name);
    const os::Completed completed = run_cuquirks(
        arguments, machine_.environment({{"CUQUIRKS_CASE_PATH", SIMULATED_CASE_FOLDER},
                                         {"SIMULATED_TRAITS", traits},
                                         {"CUQUIRKS_USABLE_CPUS", std::to_string(cpus)},
                                         // Recording where each allocation was made is slow.
                                         {"ASAN_OPTIONS", "malloc_context_size=0"}}));
    ASSERT_EQ(completed.exit.status, 0) << completed.output;
    experiments_.clear();
    for (const Case& anomaly : read_result(out).cases) {
      for (const Experiment& experiment : anomaly.experiments) {
        experiments_[anomaly.name.substr(kPrefix.size()) + '/' + experiment.name] = experiment;
      }
    }
    EXPECT_THAT(with(Verdict::inconclusive), IsEmpty()) << completed.output;
  }

  [[nodiscard]] Names with(Verdict verdict) const {
    Names names;
    for (const auto& [name, experiment] : experiments_) {
      if (experiment.verdict == verdict) names.push_back(name);
    }
    return names;
  }

  [[nodiscard]] const Experiment& experiment(const std::string& name) const {
    return experiments_.at(name);
  }

  [[nodiscard]] const Arm& arm(const std::string& name, const std::string& arm_name) const {
    const std::vector<Arm>& arms = experiment(name).arms;
    return arms.at(std::ranges::find(arms, arm_name, &Arm::name) - arms.begin());
  }

  [[nodiscard]] int onset(const std::string& name) const {
    return experiment(name).onset.value_or(Onset()).value;
  }

  // Such an `absent` is false, since a stall would have given it too.
  void expect_no_absent_over_a_control_that_waited() const {
    for (const std::string& name : with(Verdict::absent)) {
      const Experiment& measured = experiment(name);
      const auto blocker = measured.parameters.find(measured.blocker_parameter);
      if (blocker == measured.parameters.end() || kWithoutBlocker.contains(name)) continue;
      EXPECT_LT(median(measured.arms[0].samples), 0.5 * blocker->second) << name;
    }
  }

  void expect_skips_to_name_hardware_scheduling() const {
    for (const std::string& name : with(Verdict::skipped)) {
      if (name == kTraced) continue;
      EXPECT_THAT(experiment(name).reason, HasSubstr("hardware-accelerated GPU scheduling"));
    }
  }

 private:
  MockMachine machine_;
  os::TemporaryFolder folder_;
  std::map<std::string, Experiment> experiments_;
};

TEST_F(SimulatedDriver, AnIdealOneHasNoAnomaly) {
  run("");
  EXPECT_THAT(with(Verdict::present), IsEmpty());
  EXPECT_THAT(with(Verdict::skipped), ElementsAre(kTraced));
  EXPECT_THAT(with(Verdict::error), IsEmpty());
  EXPECT_EQ(arm("launch-queue-full/deep-queue", "held-up").sweep.back().value, 8192);
  EXPECT_EQ(arm("small-copy-behind-bulk/upload", "behind-bulk").sweep.back().value, 1 << 20);
  expect_no_absent_over_a_control_that_waited();
}

TEST_F(SimulatedDriver, PacketSchedulingGivesNoFalseVerdict) {
  run("packets");
  EXPECT_THAT(with(Verdict::present), ElementsAre(kBatching));
  EXPECT_THAT(
      with(Verdict::skipped),
      UnorderedElementsAre(kTraced, "lazy-load-stall/first-launch", "memset-ordering/busy-gpu",
                           "memset-ordering/legacy-stream", "stream-false-dependency/sync-blocks"));
  expect_no_absent_over_a_control_that_waited();
  expect_skips_to_name_hardware_scheduling();
}

TEST_F(SimulatedDriver, NorDoesItWhereCopiesWaitForKernelsToo) {
  run("packets copies-in-packets", {"d2h-fifo-stall", "memset-ordering", "small-copy-behind-bulk"});
  EXPECT_THAT(with(Verdict::present), IsEmpty());
  EXPECT_THAT(
      with(Verdict::absent),
      ElementsAre("memset-ordering/large-cost", "memset-ordering/order", "memset-ordering/overlap",
                  "memset-ordering/small-cost", "memset-ordering/two-way-copies"));
  expect_skips_to_name_hardware_scheduling();
}

TEST_F(SimulatedDriver, PacketSchedulingHidesNoStallOfTheHost) {
  run("packets stalls", {"free-synchronizes", "local-memory-growth", "pageable-async-copy"});
  EXPECT_THAT(with(Verdict::absent), ElementsAre("free-synchronizes/allocation"));
  EXPECT_THAT(with(Verdict::skipped), IsEmpty());
  EXPECT_EQ(arm("free-synchronizes/device", "stream-ordered").outcome, CureOutcome::works);
  EXPECT_EQ(arm("local-memory-growth/first-launch", "set-limit").outcome, CureOutcome::works);
  EXPECT_THAT(arm("free-synchronizes/device", "busy").readings, Contains(Key("call_only_count")));
}

TEST_F(SimulatedDriver, AControlWithMoreKernelsThanRunAtOnceIsNoEvidence) {
  run("eight-kernels stalls", {"stream-false-dependency/sync-blocks"});
  EXPECT_THAT(with(Verdict::absent), IsEmpty());
  EXPECT_THAT(experiment("stream-false-dependency/sync-blocks").reason, HasSubstr("ran 8"));
}

TEST_F(SimulatedDriver, AFifoCopyQueueGivesTheOriginalReport) {
  const std::string name = "d2h-fifo-stall/as-reported";
  for (const char* traits : {"fifo-copy-queue", "fifo-copy-queue packets"}) {
    run(traits, {name});
    EXPECT_EQ(experiment(name).verdict, Verdict::present);
    EXPECT_NEAR(median(arm(name, "parked").readings.at("download_us")), 10000, 500);
    EXPECT_EQ(arm(name, "deferred").outcome, CureOutcome::works);
  }
}

TEST_F(SimulatedDriver, LateSignalsFavourIssuingStreamByStreamAndStallAPipeline) {
  const std::string prefix = "stream-false-dependency/";
  run("late-signals", {prefix + "issue-order", prefix + "reverse-order", prefix + "cpu-stage"});
  EXPECT_THAT(with(Verdict::present), ElementsAre(prefix + "cpu-stage", prefix + "reverse-order"));
  EXPECT_EQ(arm(prefix + "cpu-stage", "event").outcome, CureOutcome::works);
}

TEST_F(SimulatedDriver, ASlowMemsetAndAContendedBusAreFound) {
  const Names names{"memset-ordering/large-cost", "memset-ordering/two-way-copies"};
  run("slow-memset contended-bus", names);
  EXPECT_EQ(with(Verdict::present), names);
}

TEST_F(SimulatedDriver, GivesTheSameSamplesAgainThoughACaseHasThreads) {
  const std::string name = "small-copy-behind-bulk/download";
  run("fifo-copy-queue", {name});
  const Arm first = arm(name, "paced-chunks");
  run("fifo-copy-queue", {name});
  EXPECT_EQ(arm(name, "paced-chunks").samples, first.samples);
  EXPECT_EQ(arm(name, "paced-chunks").readings, first.readings);
}

TEST_F(SimulatedDriver, EveryPlantedStallIsFoundWithItsOnset) {
  run("stalls fifo-copy-queue");
  EXPECT_THAT(with(Verdict::absent),
              UnorderedElementsAre(
                  kBatching, "free-synchronizes/allocation", "memset-ordering/order",
                  "memset-ordering/compute-overlap", "memset-ordering/small-cost",
                  "memset-ordering/overlap", "memset-ordering/large-cost",
                  "memset-ordering/two-way-copies", "stream-false-dependency/issue-order",
                  "stream-false-dependency/reverse-order", "stream-false-dependency/cpu-stage"));
  EXPECT_THAT(with(Verdict::skipped), ElementsAre(kTraced));
  EXPECT_EQ(onset("d2h-fifo-stall/crowded"), 1);
  EXPECT_EQ(onset("stream-false-dependency/sync-blocks"), 8);
  EXPECT_EQ(onset("launch-queue-full/deep-queue"), 1024);
  EXPECT_EQ(onset("memset-ordering/busy-gpu"), 8 << 10);
  EXPECT_EQ(onset("pageable-async-copy/upload"), 4 << 20);
  EXPECT_THAT(arm("free-synchronizes/device", "busy").readings,
              Not(Contains(Key("call_only_count"))));
}

TEST_F(SimulatedDriver, ASweepFindsAnOnsetBeyondThatOfAnH100) {
  run("stalls large-staging-buffer", {"pageable-async-copy/upload"});
  EXPECT_EQ(onset("pageable-async-copy/upload"), 16 << 20);
}

TEST_F(SimulatedDriver, MoreCopyQueuesAreNotTriedBelowComputeCapability8) {
  run("fifo-copy-queue turing", {"d2h-fifo-stall/crowded"});
  EXPECT_THAT(arm("d2h-fifo-stall/crowded", "more-queues").skipped, HasSubstr("8.0"));
}

TEST_F(SimulatedDriver, ExperimentsWithThreadsAskForTheirCpus) {
  const Names cases{"d2h-fifo-stall", "host-func-serialization", "small-copy-behind-bulk"};
  run("", cases, 1);
  EXPECT_THAT(with(Verdict::absent), ElementsAre("d2h-fifo-stall/crowded"));
  EXPECT_THAT(experiment("d2h-fifo-stall/as-reported").reason, HasSubstr("srun -c 2"));
  run("", cases, 2);
  EXPECT_THAT(with(Verdict::skipped), ElementsAre("host-func-serialization/two-streams"));
}

}  // namespace
}  // namespace cuquirks::test

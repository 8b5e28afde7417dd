// Real recordings from an H100, made by benchmarks/diagnose-programs/record_all.py, with the GPU's
// identity replaced. Each gain is the difference of the two forms' own timings of their loops.
#include "diagnose/report_parts.h"
#include "tests/support/support.h"
#include "trace/read_trace.h"

namespace cuquirks::test {
namespace {

struct RecordedProgram {
  explicit RecordedProgram(const std::string& name)
      : timeline(trace::read_trace(source_folder() / "harness/tests/diagnose/recordings/programs" /
                                   (name + ".json.gz"))) {}

  trace::Timeline timeline;
  diagnose::Diagnosis diagnosis = diagnose::diagnose(timeline);
  diagnose::Lead lead = diagnose::lead_of(diagnosis);
};

TEST(RecordedProgram, LeadsWithTheCauseThatMendingRemoves) {
  for (const auto& [name, cause, gain_ms] : {std::tuple{"cupy_no_pool.slow", "allocation", 16.0},
                                             {"jax_host_noise.slow", "host-work", 256.0},
                                             {"jax_float_loss.slow", "blocking-sync", 156.0},
                                             {"jax_recompiles.slow", "api-call", 872.0},
                                             {"graph-overheads.slow", "api-call", 10.0}}) {
    const RecordedProgram program(name);
    ASSERT_NE(program.lead.cause, nullptr) << name;
    EXPECT_STREQ(name_of(program.lead.cause->cause), cause);
    EXPECT_NEAR(static_cast<double>(program.lead.cause->time) / 1e6, gain_ms, gain_ms / 4) << name;
  }
}

TEST(RecordedProgram, LeadsWithTheFindingThatMendingRemoves) {
  for (const auto& [name, rule, gain_ms] :
       {std::tuple{"cupy_ptx_jit.slow", "ptx-jit", 97.0},
        {"legacy-stream-sync.slow", "legacy-stream-sync", 40.0},
        {"priority-no-preemption.slow", "priority-no-preemption", 39.0},
        {"time-slicing.slow", "time-slicing", 85.0}}) {
    const RecordedProgram program(name);
    ASSERT_NE(program.lead.finding, nullptr) << name;
    EXPECT_STREQ(program.lead.finding->worst.anomaly->case_name, rule);
    EXPECT_GE(static_cast<double>(program.lead.finding->recoverable) / 1e6, gain_ms * 0.95) << name;
  }
}

TEST(RecordedProgram, CallsTheGainOfSlowedKernelsAnUpperBound) {
  for (const auto& [name, slowed] : {std::pair{"priority-no-preemption.slow", true},
                                     {"time-slicing.slow", true},
                                     {"cupy_ptx_jit.slow", false}}) {
    const RecordedProgram program(name);
    EXPECT_EQ(trace::contains(summary_text(program.timeline, program.diagnosis), "upper bound"),
              slowed)
        << name;
  }
}

TEST(RecordedProgram, HasNoFaultOnceMended) {
  for (const std::string name : {"cupy_no_pool", "cupy_ptx_jit", "priority-no-preemption"}) {
    EXPECT_EQ(RecordedProgram(name + ".mended").lead.verdict, diagnose::Verdict::no_fault_found)
        << name;
  }
  // Its kernels have 8 blocks.
  const RecordedProgram program("legacy-stream-sync.mended");
  EXPECT_EQ(program.lead.verdict, diagnose::Verdict::kernel);
}

TEST(RecordedProgram, HasNoFindingForPrefetchedManagedMemory) {
  const RecordedProgram program("cupy_managed_memory.mended");
  EXPECT_GT(program.timeline.count(trace::Kind::migration), 0U);
  EXPECT_TRUE(program.diagnosis.findings.empty());
}

}  // namespace
}  // namespace cuquirks::test

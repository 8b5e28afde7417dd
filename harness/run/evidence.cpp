#include "run/evidence.h"

#include "diagnose/evidence/analysis.h"
#include "report/evidence/sentence.h"

namespace cuquirks {

void add_evidence(Case& measured, const std::filesystem::path& case_program,
                  const os::Environment& environment,
                  const std::vector<evidence::RecordedBatch>& recorded) {
  const auto traced = evidence::trace_arms(measured, case_program, environment, recorded);
  for (Experiment& experiment : measured.experiments) {
    const Arm* provoked = experiment.arm(Role::provoked);
    if (provoked == nullptr || !evidence::is_worth_tracing(experiment, *provoked)) continue;
    evidence::Analysis analysis = evidence::analyse_traces(experiment, traced);
    if (analysis.evidence.missing.empty())
      analysis.evidence.sentence = evidence::evidence_sentence(experiment, analysis);
    experiment.evidence = evidence::evidence_to_json(analysis.evidence);
  }
}

FinishEvidence begin_evidence(const Case& measured, WorkerPool& workers) {
  const WorkerLauncher& launcher = workers.launcher();
  const os::Environment environment = environment_for(launcher.gpu(), launcher.options());
  return [program = launcher.program(), environment,
          recorded = evidence::record_in_workers(measured, workers, environment)](Case& finished) {
    add_evidence(finished, program, environment, recorded);
  };
}

}  // namespace cuquirks

#include "results/migration.h"

#include <algorithm>

#include "results/verdict.h"

namespace cuquirks {
namespace {

void migrate_arm(const JsonReader& from, Arm& arm) {
  arm.mps_failed = arm.mps_failed || arm.skipped.starts_with("the MPS daemon did not start: ") ||
                   arm.skipped.starts_with("MPS takes no client here: ");
  if (const auto works = from.find("works"); works && !arm.outcome)
    arm.outcome = works->as<bool>() ? CureOutcome::works : CureOutcome::fails;
}

// Stalls were not counted, so such an experiment was absent. And a verdict that was withheld was
// not marked, but its samples would have given one.
void migrate_verdict(Experiment& experiment) {
  const Arm *control = experiment.arm(Role::control), *provoked = experiment.arm(Role::provoked);
  if (control == nullptr || provoked == nullptr) return;
  const auto judged = [&] {
    return judge(control->samples, provoked->samples, experiment.threshold,
                 experiment.process_spread);
  };
  if (experiment.verdict == Verdict::inconclusive) {
    experiment.disturbed = experiment.disturbed || judged().verdict != Verdict::inconclusive;
  } else if (experiment.verdict == Verdict::absent &&
             count_stalls(control->samples, provoked->samples, experiment.threshold)
                 .provoked_stalls_more) {
    experiment.verdict = judged().verdict;
    experiment.reason = judged().reason;
  }
}

void migrate_experiment(const JsonReader& from, Experiment& experiment) {
  auto arm = experiment.arms.begin();
  from.at("arms").each_item([&](const JsonReader& item) { migrate_arm(item, *arm++); });
  migrate_verdict(experiment);
  if (experiment.drift > 1) experiment.varies_between_processes = true;
  // Only a warning said that the harness had lengthened the blocker, and not from what.
  for (const std::string& warning : experiment.warnings) {
    if (warning.starts_with(experiment.blocker_parameter + " was raised to"))
      experiment.requested_parameters.try_emplace(experiment.blocker_parameter, kUnknownRequest);
  }
}

void migrate_case(const JsonReader& from, Case& anomaly) {
  if (!from.find("attaches_cupti"))
    anomaly.attaches_cupti = std::ranges::count(anomaly.tags, "profiling") > 0;
  auto experiment = anomaly.experiments.begin();
  from.at("experiments").each_item([&](const JsonReader& item) {
    migrate_experiment(item, *experiment++);
  });
}

}  // namespace

void migrate(const JsonReader& document, Result& result) {
  auto anomaly = result.cases.begin();
  document.at("cases").each_item([&](const JsonReader& item) { migrate_case(item, *anomaly++); });
  // Costs had no group, but a name such as pointer-attribute-pinned starts with the kind of work.
  for (Cost& cost : result.costs) {
    if (cost.group.empty()) cost.group = cost.name.substr(0, cost.name.find('-'));
  }
}

}  // namespace cuquirks

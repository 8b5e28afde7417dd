#include "compare/compared_result.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "compare/machine_facts.h"

namespace cuquirks::compare {
namespace {

const std::vector<double>& samples_of(const Experiment& experiment, Role role) {
  static const std::vector<double> none;
  const Arm* arm = experiment.arm(role);
  return arm != nullptr ? arm->samples : none;
}

Times times_of(const std::vector<double>& control, const std::vector<double>& provoked,
               const Interval& ratio) {
  return {median_interval(control), median_interval(provoked), ratio};
}

void add_cures(const Experiment& experiment, ComparedExperiment& measured) {
  for (const Arm& cure : experiment.arms) {
    if (cure.role != Role::cure) continue;
    if (!cure.error.empty() || cure.samples.size() < kMinRounds) {
      const bool broke = !cure.error.empty() || cure.mps_failed;
      const std::string& why = cure.error.empty() ? cure.skipped : cure.error;
      measured.cures.push_back(
          {.name = cure.name, .unmeasured = why.empty() ? "too few samples" : why, .broke = broke});
      continue;
    }
    const CureJudgement judged =
        judge_cure(samples_of(experiment, Role::control), samples_of(experiment, Role::provoked),
                   cure.samples, experiment.threshold);
    measured.cures.push_back({cure.name, judged.outcome, median_interval(cure.samples)});
  }
}

void add_sweep(const Experiment& experiment, ComparedExperiment& measured) {
  measured.swept_parameter = experiment.swept_parameter;
  if (measured.verdict == Verdict::present) measured.onset = experiment.onset;
  for (const SweepPoint& point : experiment.arm(Role::provoked)->sweep) {
    if (const auto ratio = judge(point.control, point.samples, experiment.threshold).ratio) {
      measured.times_by_value[point.value] = times_of(point.control, point.samples, *ratio);
    }
  }
  const auto measured_at = experiment.parameters.find(experiment.swept_parameter);
  if (measured_at != experiment.parameters.end()) {
    measured.times_by_value[measured_at->second] = *measured.times;
  }
}

ComparedExperiment compared_experiment(const Case& anomaly, const Experiment& experiment) {
  const Judgement judged = judge_again(experiment);
  ComparedExperiment measured{anomaly.name + '/' + experiment.name,
                              anomaly.version,
                              experiment.version,
                              judged.verdict,
                              "",
                              experiment.threshold,
                              experiment.parameters,
                              experiment.blocker_parameter,
                              experiment.requested_parameters,
                              experiment.drift,
                              experiment.on_request};
  if (!measured.decided()) measured.reason = judged.reason;
  if (measured.verdict == Verdict::skipped || measured.verdict == Verdict::error) return measured;

  const std::vector<double>& control = samples_of(experiment, Role::control);
  const std::vector<double>& provoked = samples_of(experiment, Role::provoked);
  measured.rounds = std::min(control.size(), provoked.size());
  if (experiment.threshold.counts_violations) {
    measured.misordered_rounds = static_cast<std::size_t>(
        std::count_if(provoked.begin(), provoked.end(), [](double count) { return count > 0; }));
  } else if (judged.ratio) {
    measured.times = times_of(control, provoked, *judged.ratio);
    if (measured.verdict == Verdict::present) {
      measured.times->blocker_us = experiment.blocker_us;
      add_cures(experiment, measured);
    }
    add_sweep(experiment, measured);
  }
  return measured;
}

ComparedCost compared_cost(const Cost& cost) {
  ComparedCost compared{cost.path(), cost.call, cost.version, cost.host_memory_bound};
  compared.call_in_words = cost.call_in_words();
  if (!cost.error.empty()) {
    compared.unmeasured = "error: " + cost.error;
  } else if (!cost.disturbed.empty()) {
    compared.unmeasured = "disturbed: " + cost.disturbed;
  } else if (cost.samples.empty()) {
    compared.unmeasured = cost.skipped.empty() ? "without samples" : "skipped: " + cost.skipped;
  } else {
    compared.samples = cost.samples;
    compared.run_medians = {median(cost.samples)};
  }
  return compared;
}

template <class Item>
const Item* find_named(const std::vector<Item>& items, const std::string& name) {
  const auto found =
      std::find_if(items.begin(), items.end(), [&](const Item& item) { return item.name == name; });
  return found != items.end() ? &*found : nullptr;
}

template <class Item>
std::vector<std::string> distinct_names(const std::vector<const ComparedResult*>& results,
                                        std::vector<Item> ComparedResult::*items) {
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  for (const ComparedResult* result : results) {
    for (const Item& item : result->*items) {
      if (seen.insert(item.name).second) names.push_back(item.name);
    }
  }
  return names;
}

}  // namespace

Judgement judge_again(const Experiment& experiment) {
  Judgement stored{experiment.verdict, experiment.reason};
  if (stored.verdict == Verdict::skipped || stored.verdict == Verdict::error) return stored;
  Judgement judged =
      judge(samples_of(experiment, Role::control), samples_of(experiment, Role::provoked),
            experiment.threshold, experiment.process_spread);
  const bool withheld = stored.verdict == Verdict::inconclusive;
  if (withheld && judged.verdict != Verdict::inconclusive) return stored;
  const bool lacks_threshold = experiment.threshold == Threshold{} && judged.ratio;
  if (!withheld && !lacks_threshold) return judged;
  stored.ratio = judged.ratio;
  return stored;
}

const ComparedExperiment* ComparedResult::find(const std::string& experiment) const {
  return find_named(experiments, experiment);
}

const ComparedCost* ComparedResult::find_cost(const std::string& cost) const {
  return find_named(costs, cost);
}

ComparedResult to_compared(const Result& result) {
  ComparedResult out;
  out.label = result.fact("label");
  out.date = result.fact("date");
  out.host = result.fact("host_name");
  out.pci_bus_id = result.fact("pci_bus_id");
  out.device_index = plain_fact(result, "device_index");
  out.facts = machine_facts_of(result);
  out.pair_id = result.fact("pair_id");
  out.complete = result.fact("complete") != "false";
  if (!out.complete) out.warnings.emplace_back("the run did not finish");
  for (const Json& warning : result.context.value("warnings", Json())) {
    out.warnings.push_back(warning.get<std::string>());
  }
  for (const Case& anomaly : result.cases) {
    for (const Experiment& experiment : anomaly.experiments) {
      if (out.experiments.size() == kMaxExperiments) {
        throw InputError(fmt::format("has more than the limit of {} experiments", kMaxExperiments));
      }
      out.experiments.push_back(compared_experiment(anomaly, experiment));
    }
  }
  if (result.costs.size() > kMaxExperiments) {
    throw InputError(fmt::format("has more than the limit of {} costs", kMaxExperiments));
  }
  for (const Cost& cost : result.costs) out.costs.push_back(compared_cost(cost));
  return out;
}

std::vector<std::string> experiment_names(const std::vector<const ComparedResult*>& results) {
  return distinct_names(results, &ComparedResult::experiments);
}

std::vector<std::string> cost_names(const std::vector<const ComparedResult*>& results) {
  return distinct_names(results, &ComparedResult::costs);
}

}  // namespace cuquirks::compare

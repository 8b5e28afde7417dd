#include "tests/minimal/check/trials.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/result/placeholders.h"

namespace cuquirks::minimal {
namespace {

// A minimal program takes one unpaired reading, so it may differ from the harness by this factor.
constexpr double kClearance = 2;

// Like processes differ in a call's cost by up to 2.3 times on a noisy host.
constexpr double kCostClearance = 3;

bool is_clear_of_threshold(const Experiment& experiment) {
  const Threshold& threshold = experiment.threshold;
  if (threshold.counts_violations) return true;
  if (!experiment.ratio || !experiment.difference_us) return false;
  const double ratio = experiment.ratio->median, added_us = experiment.difference_us->median;
  if (experiment.verdict == Verdict::present) {
    return ratio >= kClearance * threshold.ratio && added_us >= kClearance * threshold.floor_us;
  }
  // No effect at all is a ratio of 1, so here it is the excess over 1 that is halved.
  return ratio - 1 <= (threshold.ratio - 1) / kClearance ||
         added_us <= threshold.floor_us / kClearance;
}

// A disturbed experiment is inconclusive, so it is skipped with the disturbance as its reason.
std::string reason_to_skip(const Experiment& experiment, Scope scope) {
  if (experiment.verdict != Verdict::present && experiment.verdict != Verdict::absent) {
    return experiment.reason.empty() ? "there is no verdict to confirm" : experiment.reason;
  }
  if (scope == Scope::clear_verdicts && !is_clear_of_threshold(experiment)) {
    return fmt::format("the effect is within {}x of its threshold", kClearance);
  }
  return "";
}

void add_trials(std::vector<Trial>& trials, const std::string& case_name,
                const Experiment& experiment, Scope scope) {
  Trial trial{.subject = case_name + '/' + experiment.name,
              .finding = name_of(experiment.verdict),
              .skipped = reason_to_skip(experiment, scope),
              .arguments = minimal_arguments(experiment, experiment.parameters),
              .must_reproduce = experiment.verdict == Verdict::present};
  if (experiment.ratio) trial.finding += fmt::format(", {:.2f}x", experiment.ratio->median);
  if (const Arm* provoked = experiment.arm(Role::provoked))
    trial.environment = provoked->environment;
  trials.push_back(trial);
  if (scope != Scope::everything || !trial.skipped.empty() || !experiment.onset) return;

  const Onset& onset = *experiment.onset;
  const auto add_side = [&](const char* finding, int value, bool must_reproduce) {
    ParameterValues values = experiment.parameters;
    values[onset.parameter] = value;
    trial.finding = finding;
    trial.arguments = minimal_arguments(experiment, values);
    trial.must_reproduce = must_reproduce;
    trials.push_back(trial);
  };
  add_side("onset", onset.value, true);
  if (onset.spared) add_side("spared", *onset.spared, false);
}

// The program takes a limit, and must exceed one far below the cost but not one far above.
void add_trials(std::vector<Trial>& trials, const Cost& cost) {
  if (cost.samples.empty()) {
    trials.push_back(
        {.subject = cost.path(), .finding = "no time", .skipped = "it was not measured"});
    return;
  }
  const double us = median(cost.samples);
  for (const double limit_us : {us / kCostClearance, us * kCostClearance}) {
    trials.push_back({.subject = cost.path(),
                      .finding = fmt::format("{:.2f} us", us),
                      .arguments = {fmt::format("{:.3f}", limit_us)},
                      .must_reproduce = limit_us < us});
  }
}

}  // namespace

std::vector<Trial> plan_trials(const Result& result, const std::string& case_name,
                               const std::string& file_name, Scope scope) {
  std::vector<Trial> trials;
  // In a case of costs, the program times the first call that can be repeated.
  const auto cost = std::ranges::find_if(result.costs, [&](const Cost& candidate) {
    return candidate.case_name == case_name && !candidate.at_start;
  });
  if (cost != result.costs.end()) {
    add_trials(trials, *cost);
    return trials;
  }
  for (const Experiment& experiment : result.find_case(case_name).experiments) {
    if (experiment.minimal_program == file_name) add_trials(trials, case_name, experiment, scope);
  }
  return trials;
}

}  // namespace cuquirks::minimal

#include "report/gate_conclusion.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"
#include "compare/machine_facts.h"
#include "report/report_parts.h"

namespace cuquirks::report {
namespace {

struct GateCounts {
  explicit GateCounts(const Gate& gate) {
    for (const GatedGpu& gpu : gate.gpus) {
      if (gpu.after == nullptr) ++(gpu.outcome == GateOutcome::failed ? missing_gpus : waived);
      for (const Check& check : gpu.checks) {
        add(check, lost_experiments);
        if (check.outcome == GateOutcome::passed && check.after == nullptr &&
            check.before->on_request)
          ++not_requested;
      }
      for (const CostCheck& check : gpu.cost_checks) {
        add(check, lost_costs);
        if (check.outcome == GateOutcome::failed && is_regression(check.change)) ++slower_costs;
        if (check.cost.trend == CostTrend::too_noisy) ++noisy;
        if (check.cost.times) ++compared_costs;
        const ComparedCost* was = check.cost.before;
        if (was != nullptr && was->unmeasured.starts_with("disturbed")) ++disturbed;
      }
      if (gpu.shift_check) add(*gpu.shift_check, regressions);
      for (const Check* check : gpu.all_checks()) {
        if (check->change != Change::not_comparable && check->experiment != kShiftName) ++compared;
      }
    }
    for (const Check& file : gate.unreadable) add(file, unreadable);
  }

  void add(const Check& check, std::size_t& unmeasured) {
    if (check.outcome == GateOutcome::waived) ++waived;
    if (check.outcome == GateOutcome::passed && check.is_newcomer) ++newcomers;
    if (check.outcome != GateOutcome::failed) return;
    ++(is_regression(check.change) ? regressions : check.is_newcomer ? unfinished : unmeasured);
  }

  // These fail the gate.
  std::size_t regressions = 0, lost_experiments = 0, lost_costs = 0, unfinished = 0,
              missing_gpus = 0, unreadable = 0;
  std::size_t not_requested = 0;
  std::size_t slower_costs = 0;  // among the regressions
  std::size_t waived = 0, compared = 0, compared_costs = 0, newcomers = 0, noisy = 0, disturbed = 0;
};

std::string outcome_text(const Gate& gate, const GateCounts& counts) {
  std::vector<std::string> parts;
  const auto add = [&](std::size_t number, const char* noun, const char* rest) {
    if (number > 0) parts.push_back(counted(number, noun) + rest);
  };
  add(counts.regressions, "regression", "");
  add(counts.lost_experiments, "experiment", " no longer decided");
  add(counts.lost_costs, "cost", " no longer comparable");
  add(counts.unfinished, "measurement", " that the unfinished baseline lacks");
  add(counts.missing_gpus, "GPU", " missing");
  add(counts.unreadable, "result", " unreadable");
  if (gate.passed()) {
    const std::string comparisons = counted(counts.compared, "comparison");
    parts.push_back(counts.compared + counts.waived == 0
                        ? "the baseline has none of this to compare"
                    : counts.waived == 0 ? "no regression in " + comparisons
                                         : comparisons);
    add(counts.noisy, "cost", " too noisy to tell");
  }
  add(counts.waived, "failure", " waived");
  add(counts.not_requested, "experiment", " of the baseline not run");
  if (counts.compared > 0) add(counts.newcomers, "measurement", " not in the baseline");
  return fmt::format("The gate {}: {}.", gate.passed() ? "passes" : "fails", join(parts, ", "));
}

// A released result names only the kernel module, whose version its user-mode driver shared.
std::string driver_in_use(const ComparedResult& result) {
  const bool is_named = result.facts.contains("user_mode_driver_version");
  return fact_value(result, is_named ? "user_mode_driver_version" : "driver_version");
}

using GatedGpus = std::vector<const GatedGpu*>;

GatedGpus with_both_runs(const Gate& gate) {
  GatedGpus gpus;
  for (const GatedGpu& gpu : gate.gpus) {
    if (gpu.before != nullptr && gpu.after != nullptr) gpus.push_back(&gpu);
  }
  return gpus;
}

bool fact_changed(const GatedGpus& gpus, const char* fact) {
  return std::any_of(gpus.begin(), gpus.end(), [&](const GatedGpu* gpu) {
    return gpu->before->facts.contains(fact) && gpu->after->facts.contains(fact) &&
           gpu->before->facts.at(fact) != gpu->after->facts.at(fact);
  });
}

// A difference between the machines that could cause regressions by itself, or null.
const char* change_of_machine(const GatedGpus& gpus) {
  for (const char* fact : {"gpu_name", "driver_model", "cpu_model", "usable_cpus"}) {
    if (fact_changed(gpus, fact)) return fact;
  }
  return nullptr;
}

struct DriverUpdate {
  std::string from, to;
  GatedGpus gpus;  // empty if no GPU changed its driver

  [[nodiscard]] std::size_t regressed_gpus() const {
    return static_cast<std::size_t>(std::count_if(gpus.begin(), gpus.end(), [](auto* gpu) {
      const std::vector<const Check*> checks = gpu->all_checks();
      return std::any_of(checks.begin(), checks.end(), [](const Check* check) {
        return check->outcome == GateOutcome::failed && is_regression(check->change);
      });
    }));
  }
};

DriverUpdate commonest_driver_update(const Gate& gate) {
  std::map<std::pair<std::string, std::string>, GatedGpus> updates;
  for (const GatedGpu* gpu : with_both_runs(gate)) {
    const std::string from = driver_in_use(*gpu->before), to = driver_in_use(*gpu->after);
    if (from != to && from != "unknown" && to != "unknown") updates[{from, to}].push_back(gpu);
  }
  DriverUpdate commonest;
  for (const auto& [versions, gpus] : updates) {
    if (gpus.size() > commonest.gpus.size()) commonest = {versions.first, versions.second, gpus};
  }
  return commonest;
}

std::string answer_without_update(const Gate& gate, const GateCounts& counts) {
  if (counts.regressions > 0) {
    if (const char* fact = change_of_machine(with_both_runs(gate))) {
      return fmt::format(
          "Something got worse, but the machines differ in their {}. To compare machines, use "
          "`compare` without --baseline.",
          fact_title(fact));
    }
    return "Something got worse, although the results record no change of driver.";
  }
  if (!gate.passed()) return "Nothing that was compared got worse, but the check is incomplete.";
  if (counts.compared == 0) return "";
  return counts.waived > 0 ? "Apart from what was waived, nothing got worse."
                           : "Nothing that was compared got worse.";
}

std::string answer_on_update(const Gate& gate, const GateCounts& counts,
                             const DriverUpdate& update) {
  const std::size_t regressed = update.regressed_gpus();
  if (regressed > 0) {
    if (const char* fact = change_of_machine(update.gpus)) {
      return fmt::format(
          "Driver {} cannot be called safe, but the machines also differ in their {}, so the "
          "driver may not be the cause.",
          update.to, fact_title(fact));
    }
    if (2 * regressed > update.gpus.size()) {
      const bool only_costs = counts.slower_costs == counts.regressions;
      return fmt::format(
          "{} {} is not a safe replacement for {}{}.",
          fact_changed(update.gpus, "driver_version") ? "Driver" : "User-mode driver", update.to,
          update.from, only_costs ? ", unless those calls do not matter to your programs" : "");
    }
    return fmt::format("Driver {} cannot be called safe yet: {} of the {} that got it {} worse.",
                       update.to, regressed, counted(update.gpus.size(), "GPU"),
                       regressed == 1 ? "is" : "are");
  }
  if (counts.regressions > 0) {
    return fmt::format("The regressions are on GPUs that did not change from driver {} to {}.",
                       update.from, update.to);
  }
  if (!gate.passed() || counts.compared == 0 || counts.disturbed > 0) {
    return fmt::format("Driver {} cannot be called safe yet, since not everything was compared.",
                       update.to);
  }
  std::string text = fmt::format(
      "{}, driver {} is a safe replacement for {}.",
      counts.waived > 0 ? "Apart from what was waived" : "In everything that was compared",
      update.to, update.from);
  if (counts.compared_costs == 0) text += " The costs of calls were not compared.";
  if (!fact_changed(update.gpus, "driver_version")) text += " Its kernel module was not tried.";
  return text;
}

std::string failure_text(const Check& check) {
  const char* verb = check.change == Change::appeared ? " appeared"
                     : check.change == Change::worse  ? " got worse"
                                                      : " could not be compared";
  return check.experiment + verb + (check.detail.empty() ? "" : ": " + check.detail);
}

}  // namespace

void add_what_failed(Document& document, const GatedGpu& gpu) {
  std::vector<const Check*> failed = gpu.all_checks();
  std::erase_if(failed, [](const Check* check) { return check->outcome != GateOutcome::failed; });
  if (failed.empty()) return;
  const auto rank = [](const Check* check) {
    return std::pair(check->experiment != kShiftName, check->change);
  };
  std::stable_sort(failed.begin(), failed.end(),
                   [&](auto* a, auto* b) { return rank(a) < rank(b); });
  // At two lines each, these and the conclusion stay within the last 15 lines.
  constexpr std::size_t kMostFailures = 4;
  constexpr std::size_t kLongestFailure = 150;
  Bullets list;
  for (const Check* check : failed) {
    if (list.items.size() == kMostFailures) {
      list.items.push_back(
          fmt::format("and {} more, marked FAILS above", failed.size() - kMostFailures));
      break;
    }
    list.items.push_back(shorten(failure_text(*check), kLongestFailure));
  }
  document.blocks.emplace_back(Cell("What failed:", Colour::red));
  document.blocks.emplace_back(std::move(list));
}

Cell gate_conclusion(const Gate& gate) {
  const GateCounts counts(gate);
  const DriverUpdate update = commonest_driver_update(gate);
  const std::string answer = update.gpus.empty() ? answer_without_update(gate, counts)
                                                 : answer_on_update(gate, counts, update);
  return {outcome_text(gate, counts) + (answer.empty() ? "" : ' ' + answer),
          gate.passed() ? Colour::green : Colour::red};
}

}  // namespace cuquirks::report

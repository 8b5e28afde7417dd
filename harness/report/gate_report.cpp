#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"
#include "compare/machine_facts.h"
#include "compare/result_names.h"
#include "report/cost_report.h"
#include "report/gate_conclusion.h"
#include "report/report_parts.h"

namespace cuquirks::report {
namespace {

std::vector<const Difference*> checks_that(const GatedGpu& gpu, GateOutcome outcome) {
  std::vector<const Difference*> found;
  for (const Check* check : gpu.all_checks()) {
    if (check->outcome == outcome) found.push_back(check);
  }
  return found;
}

std::string baseline_text(const ComparedResult& before, const ComparedResult& after) {
  if (are_paired(before, after))
    return "The baseline and the new side took turns, so the host's speed affected both alike.";
  return fmt::format("The baseline is {}{}.", before.file,
                     before.runs == 1
                         ? ""
                         : " and " + counted(before.runs - 1, "more run") + " of the same machine");
}

void add_single_gpu(Document& document, const GatedGpu& gpu, double margin, Length length) {
  document.blocks.emplace_back(Cell(baseline_text(*gpu.before, *gpu.after)));
  add_machines(document, {gpu.before, gpu.after}, {"baseline", "new"});
  add_warnings(document, {gpu.before, gpu.after}, {"the baseline", "the new run"}, length);
  if (gpu.shift_check) add_shift(document, *gpu.shift_check, "baseline");
  add_experiment_changes(document, gpu.checks, "baseline", length);
  add_cost_changes(document, gpu.cost_checks, {"baseline", "new"}, length);
  if (std::ranges::none_of(gpu.cost_checks,
                           [](auto& check) { return check.cost.times.has_value(); }))
    return;
  document.blocks.emplace_back(Cell(fmt::format(
      "A cost fails if it is surely slower by more than {:g}× and {} µs.", margin, kCostMarginUs)));
}

// Which GPUs each statement holds for, in the order in which the statements came up.
class Statements {
 public:
  void add(const std::string& statement, const ComparedResult* gpu) {
    const auto [entry, is_new] = gpus_.try_emplace(statement);
    if (is_new) order_.push_back(statement);
    entry->second.push_back(gpu);
  }

  template <class Line>
  [[nodiscard]] std::vector<std::string> lines(Line line) const {
    std::vector<std::string> out;
    out.reserve(order_.size());
    for (const std::string& statement : order_) out.push_back(line(statement, gpus_.at(statement)));
    return out;
  }

 private:
  std::map<std::string, std::vector<const ComparedResult*>> gpus_;
  std::vector<std::string> order_;
};

std::string on_how_many_gpus(const std::string& statement,
                             const std::vector<const ComparedResult*>& gpus) {
  return fmt::format("{} on {}", statement, counted(gpus.size(), "GPU"));
}

std::vector<std::string> fact_changes(const Gate& gate) {
  Statements changes;
  for (const GatedGpu& gpu : gate.gpus) {
    if (gpu.before == nullptr || gpu.after == nullptr) continue;
    for (const std::string& key : differing_facts({gpu.before, gpu.after})) {
      changes.add(fmt::format("{} {} → {}", fact_title(key), fact_value(*gpu.before, key),
                              fact_value(*gpu.after, key)),
                  gpu.after);
    }
  }
  return changes.lines(on_how_many_gpus);
}

// A bad GPU fails many experiments, and a bad driver fails many GPUs. Either takes few lines if
// they are listed the right way round.
std::vector<std::string> failures(const Gate& gate, GateOutcome outcome, Length length) {
  std::vector<std::string> by_gpu;
  Statements changes;
  std::map<std::string, std::string> examples;
  std::vector<const ComparedResult*> missing;
  for (const GatedGpu& gpu : gate.gpus) {
    if (gpu.after == nullptr && gpu.outcome == outcome) missing.push_back(gpu.before);
    const std::vector<const Difference*> found = checks_that(gpu, outcome);
    if (found.empty()) continue;
    by_gpu.push_back(gpu.after->name + ": " + gravest_text(found));
    for (const Difference* each : found) {
      const std::string change = each->experiment + ' ' + name_of(each->change);
      changes.add(change, gpu.after);
      examples.try_emplace(change, each->detail);
    }
  }
  const std::vector<std::string> by_experiment =
      changes.lines([&](const std::string& change, const std::vector<const ComparedResult*>& gpus) {
        const std::string& example = examples.at(change);
        return fmt::format("{} on {}: {}{}", change, counted(gpus.size(), "GPU"),
                           names_text(gpus, gate.results, length),
                           example.empty() ? "" : " (on the first, " + example + ')');
      });
  std::vector<std::string> lines = by_gpu.size() <= by_experiment.size() ? by_gpu : by_experiment;
  if (!missing.empty()) {
    lines.insert(lines.begin(), names_text(missing, gate.baseline, length) + ": no new result");
  }
  return lines;
}

std::vector<std::string> remarks(const Gate& gate, Length length) {
  std::vector<std::string> lines;
  for (const OddFact& odd : find_odd_facts(gate.results)) {
    lines.push_back(odd_fact_text(odd, gate.results, length));
  }
  std::vector<const ComparedResult*> newcomers;
  for (const GatedGpu& gpu : gate.gpus) {
    if (gpu.before == nullptr) newcomers.push_back(gpu.after);
  }
  if (!newcomers.empty()) {
    lines.insert(lines.begin(), names_text(newcomers, gate.results, length) +
                                    ": not in the baseline, so not checked");
  }
  return lines;
}

// What a fleet's report would otherwise pass over, since it fails nothing.
std::vector<std::string> unchecked(const Gate& gate) {
  Statements statements;
  for (const GatedGpu& gpu : gate.gpus) {
    const bool lacks_all_costs = gpu.before != nullptr && gpu.before->costs.empty();
    if (lacks_all_costs && !gpu.cost_checks.empty())
      statements.add("the baseline has no costs", gpu.after);
    for (const Check& check : gpu.checks) {
      if (check.outcome == GateOutcome::passed &&
          (check.is_newcomer || (check.change == Change::same && check.is_noteworthy))) {
        statements.add(check.experiment + ": " + check.detail, gpu.after);
      }
    }
    for (const CostCheck& check : gpu.cost_checks) {
      if (check.outcome != GateOutcome::passed || lacks_all_costs) continue;
      if (check.is_newcomer) statements.add(check.experiment + ": " + check.detail, gpu.after);
      if (check.cost.trend == CostTrend::too_noisy)
        statements.add(check.experiment + ": too noisy to tell", gpu.after);
    }
  }
  return statements.lines(on_how_many_gpus);
}

std::vector<std::string> changes_within_margin(const Gate& gate) {
  Statements statements;
  for (const GatedGpu& gpu : gate.gpus) {
    for (const CostCheck& check : gpu.cost_checks) {
      if (check.outcome != GateOutcome::passed || !check.cost.is_sure) continue;
      statements.add(check.experiment + ' ' + name_of(check.cost.trend), gpu.after);
    }
  }
  return statements.lines(on_how_many_gpus);
}

void add_fleet(Document& document, const Gate& gate, Length length) {
  document.blocks.emplace_back(Cell(fmt::format("This compares {} with a baseline of {}.",
                                                counted(gate.results.size(), "new result"),
                                                counted(gate.baseline.size(), "GPU"))));
  const auto add_section = [&](const Cell& title, const std::vector<std::string>& lines) {
    if (lines.empty()) return;
    document.blocks.emplace_back(title);
    document.blocks.emplace_back(bullets(lines, length));
  };
  add_section({"Changed since the baseline:", Colour::bold}, fact_changes(gate));
  add_section({"Costs that changed without failing:", Colour::bold}, changes_within_margin(gate));
  add_section({"Not checked:", Colour::bold}, unchecked(gate));
  add_section({"Unlike the other machines:", Colour::bold}, remarks(gate, length));
  add_section({"Waived:", Colour::yellow}, failures(gate, GateOutcome::waived, length));
  add_section({"What failed:", Colour::red}, failures(gate, GateOutcome::failed, length));
}

// A narrow table gives the case a line of its own, so a name is easily copied without it.
std::string full_name_hint(const Gate& gate, const std::string& waiver) {
  for (const GatedGpu& gpu : gate.gpus) {
    for (const Check* check : gpu.all_checks()) {
      if (check->experiment.ends_with('/' + waiver))
        return fmt::format(" Did you mean {}?", check->experiment);
    }
  }
  return "";
}

}  // namespace

Document comparison_report(const Gate& gate, Length length) {
  Document document;
  if (gate.gpus.size() == 1) {
    add_single_gpu(document, gate.gpus[0], gate.margin, length);
  } else {
    add_fleet(document, gate, length);
  }
  for (const Check& file : gate.unreadable) {
    Cell line("could not be read: " + file.detail);
    mark_outcome(line, file.outcome);
    document.blocks.emplace_back(std::move(line));
  }
  for (const std::string& waiver : gate.unknown_waivers) {
    document.blocks.emplace_back(
        Cell(fmt::format("The waiver '{}' names no experiment, cost or GPU here.{}", waiver,
                         full_name_hint(gate, waiver)),
             Colour::yellow));
  }
  if (gate.gpus.size() == 1) add_what_failed(document, gate.gpus[0]);
  document.blocks.emplace_back(gate_conclusion(gate));
  return document;
}

}  // namespace cuquirks::report

#include "report/report_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "common/format.h"
#include "compare/machine_facts.h"
#include "compare/result_names.h"
#include "results/display_text.h"

namespace cuquirks::report {

namespace {

void add_change(Grid& grid, const Check& check) {
  constexpr std::array kColours{Colour::red,   Colour::red, Colour::green,
                                Colour::green, Colour::dim, Colour::yellow};
  Cell change(name_of(check.change), kColours.at(static_cast<std::size_t>(check.change)));
  mark_outcome(change, check.outcome);
  if (!check.detail.empty()) grid.remarks[grid.rows.size()] = check.detail;
  grid.rows.push_back(
      {check.experiment, experiment_cell(check.before), experiment_cell(check.after), change});
}

Grid transposed(const Grid& grid) {
  Grid turned{{grid.headings[0]}, {}, grid.is_matrix};
  for (const std::vector<Cell>& row : grid.rows) turned.headings.push_back(row[0].text);
  for (std::size_t column = 1; column < grid.headings.size(); ++column) {
    std::vector<Cell>& cells = turned.rows.emplace_back(1, Cell(grid.headings[column]));
    for (const std::vector<Cell>& row : grid.rows) cells.push_back(row[column]);
  }
  return turned;
}

}  // namespace

Cell verdict_cell(const ComparedExperiment& measured) {
  std::string text = name_of(measured.verdict);
  if (measured.times) {
    text += fmt::format(" {}×", format_number(measured.times->ratio.median));
  } else if (measured.threshold.counts_violations && measured.rounds > 0) {
    text += fmt::format(" {}/{}", measured.misordered_rounds, measured.rounds);
  }
  return {text, colour_of(measured.verdict)};
}

Cell experiment_cell(const ComparedExperiment* measured) {
  if (measured == nullptr) return {"–", Colour::dim};
  Cell cell = verdict_cell(*measured);
  if (const auto& onset = measured->onset) {
    cell.text += (onset->rising ? " ≥ " : " ≤ ") + parameter_text(onset->parameter, onset->value);
  }
  return cell;
}

void add_experiment_changes(Document& document, const std::vector<Check>& checks,
                            const std::string& old_heading, Length length) {
  if (checks.empty()) return;
  std::vector<const Check*> all;
  all.reserve(checks.size());
  for (const Check& check : checks) all.push_back(&check);
  const std::set<const Check*> folded = add_repeated_reasons(document, all, "experiment", length);
  const auto rank = [](const Check* check) {
    return std::tuple(check->outcome != GateOutcome::failed, !check->verdict_flipped,
                      check->change == Change::same, check->change);
  };
  std::stable_sort(all.begin(), all.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  Grid grid{{"experiment", old_heading, "new", "change"}};
  for (const Check* check : all) {
    const bool is_dull = check->change == Change::same && check->detail.empty();
    if (!folded.contains(check) && (length == Length::full || !is_dull)) add_change(grid, *check);
  }
  if (!grid.rows.empty()) document.blocks.emplace_back(std::move(grid));
  document.blocks.emplace_back(Cell(fmt::format(
      "Experiments: {}. An experiment's time has to change by at least {}× and {} µs to count.",
      tally_text({all.begin(), all.end()}), kTimeMargin, kTimeMarginUs)));
}

void mark_outcome(Cell& cell, GateOutcome outcome) {
  if (outcome == GateOutcome::failed) cell = {"FAILS, " + cell.text, Colour::red};
  if (outcome == GateOutcome::waived) cell = {"waived, " + cell.text, Colour::yellow};
}

std::set<const Check*> add_repeated_reasons(Document& document,
                                            const std::vector<const Check*>& checks,
                                            const char* noun, Length length) {
  constexpr std::size_t kMostRows = 8;
  std::map<std::pair<GateOutcome, std::string>, std::vector<const Check*>> by_reason;
  for (const Check* check : checks) {
    if (check->change == Change::not_comparable)
      by_reason[{check->outcome, check->detail}].push_back(check);
  }
  std::set<const Check*> folded;
  for (const auto& [reason, alike] : by_reason) {
    if (length == Length::full || alike.size() <= kMostRows) continue;
    Cell line(fmt::format("{}, from {} to {}: {}.", counted(alike.size(), noun),
                          alike.front()->experiment, alike.back()->experiment, reason.second),
              Colour::yellow);
    mark_outcome(line, reason.first);
    document.blocks.emplace_back(std::move(line));
    folded.insert(alike.begin(), alike.end());
  }
  return folded;
}

void add_machines(Document& document, const std::vector<const ComparedResult*>& columns,
                  const std::vector<std::string>& headings) {
  const std::vector<std::string> differing = differing_facts(columns);
  const auto shared_value = [&](const std::string& key) {
    const bool differs = std::find(differing.begin(), differing.end(), key) != differing.end();
    return differs || !columns[0]->facts.contains(key) ? "" : fact_value(*columns[0], key);
  };
  const std::string kernel = shared_value("driver_version");
  const bool drivers_are_mixed = std::ranges::any_of(columns, [](const ComparedResult* column) {
    return column->facts.contains("user_mode_driver_version") &&
           fact_value(*column, "user_mode_driver_version") != fact_value(*column, "driver_version");
  });
  std::vector<std::string> shared{shared_value("gpu_name")};
  if (!kernel.empty())
    shared.push_back((drivers_are_mixed ? "kernel module " : "driver ") + kernel);
  if (const std::string user_mode = shared_value("user_mode_driver_version");
      drivers_are_mixed && !user_mode.empty()) {
    shared.push_back("user-mode driver " + user_mode);
  }
  shared.push_back(shared_value("driver_model"));
  std::erase(shared, "");
  std::vector<std::string> sentences;
  if (!shared.empty())
    sentences.push_back((columns.size() == 1   ? "Measured on "
                         : columns.size() == 2 ? "Both ran on "
                                               : "All ran on ") +
                        join(shared, ", ") + '.');
  if (differing.empty() && columns.size() > 1) {
    sentences.emplace_back("The results record no difference in hardware, driver or settings.");
  }
  document.blocks.emplace_back(Cell(join(sentences, " ")));

  Grid grid{{"what differs"}, {}, true};
  grid.headings.insert(grid.headings.end(), headings.begin(), headings.end());
  const auto add_row = [&](const std::string& title, auto value_of) {
    std::vector<Cell>& row = grid.rows.emplace_back(1, Cell(title));
    for (const ComparedResult* column : columns) row.emplace_back(value_of(*column));
  };
  bool labels_differ = false, labels_are_headings = true;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& label = columns[i]->label;
    labels_differ |= label != columns[0]->label;
    labels_are_headings &= label.empty() || label == headings[i];
  }
  if (labels_differ && !labels_are_headings) {
    add_row("label", [](const ComparedResult& column) { return column.label; });
  }
  for (const std::string& key : differing) {
    if (key == "user_mode_driver_version" && !drivers_are_mixed) continue;
    add_row(fact_title(key), [&](const ComparedResult& column) { return fact_value(column, key); });
  }
  if (grid.rows.empty()) return;
  // A column for each of many machines would wrap into several tables.
  constexpr std::size_t kMostMachineColumns = 4;
  document.blocks.emplace_back(columns.size() > kMostMachineColumns ? transposed(grid) : grid);
}

void add_warnings(Document& document, const std::vector<const ComparedResult*>& results,
                  const std::vector<std::string>& names, Length length) {
  std::vector<std::string> items;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const std::string& warning : results[i]->warnings) {
      items.push_back(fmt::format("warning for {}: {}", names[i], warning));
    }
  }
  document.blocks.emplace_back(bullets(std::move(items), length));
}

std::string tally_text(const std::vector<const Difference*>& differences) {
  std::map<Change, int> counts;
  for (const Difference* found : differences) ++counts[found->change];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [change, count] : counts) {
    parts.push_back(fmt::format("{} {}", count, name_of(change)));
  }
  return join(parts, ", ");
}

std::string gravest_text(std::vector<const Difference*> differences) {
  std::stable_sort(differences.begin(), differences.end(),
                   [](const Difference* a, const Difference* b) { return a->change < b->change; });
  const Difference& first = *differences.at(0);
  const std::string text = fmt::format("{} {}{}", first.experiment, name_of(first.change),
                                       first.detail.empty() ? "" : " (" + first.detail + ')');
  return differences.size() == 1 ? text : tally_text(differences) + ", such as " + text;
}

std::string odd_fact_text(const OddFact& odd, const std::vector<const ComparedResult*>& all,
                          Length length) {
  return fmt::format("{}: {} is {}, where most have {}", names_text(odd.results, all, length),
                     fact_title(odd.key), odd.value, odd.usual);
}

Bullets bullets(std::vector<std::string> items, Length length) {
  constexpr std::size_t kMostItems = 8;
  if (length == Length::brief && items.size() > kMostItems) {
    const std::size_t left_out = items.size() - (kMostItems - 1);
    items.resize(kMostItems - 1);
    items.push_back(fmt::format("and {} more, which {} lists", left_out, kListAll));
  }
  return {std::move(items)};
}

}  // namespace cuquirks::report

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"
#include "compare/machine_facts.h"
#include "compare/result_names.h"
#include "report/cost_report.h"
#include "report/report_parts.h"
#include "report/side_by_side_report.h"

namespace cuquirks::report {
namespace {

constexpr std::size_t kMostColumns = 12;

// Whoever gives each of a few results a label of its own wants to see them side by side.
bool is_fleet(const PeerComparison& comparison) {
  if (comparison.results.size() > kMostColumns) return true;
  std::set<std::string> labels;
  for (const ComparedResult* result : comparison.results) labels.insert(result->label);
  return labels.size() < comparison.results.size() &&
         comparison.groups[0].members.size() >= kFewestPeers;
}

// A host's name does not say which driver model it ran, which is then the likeliest cause.
std::vector<std::string> names_of(const std::vector<const ComparedResult*>& results) {
  const auto model_of = [](const ComparedResult* of) { return fact_value(*of, "driver_model"); };
  const bool models_differ = std::ranges::any_of(
      results, [&](const auto* other) { return model_of(other) != model_of(results[0]); });
  std::vector<std::string> names;
  names.reserve(results.size());
  for (const ComparedResult* result : results) {
    const bool add_model = models_differ && result->name == result->host;
    names.push_back(result->name + (add_model ? " (" + model_of(result) + ')' : ""));
  }
  return names;
}

// In a run that is slower throughout, the rows that say no more than that would bury the others.
std::set<std::string> explained_by_speed(const SideBySide& table) {
  std::set<std::string> names;
  if (!table.speeds_differ()) return names;
  for (const ExperimentRow& row : table.experiments) {
    if (row.disagreement == Disagreement::none) names.insert(row.name);
  }
  for (const CostRow& row : table.costs) {
    if (row.disagreement == Disagreement::none) names.insert(row.name);
  }
  return names;
}

Document before_and_after_report(const SideBySide& table, double margin, Length length) {
  const ComparedResult &first = *table.columns[0], &second = *table.columns[1];
  Document document;
  document.blocks.emplace_back(
      differences_headline(table, fmt::format("{} (old) and {} (new)", first.name, second.name)));
  if (const auto& speed = table.speeds[1]) {
    add_shift(document, {{speed->shift.as_difference(margin)}, speed->shift}, "old one");
  }
  const auto folded = length == Length::brief ? explained_by_speed(table) : std::set<std::string>();
  std::vector<Check> experiments;
  for (const ExperimentRow& row : table.experiments) {
    if (folded.contains(row.name)) continue;
    experiments.push_back({difference(first.find(row.name), second.find(row.name), margin)});
  }
  add_experiment_changes(document, experiments, "old", length);
  std::vector<CostCheck> costs;
  for (const CostChange& cost : cost_changes(first, second, margin)) {
    if (!folded.contains(cost.cost)) costs.push_back({{cost.as_difference()}, cost});
  }
  add_cost_changes(document, costs, {"old run", "new run"}, length);
  if (!folded.empty()) {
    document.blocks.emplace_back(
        Cell(fmt::format("The overall speed explains any change in the other {}, which {} lists.",
                         counted(folded.size(), "measurement"), kListAll)));
  }
  add_machines(document, table.columns, {"old", "new"});
  add_warnings(document, table.columns, {"the old run", "the new run"}, length);
  return document;
}

Document peers_report(const SideBySide& table, Length length) {
  const std::vector<std::string> names = names_of(table.columns);
  Document document;
  if (names.size() > 1) {
    document.blocks.emplace_back(
        differences_headline(table, "The " + counted(names.size(), "machine")));
  }
  // A single result has no differences, so nothing of it is folded away.
  add_side_by_side(document, table, names, names.size() > 1 ? length : Length::full);
  add_machines(document, table.columns, names);
  add_warnings(document, table.columns, names, length);
  return document;
}

void add_groups(Document& document, const PeerComparison& comparison, Length length) {
  std::vector<const ComparedResult*> columns;
  std::vector<std::string> headings, legend;
  for (const Group& group : comparison.groups) {
    if (length == Length::brief && columns.size() == kMostColumns) {
      legend.push_back(fmt::format("and {}, which {} lists",
                                   counted(comparison.groups.size() - kMostColumns, "more group"),
                                   kListAll));
      break;
    }
    if (group.members.size() == 1) {
      columns.push_back(group.members[0]);
      headings.push_back(group.members[0]->name);
      continue;
    }
    columns.push_back(&group.typical);
    headings.push_back("group " + group.typical.name);
    // Naming some of a fleet's ordinary nodes would only draw the eye from the odd ones.
    const bool unremarkable = group.members.size() > kMostColumns && length == Length::brief;
    legend.push_back(fmt::format(
        "{}: {}{}", headings.back(), counted(group.members.size(), "result"),
        unremarkable ? "" : ", " + names_text(group.members, comparison.results, length)));
  }
  if (!legend.empty()) {
    document.blocks.emplace_back(
        Cell(fmt::format("Among the {}, like machines form groups, shown by their medians:",
                         counted(comparison.results.size(), "result"))));
    document.blocks.emplace_back(Bullets{legend});
  }
  if (columns.size() > 1 || length == Length::full) {
    add_side_by_side(document, SideBySide(columns, comparison.margin), headings, length);
  }
  add_machines(document, columns, headings);
}

void add_odd_ones(Document& document, const PeerComparison& comparison, Length length) {
  std::vector<std::string> by_fact, by_measurement;
  by_fact.reserve(comparison.odd_facts.size());
  for (const OddFact& odd : comparison.odd_facts) {
    by_fact.push_back(odd_fact_text(odd, comparison.results, length));
  }
  for (const OddResult& odd : comparison.odd_results) {
    std::vector<const Difference*> found;
    found.reserve(odd.differences.size());
    for (const Difference& each : odd.differences) found.push_back(&each);
    by_measurement.push_back(odd.result->name + ": " + gravest_text(found));
  }
  if (by_fact.empty() && by_measurement.empty()) {
    if (comparison.groups[0].members.size() < kFewestPeers) return;
    document.blocks.emplace_back(Cell("No result stands out from those like it.", Colour::bold));
    return;
  }
  document.blocks.emplace_back(Cell("These stand out from machines like them:", Colour::bold));
  Bullets list = bullets(by_measurement, length);
  for (std::string& item : bullets(by_fact, length).items) list.items.push_back(std::move(item));
  document.blocks.emplace_back(std::move(list));
}

}  // namespace

Document comparison_report(const PeerComparison& comparison, Length length) {
  if (is_fleet(comparison)) {
    Document document;
    add_odd_ones(document, comparison, length);
    add_groups(document, comparison, length);
    return document;
  }
  const SideBySide table(comparison.results, comparison.margin);
  return are_before_and_after(comparison.results)
             ? before_and_after_report(table, comparison.margin, length)
             : peers_report(table, length);
}

}  // namespace cuquirks::report

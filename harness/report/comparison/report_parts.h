// What the reports of a comparison and of a gate share.
#pragma once

#include <string>
#include <vector>

#include "report/comparison/reports.h"

namespace cuquirks::report {

// How a brief report names the way to the rest.
inline constexpr const char* kListAll = "`compare --all`";

// "present 110×", "absent 0/200" or "skipped".
Cell verdict_cell(const ComparedExperiment& measured);
// The same with the onset, as in "present 110× ≥ 4", or a dash for null.
Cell experiment_cell(const ComparedExperiment* measured);

// The median time, or the word for its gap, or a dash for null.
Cell cost_cell(const ComparedCost* cost);

// Puts "FAILS, ", "DISTURBED, " or "waived, " before the text, with its colour.
Cell marked_with_outcome(const Row& row, const Cell& cell);

// A row for each fact that differs, or a sentence if none does.
void add_machines(Document& document, const std::vector<const ComparedResult*>& columns,
                  const std::vector<std::string>& headings);
void add_warnings(Document& document, const std::vector<const ComparedResult*>& results,
                  const std::vector<std::string>& names, Length length);

// The result's own, and what else a reader should know of it.
std::vector<std::string> warnings_of(const ComparedResult& result);

// A line for each result that stands out from those like it, each odd fact and each warning.
std::vector<std::string> odd_ones(const PeerComparison& comparison, Length length);

Bullets bullets(std::vector<std::string> items, Length length);

}  // namespace cuquirks::report

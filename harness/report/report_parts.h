// What the reports of a comparison and of a gate share.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "report/reports.h"

namespace cuquirks::report {

// How a brief report names the way to the rest.
inline constexpr const char* kListAll = "`compare --all`";

// "present 110×", "absent 0/200" or "skipped".
Cell verdict_cell(const ComparedExperiment& measured);
// The same with the onset, as in "present 110× ≥ 4", or a dash for null.
Cell experiment_cell(const ComparedExperiment* measured);

// A row for each experiment, with failures and flipped verdicts first, and then their tally. A
// brief report leaves out those that are the same.
void add_experiment_changes(Document& document, const std::vector<Check>& checks,
                            const std::string& old_heading, Length length);

// Many rows that are not comparable for one reason, such as all that a run left out, would bury the
// rest. In a brief report each such set becomes one line, and its members are returned.
std::set<const Check*> add_repeated_reasons(Document& document,
                                            const std::vector<const Check*>& checks,
                                            const char* noun, Length length);

// Puts "FAILS, " or "waived, " before the text, with its colour.
void mark_outcome(Cell& cell, GateOutcome outcome);

// A row for each fact that differs, or a sentence if none does.
void add_machines(Document& document, const std::vector<const ComparedResult*>& columns,
                  const std::vector<std::string>& headings);
void add_warnings(Document& document, const std::vector<const ComparedResult*>& results,
                  const std::vector<std::string>& names, Length length);

// "1 appeared, 2 worse, 47 same".
std::string tally_text(const std::vector<const Difference*>& differences);
// "a/b worse: control 5.00 µs → 15.0 µs", after a tally if there are more.
std::string gravest_text(std::vector<const Difference*> differences);
std::string odd_fact_text(const OddFact& odd, const std::vector<const ComparedResult*>& all,
                          Length length);

Bullets bullets(std::vector<std::string> items, Length length);

}  // namespace cuquirks::report

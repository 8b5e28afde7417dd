// The part of a report that is about costs and the overall shift.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/reports.h"

namespace cuquirks::report {

// What got slower and faster between two runs, and how small a change could have been seen.
void add_cost_changes(Document& document, const std::vector<CostCheck>& checks,
                      const std::array<std::string, 2>& headings, Length length);

// `old_name` ends the sentence "the new run takes 1.50× as long as the ...".
void add_shift(Document& document, const ShiftCheck& check, const std::string& old_name);

}  // namespace cuquirks::report

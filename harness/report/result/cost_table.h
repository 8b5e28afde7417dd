// A result's costs as text for the terminal.
#pragma once

#include <string>
#include <vector>

#include "common/table.h"
#include "results/result.h"

namespace cuquirks {

// Each case's names and medians, in as many columns as fit.
std::string costs_in_brief(const std::vector<Cost>& costs, const Terminal& terminal);

// A row for each, with its call and its spread. A single cost also gets its statement and samples.
std::string costs_in_full(const std::vector<Cost>& costs, const Terminal& terminal);

}  // namespace cuquirks

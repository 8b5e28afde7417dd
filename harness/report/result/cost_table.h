// A result's costs.
#pragma once

#include <string>
#include <vector>

#include "common/document.h"
#include "results/result.h"

namespace cuquirks {

// Each case's names and medians.
std::vector<Columns> costs_in_brief(const std::vector<Cost>& costs);

// A row for each, with its call and its spread. A single cost also gets its statement and samples.
Document costs_in_full(const std::vector<Cost>& costs);

}  // namespace cuquirks

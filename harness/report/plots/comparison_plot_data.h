// What scripts/plot.py draws of the differences between results. scripts/plotting/model.py
// describes the layout.
#pragma once

#include <vector>

#include "report/comparison/result_list.h"

namespace cuquirks::report {

// Speeds are given against the first result. Two results also get the ratio of each time.
Json comparison_plot_data(const std::vector<ComparedResult>& results);

}  // namespace cuquirks::report

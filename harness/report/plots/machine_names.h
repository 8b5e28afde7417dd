// What the plots call each machine, and the order in which they show them.
#pragma once

#include <vector>

#include "common/json.h"

namespace cuquirks {

// Takes what machine_plot_data gave, with its "file". Groups the machines by driver model, and adds
// the names that scripts/plotting/model.py lists for a Result.
void sort_and_name_machines(std::vector<Json>& machines);

}  // namespace cuquirks

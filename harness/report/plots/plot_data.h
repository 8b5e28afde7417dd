// Everything that scripts/plot.py draws. scripts/plotting/model.py describes the layout, which is
// private to the two.
#pragma once

#include <filesystem>
#include <vector>

#include "common/json.h"

namespace cuquirks {

// The paths are of results, of reports of `diagnose --json`, or of folders of either. Throws
// InputError.
Json plot_data(const std::vector<std::filesystem::path>& paths);

}  // namespace cuquirks

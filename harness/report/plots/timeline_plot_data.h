// What scripts/plot.py draws of timelines. scripts/plotting/model.py describes the layout, which is
// private to the two. Both functions throw InputError, saying which value is wrong.
#pragma once

#include "common/json.h"

namespace cuquirks::diagnose {

// From an experiment's evidence, which may be null.
Json evidence_plot_data(const Json& evidence);

// From what `cuquirks diagnose --json` printed.
Json report_plot_data(const Json& report);

}  // namespace cuquirks::diagnose

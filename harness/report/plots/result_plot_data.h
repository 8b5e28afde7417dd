// What scripts/plot.py draws of a result, so that it computes no statistic and words no figure.
// scripts/plotting/model.py describes the layout, which is private to the two.
#pragma once

#include "results/result.h"

namespace cuquirks {

// The machine, with its context as text, and its costs. Its experiments are for the caller to add.
Json machine_plot_data(const Result& result);

Json experiment_plot_data(const Case& anomaly, const Experiment& stored);

}  // namespace cuquirks

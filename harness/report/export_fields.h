// The fields that the CSV and the JSON share, so that they have the same names and values.
#pragma once

#include "common/json.h"
#include "compare/cost_change.h"

namespace cuquirks::report {

using namespace compare;

// Always the same keys, with null for what the measured does not have. The verdict of a null
// measured is "missing".
Json experiment_fields(const ComparedExperiment* measured);

// Likewise for the change of a cost or of the whole run: its ratio, interval and drift.
Json ratio_fields(const std::optional<TimeRatio>& times);

// To the digits that a measurement has; null if it is not finite.
Json rounded_figure(double value);

}  // namespace cuquirks::report

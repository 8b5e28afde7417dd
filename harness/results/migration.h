// The one place that knows what results of earlier releases lack.
#pragma once

#include "common/json_reader.h"
#include "results/result.h"

namespace cuquirks {

// Fills in what `result`, as read from `document`, leaves implicit. Today's results are unchanged.
void migrate(const JsonReader& document, Result& result);

}  // namespace cuquirks

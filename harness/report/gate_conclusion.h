// The last lines of a gate's report: what failed, and whether the new driver is safe.
#pragma once

#include "report/reports.h"

namespace cuquirks::report {

// A short list of one GPU's failures, for a reader who sees only the end of the report.
void add_what_failed(Document& document, const GatedGpu& gpu);

// "The gate fails: 2 regressions. Driver 595.45.04 is not a safe replacement for 580.178.04."
Cell gate_conclusion(const Gate& gate);

}  // namespace cuquirks::report

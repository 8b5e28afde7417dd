// The last lines of a gate's report: its answer, whose fault a failure is, and what a pass is
// worth.
#pragma once

#include "report/comparison/reports.h"

namespace cuquirks::report {

void add_conclusion(Document& document, const Gate& gate);

}  // namespace cuquirks::report

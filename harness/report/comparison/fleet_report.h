// The body of a gate's report on several GPUs.
#pragma once

#include "report/comparison/reports.h"

namespace cuquirks::report {

// What changed, what the driver did to all like GPUs, and which nodes stand out.
void add_fleet(Document& document, const Gate& gate, Length length);

}  // namespace cuquirks::report

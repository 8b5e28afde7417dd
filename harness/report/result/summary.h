// The table that ends a run.
#pragma once

#include <string>

#include "common/table.h"
#include "report/result/ranking.h"

namespace cuquirks {

// The machine, the experiments in the order of ranking.h, the warnings and the totals.
std::string summary_text(const Result& result, const Terminal& terminal,
                         const Departures& departures = {});

}  // namespace cuquirks

// The evidence as rows of characters.
#pragma once

#include <string>
#include <vector>

#include "common/table.h"
#include "diagnose/evidence/stored_evidence.h"

namespace cuquirks::evidence {

// The arms one below the other, on one scale, with a row for each stream and thread, and a legend.
std::string draw_timelines(const std::vector<ArmEvidence>& arms, const Terminal& terminal);

}  // namespace cuquirks::evidence

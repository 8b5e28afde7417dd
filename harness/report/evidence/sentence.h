// The sentence that a result stores with an experiment's evidence.
#pragma once

#include <string>

#include "diagnose/evidence/analysis.h"

namespace cuquirks::evidence {

// The analysis must have evidence.
std::string evidence_sentence(const Experiment& experiment, const Analysis& analysis);

}  // namespace cuquirks::evidence

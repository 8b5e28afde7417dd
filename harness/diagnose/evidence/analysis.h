// What the traced passes of an experiment's arms show.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "diagnose/evidence/main_delay.h"

namespace cuquirks::evidence {

// Where the evidence is missing, the other members say nothing.
struct Analysis {
  Evidence evidence;  // without its sentence
  TracedArm provoked;
  double control_sample = 0;
  std::optional<MainDelay> main_delay;
  std::optional<RepeatedCall> repeated_call;  // only without a main delay
  std::size_t misordered_passes = 0;          // only for an experiment that counts violations
};

// `traced` is by "EXPERIMENT/ARM". The experiment's provoked arm must be worth tracing.
Analysis analyse_traces(const Experiment& experiment,
                        const std::map<std::string, TracedArm>& traced);

}  // namespace cuquirks::evidence

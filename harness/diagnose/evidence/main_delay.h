// Which delay of an arm accounts for its difference from the control, and how to say so.
#pragma once

#include <optional>
#include <string>

#include "diagnose/evidence/delays.h"

namespace cuquirks::evidence {

struct AnalysedArm {
  TracedArm traced;
  Delays delays;
};

struct MainDelay {
  DelayClass kind;
  Delay delay;       // its example names the culprit, where the trace shows one
  std::string text;  // no capital, no full stop
};

// Empty if no delay grew by a fair share of the difference between the two arms' samples.
std::optional<MainDelay> find_main_delay(const AnalysedArm& arm, const AnalysedArm& control);

// For an arm in which no one delay grew: the call that it makes far more often than the control,
// if that explains a fair share of the difference. The text has no capital and no full stop.
std::optional<std::string> find_repeated_call(const AnalysedArm& arm, const AnalysedArm& control);

// In how many of the arm's passes some work began before work that was issued ahead of it in the
// same stream.
std::size_t count_misordered_passes(const TracedArm& arm);

}  // namespace cuquirks::evidence

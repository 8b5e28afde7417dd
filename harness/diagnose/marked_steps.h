// The steps of a program's loop, where ranges of the trace mark them.
#pragma once

#include <vector>

#include "diagnose/process.h"

namespace cuquirks::diagnose {

// The host may be steps ahead of the GPU. So a step lasts from the end of the previous step's work
// to the end of its own.
struct MarkedStep {
  EventIndex range = kNoEvent;
  Nanoseconds from = 0;
  Nanoseconds time = 0;  // within the span
  Nanoseconds computing = 0;
  std::size_t kernels = 0;
};

// The ranges that mark steps, by start: a repeated one in which most of the work was issued.
std::vector<EventIndex> step_ranges(const Schedule& schedule, const NameClasses& names);

// Those that ran kernels in this GPU's span.
std::vector<MarkedStep> measure_steps(const Process& process, const ProcessGpu& gpu,
                                      const std::vector<EventIndex>& ranges,
                                      const IntervalSet& computing);

}  // namespace cuquirks::diagnose

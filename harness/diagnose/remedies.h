// Chooses the cures that fit a cause of idle time or a kernel, by what the trace shows.
#pragma once

#include "diagnose/cases.h"
#include "diagnose/idle_time.h"

namespace cuquirks::diagnose {

// Large copies like this one ran below what an ordinary link gives.
bool is_slow_copy(const Workload& workload, const Event& copy);
// The program keeps loading code and timing kernels, as a library does that tunes itself.
bool keeps_tuning(const Workload& workload);

// That of the cause's largest item. It is empty if the cause is not worth curing, or if the trace
// supports no cure.
Remedy remedy_for(const Timeline& timeline, const IdleTime& gpu, const IdleCause& cause);
Remedy remedy_for(const KernelNote& note);

}  // namespace cuquirks::diagnose

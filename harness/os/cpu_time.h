// How busy the CPUs are.
#pragma once

#include <optional>

namespace cuquirks::os {

// Since the machine started, summed over `cpus`, in the system's own unit. The sums advance only
// every 10 to 16 ms, and in some sandboxes never.
struct CpuTime {
  double idle = 0, total = 0;
  int cpus = 0;
};

// Of the CPUs that this process may use; on Windows, of its whole processor group.
std::optional<CpuTime> cpu_time();

}  // namespace cuquirks::os

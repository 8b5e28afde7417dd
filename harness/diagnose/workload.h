// What a process did on one GPU during the span, as far as it decides which cures fit.
#pragma once

#include <map>
#include <utility>

#include "diagnose/process.h"

namespace cuquirks::diagnose {

struct CopyTotal {
  std::size_t count = 0;
  Nanoseconds time = 0;
};

struct Workload {
  std::size_t operations = 0;  // kernels, copies and memsets
  Nanoseconds operation_time = 0;
  std::size_t launches = 0;
  std::size_t different_kernels = 0;  // names that differ only in their numbers count as one
  std::size_t code_loads = 0;
  std::size_t timer_readings = 0;
  std::size_t frees = 0;
  std::map<std::pair<Direction, std::uint64_t>, CopyTotal> copies;  // by direction and size

  // Most launches are of a kernel that has run before.
  [[nodiscard]] bool repeats() const { return launches > 2 * different_kernels; }
  // Of the copies with this one's direction and size; 0 if there are none.
  [[nodiscard]] double gigabytes_per_second(const Event& copy) const;
  // Copies of this one's size keep going both up and down. A trace does not show their addresses.
  [[nodiscard]] bool makes_round_trips(const Event& copy) const;
};

// Fewer of anything than this are not yet a habit of the program.
inline constexpr std::size_t kLeastRepeats = 3;

Workload workload_of(const Process& process, const ProcessGpu& gpu);

// The one with most kernels and ranges in the trace.
Framework main_framework(const Timeline& timeline, const NameClasses& names);

}  // namespace cuquirks::diagnose

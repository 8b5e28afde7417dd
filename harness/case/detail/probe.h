// Measures what this GPU and its driver can stage. It runs in a process of its own.
#pragma once

#include <cmath>
#include <limits>

#include "../gpu.h"
#include "../sample.h"
#include "../sleep.h"
#include "gpu_abilities.h"

namespace quirk::gpu_probe {

struct KernelTimes {
  unsigned long long start_ns, end_ns;
};

[[maybe_unused]] static __global__ void timed_spin(KernelTimes* times, int us) {
  const unsigned long long start = gpu_time();
  while (gpu_time() < start + us * 1000ULL) continue;
  times->start_ns = start;
  times->end_ns = gpu_time();
}

inline int most_at_once(const KernelTimes* kernels, int count) {
  std::ptrdiff_t most = 0;
  for (int i = 0; i < count; ++i) {
    const unsigned long long moment = kernels[i].start_ns;
    most = std::max(most, std::count_if(kernels, kernels + count, [&](const KernelTimes& other) {
                      return other.start_ns <= moment && moment < other.end_ns;
                    }));
  }
  return static_cast<int>(most);
}

// WDDM without hardware scheduling ends one submission before it starts the next, which gives 1.
static inline int count_concurrent_kernels() {
  const std::vector<Stream> streams(most_kernels);
  const PinnedMemory<KernelTimes> times(most_kernels);
  for (int i = 0; i < most_kernels; ++i) timed_spin<<<1, 1, 0, streams[i]>>>(times + i, 0);
  finish();

  int most = 0;
  for (const int length_us : {2000, 8000, 32000}) {
    const Stopwatch launching;
    for (int i = 0; i < most_kernels; ++i) {
      timed_spin<<<1, 1, 0, streams[i]>>>(times + i, length_us);
      flush(streams[i]);
    }
    // Otherwise the count may only show how slowly this host launches.
    const bool launched_in_time = launching.us() < length_us / 2.0;
    finish();
    most = std::max(most, most_at_once(times, most_kernels));
    if (launched_in_time || most == most_kernels) break;
  }
  return most;
}

// The GPU's clock showed gpu_ns at some moment between these two times of the host.
struct ClockReading {
  double earliest_us = 0, latest_us = std::numeric_limits<double>::infinity();
  unsigned long long gpu_ns = 0;
};

static inline ClockReading read_both_clocks(const Stopwatch& host_clock, KernelTimes* times) {
  ClockReading closest;
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double before_us = host_clock.us();
    timed_spin<<<1, 1>>>(times, 0);
    finish();
    const double after_us = host_clock.us();
    if (after_us - before_us < closest.latest_us - closest.earliest_us) {
      closest = {before_us, after_us, times->start_ns};
    }
  }
  return closest;
}

// Only what the readings prove counts, so a slow launch never passes for a wrong clock.
static inline double measure_clock_disagreement() {
  const PinnedMemory<KernelTimes> times(1);
  const Stopwatch host_clock;
  const ClockReading first = read_both_clocks(host_clock, times);
  this_host::sleep_us(20000);
  const ClockReading last = read_both_clocks(host_clock, times);
  const double gpu_us = static_cast<double>(last.gpu_ns - first.gpu_ns) / 1e3;
  const double host_us =
      std::clamp(gpu_us, last.earliest_us - first.latest_us, last.latest_us - first.earliest_us);
  return std::abs(gpu_us / host_us - 1);
}

static inline GpuAbilities measure_gpu() {
  return {count_concurrent_kernels(), measure_clock_disagreement()};
}

}  // namespace quirk::gpu_probe

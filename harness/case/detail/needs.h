// Holds what an arm needs against what this machine has. Needs no CUDA.
#pragma once

#include <cmath>
#include <cstdlib>

#include "../experiment.h"
#include "../sleep.h"
#include "cpus.h"
#include "gpu_abilities.h"

namespace quirk::arm_needs {

// Of a kernel of 2 ms this is 4 us, which is less than a launch takes. A time server's corrections
// stay below a quarter of it.
inline constexpr double most_clock_disagreement = 0.002;

inline void check_cpus(int wanted) {
  static const int usable = this_host::usable_cpus();
  if (usable >= wanted) return;
  const std::string count = std::to_string(wanted);
  throw Skipped("needs " + count + " CPUs, and may use " + std::to_string(usable) +
                ": ask for more, as with srun -c " + count + " or docker run --cpus " + count);
}

inline void check_sleep_resolution(int wanted_us) {
  // A poor figure may come from a busy moment, so only a good one is kept.
  static double resolution_us = HUGE_VAL;
  if (resolution_us > wanted_us) resolution_us = this_host::sleep_resolution_us();
  if (resolution_us <= wanted_us) return;
  throw Skipped("needs sleeps that are precise to " + std::to_string(wanted_us) +
                " us, and the shortest here takes " + std::to_string(std::lround(resolution_us)) +
                " us: use an idle machine with high-resolution timers");
}

// Empty where the probe failed. The arm then runs, and its own failure says more than a skip would.
inline const std::optional<gpu_probe::GpuAbilities>& probed_gpu() {
  static const char* const text = std::getenv(gpu_probe::variable);
  static const auto gpu = gpu_probe::from_text(text != nullptr ? text : "");
  return gpu;
}

inline void check_concurrent_kernels(int wanted) {
  const auto& gpu = probed_gpu();
  if (!gpu || gpu->concurrent_kernels >= std::min(wanted, gpu_probe::most_kernels)) return;
  const char* remedy = gpu->concurrent_kernels > 1
                           ? "use fewer streams, or Linux or the TCC driver"
                           : "under WDDM or WSL 2, turn on hardware-accelerated GPU scheduling";
  throw Skipped("needs " + std::to_string(wanted) + " kernels to run at once, and this GPU ran " +
                std::to_string(gpu->concurrent_kernels) + ": " + remedy);
}

inline void check_clocks() {
  const auto& gpu = probed_gpu();
  if (!gpu || gpu->clock_disagreement <= most_clock_disagreement) return;
  std::ostringstream reason;
  reason.precision(2);
  reason << "needs the host's clock to agree with the GPU's, and their rates differ by "
         << 100 * gpu->clock_disagreement << "%: under WSL 2, restart it with wsl --shutdown";
  throw Skipped(reason.str());
}

// Throws Skipped, with the reason and the remedy, for the first need that is not met.
inline void check_all(const Arm& arm) {
  for (const Need& need : arm.needs) {
    if (need.kind == Need::cpus) check_cpus(need.amount.get());
    if (need.kind == Need::concurrent_kernels) check_concurrent_kernels(need.amount.get());
    if (need.kind == Need::sleep_resolution) check_sleep_resolution(need.amount.get());
    if (need.kind == Need::agreeing_clocks) check_clocks();
  }
}

inline bool depend_on_gpu(const Case& anomaly) {
  for (const Experiment& experiment : anomaly.experiments) {
    for (const Arm& arm : experiment.arms) {
      for (const Need& need : arm.needs) {
        if (need.kind == Need::concurrent_kernels || need.kind == Need::agreeing_clocks)
          return true;
      }
    }
  }
  return false;
}

}  // namespace quirk::arm_needs

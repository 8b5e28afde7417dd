// What probe.h finds out about the GPU, and how that passes between processes. Needs no CUDA.
#pragma once

#include <optional>
#include <sstream>
#include <string>

namespace quirk::gpu_probe {

// The probe launches this many kernels, so a GPU that runs them all at once may run more.
inline constexpr int most_kernels = 48;

struct GpuAbilities {
  // Kernels of different streams that ran at once, when each was flushed after its launch.
  int concurrent_kernels = 0;
  // The share by which the rates of the host's and the GPU's clocks were shown to differ.
  double clock_disagreement = 0;
};

// A case's program prints one line when it has this argument, and its children find that line in
// this variable. So only one process pays for the probe, and no other has its streams or kernels.
inline constexpr const char* argument = "--probe";
inline constexpr const char* variable = "CUQUIRKS_GPU_PROBE";

inline std::string to_text(const GpuAbilities& gpu) {
  return "probed " + std::to_string(gpu.concurrent_kernels) + ' ' +
         std::to_string(gpu.clock_disagreement);
}

// Empty if the probe failed.
inline std::optional<GpuAbilities> from_text(const std::string& text) {
  const size_t start = text.rfind("probed ");
  if (start == std::string::npos) return std::nullopt;
  std::istringstream words(text.substr(start));
  std::string first_word;
  GpuAbilities gpu;
  if (!(words >> first_word >> gpu.concurrent_kernels >> gpu.clock_disagreement))
    return std::nullopt;
  return gpu;
}

}  // namespace quirk::gpu_probe

#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

#include "case/detail/probe.h"
#include "case/gpu.h"
#include "case/sample.h"
#include "measure/program/device.h"

namespace cuquirks::device {
namespace {

// Longer than a time slice, so that a busy neighbour gets its turn within it.
constexpr unsigned long long kProbeNs = 4'000'000;
// Far above the timer's tick, and below the cost of a context switch.
constexpr unsigned long long kShortestGapNs = 30'000;

// Watches the timer: it jumps while the GPU runs another context.
__global__ void watch_for_gaps(double* share_lost) {
  const unsigned long long start = quirk::gpu_time();
  unsigned long long last = start, lost = 0;
  while (last - start < kProbeNs) {
    const unsigned long long now = quirk::gpu_time();
    if (now - last > kShortestGapNs) lost += now - last;
    last = now;
  }
  *share_lost = static_cast<double>(lost) / static_cast<double>(last - start);
}

// NVTX looks for a tool only once, at its first call. Leaving it alone until there is one lets the
// recorder join a worker that is already running.
bool nvtx_has_a_tool() { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

}  // namespace

void open() {
  const cudaError_t status = cudaSetDevice(0);
  quirk::skip_unless(status != cudaErrorDevicesUnavailable,
                     "the GPU is in an exclusive compute mode, and another process holds it");
  quirk::require(status != cudaErrorInsufficientDriver,
                 "the driver is missing, or older than the CUDA toolkit that built this case");
  quirk::check(status, "cudaSetDevice(0)", __LINE__, __FILE__);
}

void settle() { quirk::finish(); }

std::optional<double> share_lost() {
  const quirk::DeviceMemory<double> measured(1);  // not kept: a case may reset the device
  watch_for_gaps<<<1, 1>>>(measured);
  quirk::finish();
  double share = 0;
  CHECK(cudaMemcpy(&share, measured, sizeof share, cudaMemcpyDeviceToHost));
  return share;
}

quirk::gpu_probe::GpuAbilities probe() { return quirk::gpu_probe::measure_gpu(); }

void set_capture(bool on) { CHECK(on ? cudaProfilerStart() : cudaProfilerStop()); }

void push_range(const char* name) {
  if (nvtx_has_a_tool()) nvtxRangePushA(name);
}

void pop_range() {
  if (nvtx_has_a_tool()) nvtxRangePop();
}

}  // namespace cuquirks::device

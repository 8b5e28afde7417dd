// What the harness itself does on the simulated GPU.
#include "tests/simulated/runtime/kernels.h"
// The rewritten headers need the one above.
#include "case/detail/probe.h"
#include "measure/program/device.h"

const char* const cuquirks_source_hash = "simulated";
const char* const cuquirks_toolkit_version = "simulated";

namespace cuquirks::device {

void open() {}
void settle() { quirk::finish(); }
std::optional<double> share_lost() { return std::nullopt; }
quirk::gpu_probe::GpuAbilities probe() { return quirk::gpu_probe::measure_gpu(); }

void set_capture(bool /*on*/) {}
void push_range(const char* /*name*/) {}
void pop_range() {}

}  // namespace cuquirks::device

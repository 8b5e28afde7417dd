// All that the harness itself does on the GPU. It leaves no work pending, and only probe() creates
// streams. The tests supply these functions themselves, for cases that need no GPU.
#pragma once

#include <optional>

#include "case/detail/gpu_abilities.h"

namespace cuquirks::device {

void open();
// Waits for all work, and throws if any of it failed.
void settle();
// The share of a few milliseconds for which other processes held the GPU. Empty if the samples
// are not read off a clock, so that nothing can disturb them.
std::optional<double> share_lost();
quirk::gpu_probe::GpuAbilities probe();

void set_capture(bool on);
void push_range(const char* name);
void pop_range();

}  // namespace cuquirks::device

// From the build: see cuquirks_add_case.
extern const char* const cuquirks_source_hash;
extern const char* const cuquirks_toolkit_version;

// Where a GPU's busy time went, and what the trace itself shows about those kernels.
#pragma once

#include <span>
#include <vector>

#include "diagnose/process.h"
#include "diagnose/stall.h"

namespace cuquirks::diagnose {

enum class NoteKind : std::uint8_t { none, small_grid, no_tensor_cores, waited_for_room };
const char* name_of(NoteKind kind);

struct KernelNote {
  NoteKind kind = NoteKind::none;
  EventIndex example = kNoEvent;  // the launch for which it held longest
  PlainProduct product = PlainProduct::no;
  EventIndex culprit = kNoEvent;  // the kernel that `example` waited for
  bool cooperative = false;
  Nanoseconds example_time = 0;
  Nanoseconds time = 0;  // for which it held in all; no moment counts twice
};

// The launches of one name.
struct KernelTime {
  NameId name = 0;
  double nanoseconds = 0;
  std::size_t count = 0;
  KernelNote note;
};

struct BusyTime {
  std::vector<KernelTime> kernels;  // the compute kernels of the span, largest first
  // Each kind that holds for enough of the span to matter, over all kernels; largest first.
  std::vector<KernelNote> notes;
};

// `stalls` are those of this process. A wait that one of them explains gets no note.
BusyTime measure_kernels(const Process& process, const ProcessGpu& gpu,
                         std::span<const Stall> stalls);

}  // namespace cuquirks::diagnose

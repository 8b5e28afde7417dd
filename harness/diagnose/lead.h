// Decides what a report answers first, and what is worth acting on.
#pragma once

#include "diagnose/diagnosis.h"

namespace cuquirks::diagnose {

enum class Verdict : std::uint8_t {
  no_work,
  too_little_work,
  only_start_up,
  finding,
  idle,
  kernel,
  no_fault_found,
};
const char* name_of(Verdict verdict);

// Too little is to be gained for more than a footnote.
bool is_minor(const Finding& finding);
// Large enough to be described in detail.
bool stands_out(const IdleTime& gpu, const IdleCause& cause);
// That, and the GPU was idle enough, in a span that can be judged, to be told of cures.
bool is_worth_curing(const IdleTime& gpu, const IdleCause& cause);

struct Lead {
  Verdict verdict = Verdict::no_work;
  const IdleTime* gpu = nullptr;  // the one that the verdict is about; null without work

  // The largest finding, or else the largest cause of idle time on any GPU, if either matters.
  const Finding* finding = nullptr;
  const IdleTime* idle_gpu = nullptr;
  const IdleCause* cause = nullptr;
  // The largest note about any GPU's kernels.
  const IdleTime* noted_gpu = nullptr;
  const KernelNote* note = nullptr;
};
Lead lead_of(const Diagnosis& diagnosis);

}  // namespace cuquirks::diagnose

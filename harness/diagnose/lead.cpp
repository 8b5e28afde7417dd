#include "diagnose/lead.h"

#include <algorithm>
#include <array>

namespace cuquirks::diagnose {
namespace {

// In percent of the span. A busy GPU idles no more than the first, and a finding that could gain
// less than the second is minor.
constexpr Nanoseconds kBusyIdlePercent = 5;
constexpr Nanoseconds kMinorPercent = 2;

// The shares of a few short operations say nothing about a program.
bool has_too_little_work(const IdleTime& gpu) {
  return gpu.workload.operations < 10 && !gpu.workload.repeats() &&
         gpu.workload.operation_time < 100'000 && gpu.span.length() < 10'000'000;
}

// No kernel ran twice, and most of the time went into getting each one loaded.
bool only_starts_up(const IdleTime& gpu) {
  if (gpu.workload.launches > gpu.workload.different_kernels) return false;
  return gpu.workload.launches >= kLeastRepeats && gpu.workload.code_loads > 0 &&
         !gpu.causes.empty() && gpu.causes.front().cause == Cause::api_call &&
         gpu.causes.front().time > gpu.span.length() / 2;
}

bool can_be_judged(const IdleTime& gpu) {
  return !has_too_little_work(gpu) && !only_starts_up(gpu);
}

// Of the GPUs that can be judged, the idlest; if there is none, the one with the longest span.
const IdleTime& most_telling_gpu(const Diagnosis& diagnosis) {
  const auto rank = [](const IdleTime& gpu) {
    const auto span = static_cast<double>(gpu.span.length());
    return can_be_judged(gpu) ? std::pair(true, static_cast<double>(gpu.idle) / span)
                              : std::pair(false, span);
  };
  return *std::max_element(diagnosis.idle.begin(), diagnosis.idle.end(),
                           [&](auto& a, auto& b) { return rank(a) < rank(b); });
}

}  // namespace

const char* name_of(Verdict verdict) {
  constexpr std::array kNames{"no-work", "too-little-work", "only-start-up", "finding",
                              "idle",    "kernel",          "no-fault-found"};
  return kNames.at(static_cast<std::size_t>(verdict));
}

bool is_minor(const Finding& finding) {
  // A memset that is out of order takes no time, but the trace or the result is wrong.
  if (finding.in_span && finding.worst.duration() == 0) return false;
  return finding.recoverable <= finding.span / 100 * kMinorPercent;
}

bool stands_out(const IdleTime& gpu, const IdleCause& cause) {
  return cause.time >= gpu.span.length() / (&cause == &gpu.causes.front() ? 100 : 20);
}

bool is_worth_curing(const IdleTime& gpu, const IdleCause& cause) {
  return gpu.idle > gpu.span.length() / 100 * kBusyIdlePercent && stands_out(gpu, cause) &&
         can_be_judged(gpu);
}

Lead lead_of(const Diagnosis& diagnosis) {
  Lead lead;
  if (diagnosis.idle.empty()) return lead;
  for (const IdleTime& gpu : diagnosis.idle) {
    if (!gpu.causes.empty() && is_worth_curing(gpu, gpu.causes.front()) &&
        (lead.cause == nullptr || gpu.causes.front().time > lead.cause->time)) {
      lead.idle_gpu = &gpu;
      lead.cause = &gpu.causes.front();
    }
    if (!gpu.busy.notes.empty() && can_be_judged(gpu) &&
        (lead.note == nullptr || gpu.busy.notes.front().time > lead.note->time)) {
      lead.noted_gpu = &gpu;
      lead.note = &gpu.busy.notes.front();
    }
  }
  const auto finding =
      std::find_if_not(diagnosis.findings.begin(), diagnosis.findings.end(), is_minor);
  // The idle time of a stall is a finding's own, and the finding says more about it.
  if (finding != diagnosis.findings.end() &&
      (lead.cause == nullptr || lead.cause->cause == Cause::stall ||
       lead.cause->time <= finding->recoverable)) {
    lead.finding = &*finding;
    lead.cause = nullptr;
  }

  lead.gpu = &most_telling_gpu(diagnosis);
  if (lead.finding != nullptr) {
    lead.verdict = Verdict::finding;
  } else if (lead.note != nullptr &&
             (lead.cause == nullptr || lead.note->time > lead.cause->time)) {
    lead.verdict = Verdict::kernel;
    lead.gpu = lead.noted_gpu;
  } else if (lead.cause != nullptr) {
    lead.verdict = Verdict::idle;
    lead.gpu = lead.idle_gpu;
  } else if (can_be_judged(*lead.gpu)) {
    lead.verdict = Verdict::no_fault_found;
  } else {
    lead.verdict = only_starts_up(*lead.gpu) ? Verdict::only_start_up : Verdict::too_little_work;
  }
  return lead;
}

}  // namespace cuquirks::diagnose

// The driver compiles PTX while the program waits.
#include <unordered_set>

#include "diagnose/event_text.h"
#include "diagnose/rule.h"

namespace cuquirks::diagnose {
namespace {

// Loading a small cubin takes a small part of this.
constexpr Nanoseconds kLeastCompilation = 1'000'000;

std::string compiled_ptx(const Timeline& timeline, const Stall& stall) {
  return victim_waited(timeline, stall) +
         (stall.confidence == Confidence::certain
              ? " while the driver compiled PTX"
              : ", which is long enough to compile PTX, and the program keeps loading code");
}

const Anomaly kCompilesPtx{
    {.case_name = "ptx-jit",
     .experiment = "cache-miss",
     .cures = {"kept-module", "cubin", "cache"},
     .advice = {"raise CUDA_CACHE_MAXSIZE if the compiled code does not fit in the cache"}},
    "The driver compiles PTX while the program waits",
    compiled_ptx};

void find_compilations(const Search& search) {
  const Schedule& schedule = search.schedule;
  std::unordered_set<EventIndex> found;
  for (const EventIndex index : schedule.overhead) {
    const Event& record = schedule.event(index);
    if (search.names.overhead_kind(record) != OverheadKind::compiling ||
        record.duration() < kLeastCompilation)
      continue;
    const EventIndex call = call_around(schedule, record);
    const EventIndex victim = call == kNoEvent ? index : call;
    // The call's other work, such as loading the result, would go with the compiling.
    const Event& blocked = schedule.event(victim);
    if (!found.insert(victim).second) continue;
    search.stalls.push_back({&kCompilesPtx, Confidence::certain, blocked.start, blocked.end, victim,
                             index, kNoEvent, device_used_at(schedule, blocked.start),
                             Effect::occupies_thread});
  }
  if (!found.empty()) return;
  for (Stall stall : repeated_calls(search, CallKind::load_code, kLeastCompilation)) {
    stall.anomaly = &kCompilesPtx;
    const Event& call = schedule.event(stall.victim);
    // The runtime loads large libraries lazily, which is slow without any compiling. A load also
    // waits for running kernels, which is another anomaly.
    if (!has_trait(schedule.timeline.name(call), CallTrait::loads_library) &&
        awaited_by(schedule, call) == kNoWork) {
      search.stalls.push_back(stall);
    }
  }
}

}  // namespace

extern const Rule ptx_jit{"ptx-jit", find_compilations, needs_calls, {&kCompilesPtx}, 1};

}  // namespace cuquirks::diagnose

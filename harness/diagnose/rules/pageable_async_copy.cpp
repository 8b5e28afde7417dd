// An asynchronous copy of pageable memory blocks its thread until the stream gets to it.
#include "diagnose/event_text.h"
#include "diagnose/rule.h"

namespace cuquirks::diagnose {
namespace {

std::string blocked_on_pageable(const Timeline& timeline, const Stall& stall) {
  const bool known = stall.confidence == Confidence::certain;
  return victim_waited(timeline, stall) + ", because " + owned_noun_for(timeline, stall.culprit) +
         (known ? " uses" : " seems to use") + " pageable memory and was queued behind " +
         owned_noun_for(timeline, stall.root);
}

const Anomaly kPageableUpload{
    {.case_name = "pageable-async-copy",
     .experiment = "upload",
     .cures = {"pinned"},
     .advice = {{"in PyTorch, pin the tensor and pass non_blocking=True", Framework::pytorch}}},
    "An asynchronous upload blocks the host",
    blocked_on_pageable};
const Anomaly kPageableDownload{
    {.case_name = "pageable-async-copy", .experiment = "download", .cures = {"pinned"}},
    "An asynchronous download blocks the host",
    blocked_on_pageable};
// Some traces do not give a copy's direction.
const Anomaly kPageableCopy{{.case_name = "pageable-async-copy",
                             .advice = {"keep the host's side of the copy in pinned memory"}},
                            "An asynchronous copy blocks the host",
                            blocked_on_pageable};

// Frameworks build a blocking download from these two calls. The host then wanted to wait.
bool stream_sync_follows(const Schedule& schedule, const Event& call) {
  const EventIndex next = next_call_of_thread(schedule, call);
  return next != kNoEvent &&
         sync_of_call(schedule.timeline.name(schedule.event(next))) == Sync::stream_sync;
}

void find_blocking_async_copies(const Search& search) {
  const Schedule& schedule = search.schedule;
  for (const Work& work : schedule.work) {
    const Event& copy = schedule.event(work);
    if (copy.kind != Kind::copy || copy.direction > Direction::download ||
        copy.host_memory > HostMemory::pageable || work.call == kNoEvent ||
        work.waits_for == kNoWork) {
      continue;
    }
    const Event& call = schedule.event(work.call);
    const Work& ahead = schedule.work[work.waits_for];
    const Nanoseconds until = schedule.event(ahead).end;
    if (until - call.start < kLeastStall || call.end < until || ahead.call == work.call ||
        !has_trait(schedule.timeline.name(call), CallTrait::asynchronous) ||
        (copy.direction != Direction::upload && stream_sync_follows(schedule, call))) {
      continue;
    }
    const bool known = copy.host_memory == HostMemory::pageable;
    const Anomaly* anomaly = copy.direction == Direction::upload     ? &kPageableUpload
                             : copy.direction == Direction::download ? &kPageableDownload
                                                                     : &kPageableCopy;
    search.stalls.push_back({anomaly, known ? Confidence::certain : Confidence::likely, call.start,
                             until, work.call, work.event, ahead.event, copy.device});
  }
}

}  // namespace

extern const Rule pageable_async_copy{"pageable-async-copy",
                                      find_blocking_async_copies,
                                      needs_calls,
                                      {&kPageableUpload, &kPageableDownload, &kPageableCopy}};

}  // namespace cuquirks::diagnose

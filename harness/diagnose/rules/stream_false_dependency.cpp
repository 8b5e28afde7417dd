// Work, or a wait for a stream, sits in a work queue behind another stream's parked work.
#include "diagnose/event_text.h"
#include "diagnose/rule.h"

namespace cuquirks::diagnose {
namespace {

const Anomaly kSharedWorkQueue{
    {.case_name = "stream-false-dependency",
     .experiment = "sync-blocks",
     .cures = {"more-queues", "deferred"},
     .advice = {"use fewer streams than there are work queues (8 by default)"}},
    "A stream waits for a kernel of another stream",
    queued_behind,
    /*of_profiler=*/false,
    /*of_shared_channels=*/true};

void find_false_dependencies(const Search& search) {
  const Schedule& schedule = search.schedule;
  for (const Work& work : schedule.work) {
    auto stall = behind_parked_work(search, work);
    if (!stall) continue;
    const bool between_copies = schedule.event(work).kind == Kind::copy &&
                                schedule.event(stall->culprit).kind == Kind::copy;
    if (between_copies || search.occupancy.mostly_full(stall->device, stall->from, stall->until))
      continue;
    stall->anomaly = &kSharedWorkQueue;
    search.stalls.push_back(*stall);
  }
  for (const Work& sync : schedule.stream_syncs) {
    if (auto stall = behind_parked_work(search, sync)) {
      stall->anomaly = &kSharedWorkQueue;
      stall->victim = sync.call;
      search.stalls.push_back(*stall);
    }
  }
}

}  // namespace

extern const Rule stream_false_dependency{"stream-false-dependency",
                                          find_false_dependencies,
                                          needs_calls_and_dependencies,
                                          {&kSharedWorkQueue},
                                          1};

}  // namespace cuquirks::diagnose

// A copy sits in a copy queue behind another stream's copy, which waits for a kernel.
#include "diagnose/event_text.h"
#include "diagnose/rule.h"

namespace cuquirks::diagnose {
namespace {

const Anomaly kBehindParkedDownload{{.case_name = "d2h-fifo-stall",
                                     .cures = {"deferred", "kernel-write", "more-queues"},
                                     .advice = {"do not lower CUDA_DEVICE_MAX_CONNECTIONS"}},
                                    "A copy waits for a kernel of another stream",
                                    queued_behind,
                                    /*of_profiler=*/false,
                                    /*of_shared_channels=*/true};
const Anomaly kBehindParkedCopy{
    {.case_name = "d2h-fifo-stall",
     .cures = {"more-queues"},
     .advice = {"queue the other stream's copy only once its kernels have ended"}},
    "A copy waits behind one that waits for a kernel",
    queued_behind,
    /*of_profiler=*/false,
    /*of_shared_channels=*/true};

void find_copies_behind_parked_copies(const Search& search) {
  const Schedule& schedule = search.schedule;
  for (const Work& work : schedule.work) {
    if (schedule.event(work).kind != Kind::copy) continue;
    auto stall = behind_parked_work(search, work);
    if (!stall || schedule.event(stall->culprit).kind != Kind::copy) continue;
    const bool download = schedule.event(stall->culprit).direction == Direction::download;
    stall->anomaly = download ? &kBehindParkedDownload : &kBehindParkedCopy;
    search.stalls.push_back(*stall);
  }
}

}  // namespace

extern const Rule d2h_fifo_stall{"d2h-fifo-stall",
                                 find_copies_behind_parked_copies,
                                 needs_calls_and_dependencies,
                                 {&kBehindParkedDownload, &kBehindParkedCopy}};

}  // namespace cuquirks::diagnose

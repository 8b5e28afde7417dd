// The part of a traced pass that is worth keeping in a result.
#pragma once

#include "diagnose/evidence/stored_evidence.h"

namespace cuquirks::evidence {

struct WindowChoice {
  trace::EventIndex pass = trace::kNoEvent;
  trace::EventIndex timed_region = trace::kNoEvent;  // is kept whole, so that arms show like work
  Wait centre;                                       // its events are always kept; it may have none
  bool is_wait = false;           // otherwise it is only the counterpart of another arm's wait
  trace::Nanoseconds reach = 0;   // how far the window extends to either side
  std::size_t events_wanted = 0;  // more remain where joining them would falsify the picture
};

// Fills the timeline, counts, duration, left_out and wait.
void cut_window(const trace::Timeline& timeline, const WindowChoice& choice, ArmEvidence& arm);

}  // namespace cuquirks::evidence

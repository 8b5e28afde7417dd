// What a rule finds.
#pragma once

#include <string>

#include "diagnose/cases.h"
#include "diagnose/interval_set.h"

namespace cuquirks::diagnose {

enum class Confidence : std::uint8_t { likely, certain };

inline const char* name_of(Confidence confidence) {
  return confidence == Confidence::certain ? "certain" : "likely";
}

// How a stall can cost time. This decides how much of it is recoverable.
enum class Effect : std::uint8_t {
  // Work or a thread waits for other work. It costs the room that the GPU had meanwhile for
  // independent work, and the idle time that follows.
  waits,
  // A thread spends time in a call. It costs only the idle time that comes of it.
  occupies_thread,
  // Likewise, but the thread is in no call that idle time could be blamed on.
  interrupts_thread,
  // The work itself is slower or later, however busy the GPU looks. All of it is a cost.
  slows_work,
};

struct Stall;

// An anomaly as it shows in a trace.
struct Anomaly : Remedy {
  const char* title = "";
  std::string (*sentence)(const Timeline&, const Stall&) = nullptr;
  bool of_profiler = false;         // the program does not have it when it is not traced
  bool of_shared_channels = false;  // it comes of more streams than there are channels
};

// One wait that should not have been.
struct Stall {
  const Anomaly* anomaly = nullptr;
  Confidence confidence = Confidence::likely;
  Nanoseconds from = 0;  // the victim could have gone on from here
  Nanoseconds until = 0;
  EventIndex victim = kNoEvent;   // work on the GPU, or a call that blocked its thread
  EventIndex culprit = kNoEvent;  // what it waited behind, where the trace shows that
  EventIndex root = kNoEvent;     // what the culprit was itself waiting for, if anything
  std::int32_t device = kUnknown;
  Effect effect = Effect::waits;

  [[nodiscard]] Nanoseconds duration() const { return until - from; }
  [[nodiscard]] Interval time() const { return {from, until}; }
};

}  // namespace cuquirks::diagnose

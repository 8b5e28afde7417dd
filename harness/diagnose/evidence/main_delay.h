// Which delay of an arm accounts for its difference from the control.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/evidence/delays.h"

namespace cuquirks::evidence {

struct AnalysedArm {
  TracedArm traced;
  Delays delays;
};

// A delay's share is how much of the difference between the two arms' samples its growth explains.
inline constexpr double kMainShare = 0.5;    // below this it ranks behind any that explains more
inline constexpr double kWholeShare = 0.75;  // below this it is only a part of the answer

// What else happened during a wait.
struct Circumstances {
  enum class Kind {
    own_work,            // the events below say what the same process did, if anything
    other_process,       // the wait's culprit ran for most of it
    other_process_turn,  // the wait's culprit ran for less
    page_faults,
    idle_gpu,
  };
  Kind kind = Kind::own_work;
  trace::EventIndex other_threads_call = trace::kNoEvent;
  trace::EventIndex released_by = trace::kNoEvent;    // the work whose end ended the wait
  trace::EventIndex followed = trace::kNoEvent;       // what that work had itself waited for
  trace::EventIndex host_function = trace::kNoEvent;  // the call just before the victim's
};

// Of the work that is like a stall's victim.
struct ChannelUse {
  std::size_t streams = 0, channels = 0;
};

struct GrownDelay {
  DelayClass kind;
  Delay delay;  // its example names the culprit, where the trace shows one
  std::optional<Delay> in_control;
  Circumstances circumstances;
  std::optional<ChannelUse> shared_channels;  // for a stall that comes of too few channels
};

struct MainDelay : GrownDelay {
  std::optional<GrownDelay> second;  // another call of the same thread, if one explains too little
  double share = 0;                  // of both together
};

struct RepeatedCall {
  std::string name;
  std::size_t count = 0, count_in_control = 0;
  trace::Nanoseconds total = 0;
  double share = 0;
};

// Empty if no delay grew by a fair share of the difference between the two arms' samples.
std::optional<MainDelay> find_main_delay(const AnalysedArm& arm, const AnalysedArm& control);

// For an arm in which no one delay grew: the call that it makes far more often than the control,
// if that explains a fair share of the difference.
std::optional<RepeatedCall> find_repeated_call(const AnalysedArm& arm, const AnalysedArm& control);

// In how many of the arm's passes some work began before work that was issued ahead of it in the
// same stream.
std::size_t count_misordered_passes(const TracedArm& arm);

}  // namespace cuquirks::evidence

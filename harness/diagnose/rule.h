// A rule is one file, rules/NAME.cpp, which defines `extern const Rule NAME`. The build lists them.
//
// 1. Define an Anomaly, with its case's name, a title, and a function that describes one wait. List
//    the case's cures that apply in `.cures`, since their text comes from the case's source. Put
//    anything that the case does not measure in `.advice`. If the cures depend on the wait, such as
//    on a copy's direction, define an Anomaly for each kind, with its own `.experiment` and title.
// 2. Write a function that adds a Stall for each wait. Its Search gives one process's schedule
//    (schedule.h), and the Effect (stall.h) decides how the stall's gain is counted.
// 3. Define the Rule, with that function and one that says when a trace lacks the data.
//
// A test fails if a rule names a cure or an experiment that its case lacks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/process.h"
#include "diagnose/stall.h"

namespace cuquirks::diagnose {

// Shorter waits drown in launch latency and the host's jitter.
inline constexpr Nanoseconds kLeastStall = 100'000;

// One process, and where its stalls go.
struct Search : Process {
  std::vector<Stall>& stalls;
};

struct Rule {
  const char* case_name;
  void (*find)(const Search&);
  // Why the rule cannot see everything in this process; empty if it can.
  std::string (*blind_spot)(const Schedule&);
  std::vector<const Anomaly*> anomalies;  // all that it finds
  // Where two rules explain one wait with equal confidence, the lower number wins.
  int precedence = 0;
};

std::vector<const Rule*> all_rules();

// How soon after its cause a wait of this length must end, for the two to be linked.
inline Nanoseconds promptly(Nanoseconds wait) {
  return std::clamp<Nanoseconds>(wait / 10, 30'000, 1'000'000);
}

// Another stream's work on the same device, issued earlier, that no event can have tied it to.
bool unrelated_and_earlier(const Schedule& schedule, const Work& other, const Work& victim);

// Work is parked while it sits in a hardware queue, waiting for a kernel. This finds the parked
// work that `victim` sat behind: certain if they shared a channel, likely if it went as soon as
// that did.
std::optional<Stall> behind_parked_work(const Search& search, const Work& victim);

// The work issued before `call` that ended last during it, if the call mostly waited for that.
WorkIndex awaited_by(const Schedule& schedule, const Event& call);

// The GPU that the process used next after `time`, or last before it.
std::int32_t device_used_at(const Schedule& schedule, Nanoseconds time);

// The calls of one kind that begin in the span and last at least `least`, as stalls. There are none
// unless they keep recurring, since what is done once cannot be saved.
std::vector<Stall> repeated_calls(const Search& search, CallKind kind, Nanoseconds least);

// The call that its thread makes promptly after this one; kNoEvent if there is none.
EventIndex next_call_of_thread(const Schedule& schedule, const Event& call);

// The call during which an overhead record began, on its thread if it names one.
EventIndex call_around(const Schedule& schedule, const Event& record);

// Blind spots.
std::string needs_stream_descriptions(const Schedule& schedule);
std::string needs_calls(const Schedule& schedule);
std::string needs_calls_and_dependencies(const Schedule& schedule);

}  // namespace cuquirks::diagnose

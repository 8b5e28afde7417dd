// When a neighbour's steps ended, which shows whether it worked beside the victim. Needs no CUDA.
#pragma once

#include <algorithm>
#include <vector>

#include "../sample.h"

namespace quirk {

class StepLog {
 public:
  // Linux and Windows both count this clock alike for all processes.
  using Moment = Stopwatch::Clock::time_point;

  explicit StepLog(Moment first_step_began) : last_end_(first_step_began) { ends_.reserve(4096); }

  void note_end_of_step(Moment now) {
    shortest_step_ = std::min(shortest_step_, now - last_end_);
    last_end_ = now;
    // An idle load ends millions of steps a second, which need not all be kept.
    if (ends_.empty() || now - ends_.back() > std::chrono::microseconds(1)) ends_.push_back(now);
  }

  // A step ended between these moments, or both lie within the time that any step needs, as with a
  // short victim beside a long kernel.
  bool shows_progress(Moment begin, Moment end) const {
    const auto after = std::upper_bound(ends_.begin(), ends_.end(), end);
    if (after == ends_.begin()) return false;
    const Moment latest = *(after - 1);
    return latest >= begin || end - latest <= shortest_step_;
  }

 private:
  std::vector<Moment> ends_;
  Moment last_end_;
  Moment::duration shortest_step_ = Moment::duration::max();
};

// How long a victim spins before it begins. A neighbour process can end its first step before the
// GPU has switched to its context, which takes an H100 about 170 us, and a short victim would be
// over by then. Another GPU may take longer, so this grows while the neighbour stands still.
class HeadStart {
 public:
  double us() const { return us_; }

  void adapt(bool neighbour_progressed) {
    us_ = std::clamp(neighbour_progressed ? us_ / 2 : us_ * 4, shortest_us, longest_us);
  }

 private:
  static constexpr double shortest_us = 500, longest_us = 32000;
  double us_ = shortest_us;
};

}  // namespace quirk

#include "diagnose/evidence/main_delay.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/format.h"
#include "diagnose/event_text.h"

namespace cuquirks::evidence {
namespace {

using trace::kNoEvent;

// A delay's share is how much of the difference between the two arms' samples its growth explains.
constexpr double kFairShare = 0.2;    // below this it is no candidate
constexpr double kMainShare = 0.5;    // below this it ranks behind any delay that explains more
constexpr double kWholeShare = 0.75;  // below this the sentence states the share
constexpr double kMostShare = 1.5;    // above this a total is not what the sample timed
// How far the GPU's clock may be from the host's.
constexpr trace::Nanoseconds kClockSlack = 5000;

std::string time_text(trace::Nanoseconds time) {
  return format_us(static_cast<double>(time) / 1e3);
}

std::string times_text(std::size_t count) {
  return count == 0 ? "never" : count == 1 ? "once" : fmt::format("{} times", count);
}

bool is_within_sample(trace::Nanoseconds time, const AnalysedArm& arm) {
  return static_cast<double>(time) < 1.5e3 * arm.traced.sample + kClockSlack;
}

std::string share_text(double share) {
  return fmt::format("; that is {:.0f}% of the difference", 100 * share);
}

struct Candidate {
  const DelayClass* kind;
  const Delay* delay;
  const Delay* in_control;  // null if the control has none of this class
  double share;
  bool fits_in_sample;  // a delay far longer than the sample is unlikely to be what was timed
};

// Best first. The sampling thread's delays come before other threads', those that explain most of
// the difference before the rest, and within those the order is that of DelayType.
std::vector<Candidate> rank_delays(const AnalysedArm& arm, const AnalysedArm& control) {
  const double difference_ns = 1e3 * (arm.traced.sample - control.traced.sample);
  std::vector<Candidate> candidates;
  for (const auto& [kind, delay] : arm.delays) {
    const auto found = control.delays.find(kind);
    const Delay* usual = found != control.delays.end() ? &found->second : nullptr;
    const double share =
        static_cast<double>(delay.size - (usual ? usual->size : 0)) / difference_ns;
    const bool fits_in_sample = is_within_sample(delay.size, arm);
    // A wait stays a candidate even if it is longer than the sample, which may be the median of
    // very unequal waits.
    const bool waits = kind.type <= DelayType::late_start && !kind.other_thread;
    // Work that the control lacks is the provocation itself, not a delay that it caused.
    const bool is_new_work = usual == nullptr && kind.type == DelayType::work;
    if (share >= kFairShare && (fits_in_sample || waits) && !is_new_work) {
      candidates.push_back({&kind, &delay, usual, share, fits_in_sample});
    }
  }
  const auto rank = [&](const Candidate& c) {
    const bool partial = c.share < kMainShare;
    const double misfit = std::abs(1 - c.share);
    // Several stalls may each match the difference, as the streams that a case parks first wait as
    // long as its victim does. The victim is issued after them, so the latest stall wins.
    const bool fits = c.kind->type == DelayType::stall && misfit < 1 - kWholeShare;
    const trace::Nanoseconds began =
        c.delay->example.from - arm.traced.run->timeline.events[c.delay->pass].start;
    return std::tuple(c.kind->other_thread, partial, !c.fits_in_sample,
                      partial ? DelayType{} : c.kind->type, fits ? -began : 0, misfit);
  };
  std::stable_sort(candidates.begin(), candidates.end(),
                   [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  return candidates;
}

// What else happened during a wait.
class WaitExplainer {
 public:
  WaitExplainer(const trace::Timeline& timeline, trace::EventIndex pass)
      : timeline_(timeline), events_(events_of_pass(timeline, pass)) {}

  // Sets the wait's culprit and root, and returns a clause about them, or nothing.
  std::string explain(Wait& wait) const {
    const trace::Event& victim = at(wait.victim);
    wait.culprit = longest_beside(wait, [&](const trace::Event& event) {
      return event.on_gpu() && event.process != victim.process;
    });
    if (wait.culprit != kNoEvent) {
      const bool throughout = 2 * overlap(at(wait.culprit), wait) > wait.duration();
      return fmt::format(", while another process {} its {}", throughout ? "ran" : "had a turn for",
                         noun(wait.culprit));
    }
    if (is_faulting(wait)) return ", while the driver served its page faults on managed memory";
    std::string clause;
    const trace::EventIndex call = longest_beside(wait, [&](const trace::Event& event) {
      return victim.kind == trace::Kind::call && event.kind == victim.kind &&
             event.process == victim.process && event.thread != victim.thread &&
             2 * overlap(event, wait) > wait.duration();
    });
    if (call != kNoEvent) clause = fmt::format(", while another thread was in {}", noun(call));

    const trace::EventIndex work = released_by(wait);
    wait.culprit = call != kNoEvent ? call : work;
    if (work == kNoEvent) {
      const bool idle = longest_beside(wait, std::mem_fn(&trace::Event::on_gpu)) == kNoEvent;
      return victim.on_gpu() && idle
                 ? ", while no kernel, copy or memset ran" + host_function_before(victim)
                 : clause;
    }
    const trace::Nanoseconds lag = wait.until - at(work).end;
    clause += lag > 0
                  ? fmt::format(", until {} after {} had ended", time_text(lag), in_stream(work))
                  : fmt::format(", until {} was ending", in_stream(work));
    if (call != kNoEvent) {
      wait.root = work;
    } else if (2 * overlap(at(work), wait) < wait.duration()) {
      wait.root = released_by({wait.from, at(work).start, work});
      if (wait.root != kNoEvent) clause += ", which itself followed " + in_stream(wait.root);
    }
    return clause;
  }

  // "; the downloads of 7 streams shared 4 channels", for the stalls that come of too few
  // channels. Copies in the other direction have channels of their own.
  [[nodiscard]] std::string shared_channels(const diagnose::Stall& stall) const {
    const std::string_view anomaly = stall.anomaly->case_name;
    if (anomaly != "d2h-fifo-stall" && anomaly != "stream-false-dependency") return "";
    const trace::Event& victim = at(stall.victim);
    std::set<std::int64_t> streams, channels;
    for (const trace::EventIndex i : events_) {
      const trace::Event& work = at(i);
      if (work.kind != victim.kind || work.direction != victim.direction ||
          work.process != victim.process || work.device != victim.device ||
          work.copy_channel != victim.copy_channel || work.channel == trace::kUnknown) {
        continue;
      }
      streams.insert(work.stream);
      channels.insert(work.channel);
    }
    if (streams.size() <= channels.size()) return "";
    const char* what = victim.kind == trace::Kind::kernel               ? "kernels"
                       : victim.kind != trace::Kind::copy               ? "memsets"
                       : victim.direction == trace::Direction::download ? "downloads"
                       : victim.direction == trace::Direction::upload   ? "uploads"
                                                                        : "copies";
    return fmt::format("; the {} of {} streams shared {}", what, streams.size(),
                       counted(channels.size(), "channel"));
  }

  // "the kernel spin on stream 13", "the 1 MiB download on stream 17", "cudaFree".
  [[nodiscard]] std::string in_stream(trace::EventIndex index) const {
    if (!at(index).on_gpu()) return noun(index);
    return fmt::format("the {} on stream {}", noun(index), at(index).stream);
  }

 private:
  [[nodiscard]] const trace::Event& at(trace::EventIndex i) const { return timeline_.events[i]; }
  [[nodiscard]] std::string noun(trace::EventIndex i) const {
    return diagnose::noun_for(timeline_, i);
  }

  static trace::Nanoseconds overlap(const trace::Event& event, const Wait& wait) {
    return std::min(event.end, wait.until) - std::max(event.start, wait.from);
  }

  template <class Matches>
  [[nodiscard]] trace::EventIndex longest_beside(const Wait& wait, Matches matches) const {
    trace::EventIndex best = kNoEvent;
    for (const trace::EventIndex i : events_) {
      if (i == wait.victim || overlap(at(i), wait) <= 0 || !matches(at(i))) continue;
      if (best == kNoEvent || overlap(at(i), wait) > overlap(at(best), wait)) best = i;
    }
    return best;
  }

  // Only a kernel that has begun can fault.
  [[nodiscard]] bool is_faulting(const Wait& wait) const {
    const trace::Event& victim = at(wait.victim);
    if (victim.kind != trace::Kind::kernel || wait.from < victim.start) return false;
    trace::Nanoseconds faulting = 0;
    for (const trace::EventIndex i : events_) {
      const trace::Event& event = at(i);
      if (event.kind == trace::Kind::page_fault && event.process == victim.process &&
          event.device == victim.device) {
        faulting += std::max<trace::Nanoseconds>(overlap(event, wait), 0);
      }
    }
    return static_cast<double>(faulting) > kFairShare * static_cast<double>(wait.duration());
  }

  // CUPTI has no record of a host function but its call.
  [[nodiscard]] std::string host_function_before(const trace::Event& work) const {
    std::string previous;
    for (const trace::EventIndex i : events_) {
      if (at(i).kind != trace::Kind::call || at(i).process != work.process) continue;
      if (at(i).correlation == work.correlation) break;
      previous = noun(i);
    }
    return trace::contains(previous, "HostFunc") ? "; it was issued right after " + previous : "";
  }

  // Other work that ended last in the second half of the wait.
  [[nodiscard]] trace::EventIndex released_by(const Wait& wait) const {
    const trace::Event& victim = at(wait.victim);
    if (wait.duration() < 10 * kClockSlack) return kNoEvent;
    trace::EventIndex best = kNoEvent;
    for (const trace::EventIndex i : events_) {
      const trace::Event& work = at(i);
      if (!work.on_gpu() || work.process != victim.process ||
          work.correlation == victim.correlation || work.start >= wait.until ||
          work.end < wait.from + wait.duration() / 2 || work.end > wait.until + kClockSlack) {
        continue;
      }
      if (best == kNoEvent || work.end > at(best).end) best = i;
    }
    return best;
  }

  const trace::Timeline& timeline_;
  std::vector<trace::EventIndex> events_;
};

std::string figures_text(const Candidate& found) {
  std::vector<std::string> asides;
  if (found.kind->averaged) asides.push_back(fmt::format("the mean of {}", found.delay->count));
  if (const Delay* usual = found.in_control) {
    const bool longest = !found.kind->averaged && usual->count > 1;
    asides.push_back((longest ? "at most " : "") + time_text(usual->size) + " in the control");
  }
  return time_text(found.delay->size) + (asides.empty() ? "" : " (" + join(asides, "; ") + ')');
}

std::string on_channel(const trace::Event& work) {
  if (work.channel == trace::kUnknown) return "";
  return fmt::format(" on {} channel {}", work.copy_channel ? "copy" : "compute", work.channel);
}

MainDelay describe(const Candidate& found, const trace::Timeline& timeline) {
  MainDelay main_delay{*found.kind, *found.delay, ""};
  Wait& wait = main_delay.delay.example;
  const WaitExplainer explainer(timeline, found.delay->pass);
  const std::string victim = explainer.in_stream(wait.victim);
  const std::string figures = figures_text(found);
  switch (found.kind->type) {
    case DelayType::stall:
      main_delay.text = diagnose::sentence(timeline, *found.delay->stall) +
                        explainer.shared_channels(*found.delay->stall);
      break;
    case DelayType::late_start:
      main_delay.text =
          fmt::format("{} waited {} to start{}{}", victim, figures,
                      on_channel(timeline.events[wait.victim]), explainer.explain(wait));
      break;
    case DelayType::late_return:
      main_delay.text =
          fmt::format("{} went on for {} after the GPU's work had ended", victim, figures);
      break;
    default:
      main_delay.text = fmt::format("{} took {}{}", victim, figures, explainer.explain(wait));
  }
  return main_delay;
}

bool is_on_host(const DelayClass& kind) {
  return !kind.other_thread &&
         (kind.type == DelayType::call || kind.type == DelayType::late_return);
}

}  // namespace

std::optional<MainDelay> find_main_delay(const AnalysedArm& arm, const AnalysedArm& control) {
  const std::vector<Candidate> ranked = rank_delays(arm, control);
  if (ranked.empty()) return std::nullopt;
  const trace::Timeline& timeline = arm.traced.run->timeline;
  const Candidate& best = ranked.front();
  MainDelay main_delay = describe(best, timeline);

  // One thread's calls cannot overlap, so their shares add up.
  double share = best.share;
  const auto second = std::find_if(ranked.begin(), ranked.end(), [&](const Candidate& other) {
    return is_on_host(*other.kind) && other.kind->operation != best.kind->operation;
  });
  if (share < kWholeShare && is_on_host(*best.kind) && second != ranked.end()) {
    main_delay.text += ", and " + describe(*second, timeline).text;
    share += second->share;
  }
  if (share < kWholeShare) main_delay.text += share_text(share);
  return main_delay;
}

std::optional<std::string> find_repeated_call(const AnalysedArm& arm, const AnalysedArm& control) {
  const auto total = [](const Delay& mean) {
    return mean.size * static_cast<trace::Nanoseconds>(mean.count);
  };
  std::optional<std::string> text;
  double best_share = kFairShare;
  for (const auto& [kind, mean] : arm.delays) {
    if (!kind.averaged || kind.other_thread || kind.type != DelayType::call) continue;
    // Where the sample is the mean of a loop, the total says nothing about it.
    if (!is_within_sample(total(mean), arm)) continue;
    // The control has no mean of a call that it makes only once or twice.
    auto found = control.delays.find(kind);
    if (found == control.delays.end())
      found = control.delays.find({false, kind.type, kind.operation});
    const Delay usual = found != control.delays.end() ? found->second : Delay();
    const double share = static_cast<double>(total(mean) - total(usual)) / 1e3 /
                         (arm.traced.sample - control.traced.sample);
    if (mean.count < 2 * usual.count || share < best_share || share > kMostShare) continue;
    best_share = share;
    text = fmt::format("{} was made {} ({} in the control), and took {} in all", kind.operation,
                       times_text(mean.count), times_text(usual.count), time_text(total(mean)));
    if (share < kMainShare) *text += share_text(share);
  }
  return text;
}

std::size_t count_misordered_passes(const TracedArm& arm) {
  const trace::Timeline& timeline = arm.run->timeline;
  return std::count_if(arm.passes.begin(), arm.passes.end(), [&](trace::EventIndex pass) {
    std::map<std::pair<std::uint32_t, std::int32_t>, std::uint32_t> latest_issued;
    const std::vector<trace::EventIndex> events = events_of_pass(timeline, pass);
    return std::any_of(events.begin(), events.end(), [&](trace::EventIndex i) {
      const trace::Event& work = timeline.events[i];
      return work.on_gpu() && std::exchange(latest_issued[{work.process, work.stream}],
                                            work.correlation) > work.correlation;
    });
  });
}

}  // namespace cuquirks::evidence

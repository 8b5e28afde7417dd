#include "diagnose/evidence/analysis.h"

#include <algorithm>

#include "diagnose/evidence/timeline_window.h"

namespace cuquirks::evidence {
namespace {

// An event takes about 130 bytes, and a fleet's results should stay quick to read.
std::size_t events_wanted(const Experiment& experiment, Role role) {
  return experiment.verdict == Verdict::present && role == Role::provoked ? 32 : 16;
}

bool differs_as_claimed(const Experiment& experiment, double control, double sample) {
  const Threshold& threshold = experiment.threshold;
  if (threshold.counts_violations) return sample > control;
  if (sample - control <= threshold.floor_us) return false;
  // Tracing adds to both arms, which lowers a small effect's ratio but not its difference.
  const bool as_measured = experiment.verdict == Verdict::present && experiment.difference_us &&
                           sample - control > experiment.difference_us->median / 2;
  return as_measured || sample > control * threshold.ratio;
}

class EvidenceOfExperiment {
 public:
  EvidenceOfExperiment(const Experiment& experiment, const std::map<std::string, TracedArm>& traced)
      : experiment_(experiment), traced_(traced) {}

  Analysis gather() {
    const AnalysedArm provoked = analyse(*experiment_.arm(Role::provoked));
    if (!provoked.traced.missing.empty()) return {{.missing = provoked.traced.missing}};
    control_ = analyse(*experiment_.arm(Role::control));
    if (!control_.traced.missing.empty()) return {{.missing = control_.traced.missing}};
    effect_ = main_delay_of(provoked);

    Analysis analysis{{.shows_effect = shows_effect(provoked.traced)},
                      provoked.traced,
                      control_.traced.sample,
                      effect_};
    if (experiment_.threshold.counts_violations) {
      analysis.misordered_passes = count_misordered_passes(provoked.traced);
    } else if (analysis.evidence.shows_effect && !effect_) {
      analysis.repeated_call = find_repeated_call(provoked, control_);
    }
    for (const Arm& arm : experiment_.arms) {
      if (is_worth_tracing(experiment_, arm)) analysis.evidence.arms.push_back(evidence_for(arm));
    }
    return analysis;
  }

 private:
  [[nodiscard]] AnalysedArm analyse(const Arm& arm) const {
    const auto found = traced_.find(experiment_.name + '/' + arm.name);
    if (found == traced_.end()) return {{.missing = "it was not traced"}, {}};
    return {found->second, find_delays(found->second)};
  }

  [[nodiscard]] bool shows_effect(const TracedArm& arm) const {
    return differs_as_claimed(experiment_, control_.traced.sample, arm.sample);
  }

  [[nodiscard]] std::optional<MainDelay> main_delay_of(const AnalysedArm& arm) const {
    if (experiment_.threshold.counts_violations || !shows_effect(arm.traced)) return std::nullopt;
    return find_main_delay(arm, control_);
  }

  [[nodiscard]] ArmEvidence evidence_for(const Arm& arm) const {
    const AnalysedArm analysed = analyse(arm);
    ArmEvidence evidence{arm.name, arm.role, analysed.traced.missing, analysed.traced.sample};
    if (!evidence.missing.empty()) return evidence;
    WindowChoice choice = choose_window(analysed);
    choice.events_wanted = events_wanted(experiment_, arm.role);
    cut_window(analysed.traced.run->timeline, choice, evidence);
    return evidence;
  }

  // The window lies around the arm's own wait, or else around the operation that waits in the
  // provoked arm. A cure may have replaced that operation, and then shows a typical timed region.
  [[nodiscard]] WindowChoice choose_window(const AnalysedArm& arm) const {
    const trace::Nanoseconds reach = effect_ ? 3 * effect_->delay.example.duration() / 2 : 0;
    // A cure's remaining wait is marked only if it is at least a tenth of the provoked arm's.
    const auto own = main_delay_of(arm);
    if (own && (!effect_ || 10 * own->delay.size > effect_->delay.size)) {
      const Wait& wait = own->delay.example;
      return {own->delay.pass, own->delay.timed_region, wait, true,
              std::max(reach, 3 * wait.duration() / 2)};
    }
    for (const auto& [kind, delay] : arm.delays) {
      if (effect_ && is_counterpart(kind, effect_->kind)) {
        const Wait& place = delay.example;
        return {
            delay.pass, delay.timed_region, {place.from, place.until, place.victim}, false, reach};
      }
    }
    const trace::Timeline& timeline = arm.traced.run->timeline;
    const auto of_median_length = [&](std::vector<trace::EventIndex> ranges) {
      std::ranges::sort(ranges, {}, [&](auto i) { return timeline.events[i].duration(); });
      return ranges[ranges.size() / 2];
    };
    const trace::EventIndex pass = of_median_length(arm.traced.passes);
    const std::vector<trace::EventIndex> regions = timed_regions_of(timeline, pass);
    const trace::Event& shown =
        timeline.events[effect_ && !regions.empty() ? of_median_length(regions) : pass];
    return {pass, trace::kNoEvent, {shown.start, shown.end}, false, reach};
  }

  static bool is_counterpart(const DelayClass& kind, const DelayClass& effect) {
    if (effect.type != DelayType::stall) return kind == effect;
    return kind.operation == effect.operation && kind.other_thread == effect.other_thread &&
           kind.type != DelayType::stall;
  }

  const Experiment& experiment_;
  const std::map<std::string, TracedArm>& traced_;
  AnalysedArm control_;
  std::optional<MainDelay> effect_;
};

}  // namespace

Analysis analyse_traces(const Experiment& experiment,
                        const std::map<std::string, TracedArm>& traced) {
  return EvidenceOfExperiment(experiment, traced).gather();
}

}  // namespace cuquirks::evidence

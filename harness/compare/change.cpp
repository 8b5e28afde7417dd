#include "compare/change.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "common/format.h"
#include "results/display_text.h"

namespace cuquirks::compare {
namespace {

struct Observation {
  Change change;
  std::string detail;
  bool Difference::*flag = nullptr;  // that it sets
};
using Observations = std::vector<Observation>;

std::string why_unmeasured(const ComparedExperiment* measured) {
  if (measured == nullptr) return "missing";
  if (measured->decided() || measured->times) return "";
  return name_of(measured->verdict) + (measured->reason.empty() ? "" : ": " + measured->reason);
}

int requested_value(const ComparedExperiment& measured, const std::string& parameter) {
  const auto requested = measured.requested_parameters.find(parameter);
  return requested != measured.requested_parameters.end() ? requested->second
                                                          : measured.parameters.at(parameter);
}

// Only what the user asked for must agree. The value to which a sweep moved the measurement, and
// the length to which the harness raised a blocker, are outcomes of the run.
std::string why_unlike(const ComparedExperiment& before, const ComparedExperiment& after) {
  if (before.case_version != after.case_version) {
    return fmt::format("version {} of the case against version {}", before.case_version,
                       after.case_version);
  }
  if (before.version != after.version) {
    return fmt::format("version {} of the experiment against version {}", before.version,
                       after.version);
  }
  if (before.threshold.counts_violations != after.threshold.counts_violations) {
    return "one counts violations and the other measures time";
  }
  std::vector<std::string> changes;
  for (const auto& [name, value] : before.parameters) {
    const bool swept = name == before.swept_parameter && name == after.swept_parameter;
    if (swept || !after.parameters.contains(name)) continue;
    const int from = requested_value(before, name), to = requested_value(after, name);
    if (from != to && from != kUnknownRequest && to != kUnknownRequest) {
      changes.push_back(fmt::format("{} {} → {}", name, from, to));
    }
  }
  return changes.empty() ? "" : "other parameters: " + join(changes, ", ");
}

std::optional<int> swept_value(const ComparedExperiment& measured, const std::string& parameter) {
  const auto found = measured.parameters.find(parameter);
  return found != measured.parameters.end() ? std::optional(found->second) : std::nullopt;
}

// The value that both measured and that is nearest to where `after` drew its main samples.
std::optional<int> shared_value(const ComparedExperiment& before, const ComparedExperiment& after,
                                int main_value) {
  const auto distance = [&](int value) {
    return std::abs(static_cast<double>(value) - main_value);
  };
  std::optional<int> nearest;
  for (const auto& [value, times] : after.times_by_value) {
    if (!before.times_by_value.contains(value)) continue;
    if (!nearest || distance(value) < distance(*nearest)) nearest = value;
  }
  return nearest;
}

// The experiment as if its blocker kernel had been as long as that of `like`. A time that is at
// least half the blocker's length is taken to have waited for it, and so to scale with it.
ComparedExperiment with_blocker_of(const ComparedExperiment& like, ComparedExperiment measured) {
  const std::string& parameter = measured.blocker_parameter;
  const int length = swept_value(measured, parameter).value_or(0);
  const int wanted = swept_value(like, parameter).value_or(length);
  if (length <= wanted || wanted <= 0 || parameter == measured.swept_parameter || !measured.times) {
    return measured;
  }
  const double factor = static_cast<double>(wanted) / length;
  const auto scale = [](Interval& interval, double by) {
    interval = {interval.median * by, interval.low * by, interval.high * by};
  };
  const auto factor_of = [&](const Interval& us) { return us.median >= length / 2.0 ? factor : 1; };
  const auto scale_times = [&](Times& times) {
    scale(times.ratio, factor_of(times.provoked_us) / factor_of(times.control_us));
    scale(times.control_us, factor_of(times.control_us));
    scale(times.provoked_us, factor_of(times.provoked_us));
    times.blocker_us *= factor;
  };
  scale_times(*measured.times);
  for (auto& [value, times] : measured.times_by_value) scale_times(times);
  for (MeasuredCure& cure : measured.cures) scale(cure.us, factor_of(cure.us));
  return measured;
}

struct Margin {
  double factor = kTimeMargin, us = kTimeMarginUs;

  // A host that slows one arm may slow another as much.
  [[nodiscard]] Margin allowing_for(const Interval& from_us, const Interval& to_us) const {
    const double host = to_us.median > from_us.median ? to_us.median / from_us.median : 1;
    return {std::min(factor * host, std::max(factor, kHostMargin)), us};
  }
};

bool takes_longer(const Interval& us, const Interval& than_us, Margin margin) {
  return us.low > than_us.high * margin.factor && us.low > than_us.high + margin.us;
}

bool is_stronger(const Interval& ratio, const Interval& than, double margin) {
  return ratio.low > than.high * margin;
}

// Two sweeps bisect their way to different values, so they can seldom be compared point by point.
// But an effect only grows from the mild end of a sweep to the harsh one. So `showing` is worse if,
// at a value where it has the effect, it is clearly stronger than `spared` was at that value or at
// a harsher one where it had no effect yet. There is no answer if the sweeps have no such values.
std::optional<bool> sweep_shows_more(const ComparedExperiment& showing,
                                     const ComparedExperiment& spared, double margin) {
  if (!showing.onset) return std::nullopt;
  const auto milder = [&](int a, int b) { return showing.onset->rising ? a < b : a > b; };
  std::optional<bool> shows;
  for (const auto& [value, times] : showing.times_by_value) {
    if (milder(value, showing.onset->value)) continue;
    for (const auto& [spared_value, spared_times] : spared.times_by_value) {
      if (milder(spared_value, value)) continue;
      if (spared.onset && !milder(spared_value, spared.onset->value)) continue;
      if (is_stronger(times.ratio, spared_times.ratio, margin)) return true;
      shows = false;
    }
  }
  return shows;
}

// A released result declares no drift, but its experiment drifts as much as today's does.
double drift_of(const ComparedExperiment& a, const ComparedExperiment& b) {
  return std::max(a.drift, b.drift);
}

// An effect that sits at its threshold falls on either side of it by chance.
bool clearly_shows_more(const ComparedExperiment& showing, const ComparedExperiment& spared) {
  if (showing.verdict != Verdict::present || spared.verdict == Verdict::present) return false;
  if (!showing.times || !spared.times) return spared.verdict == Verdict::absent;
  const double margin =
      std::max(drift_of(showing, spared),
               std::pow(std::max(showing.threshold.ratio, 1.1), kFlipMarginPower));
  const bool stronger = is_stronger(showing.times->ratio, spared.times->ratio, margin);
  const std::string& swept = showing.swept_parameter;
  if (swept_value(showing, swept) == swept_value(spared, swept)) return stronger;
  return sweep_shows_more(showing, spared, margin).value_or(stronger);
}

void observe_verdict(const ComparedExperiment& before, const ComparedExperiment& after,
                     Observations& seen) {
  const auto flag = before.decided() && after.decided() ? &Difference::verdict_flipped : nullptr;
  if (clearly_shows_more(after, before)) {
    seen.push_back({before.decided() ? Change::appeared : Change::worse, "", flag});
  } else if (clearly_shows_more(before, after)) {
    seen.push_back({after.decided() ? Change::vanished : Change::better, "", flag});
  }
}

// Where an effect fades slowly, noise moves its onset a long way. So `early` must clearly show it
// at a value where `late` was spared.
bool sets_in_earlier(const ComparedExperiment& early, const ComparedExperiment& late) {
  if (!early.onset || !late.onset) return false;
  if (early.onset->parameter != late.onset->parameter) return false;
  if (early.onset->rising != late.onset->rising) return false;
  const int lower = (early.onset->rising ? early : late).onset->value;
  const int higher = (early.onset->rising ? late : early).onset->value;
  return higher > lower && higher >= lower * kOnsetMargin &&
         sweep_shows_more(early, late, std::max(kOnsetRatioMargin, drift_of(early, late)))
             .value_or(true);
}

void observe_onset(const ComparedExperiment& before, const ComparedExperiment& after,
                   Observations& seen) {
  const bool earlier = sets_in_earlier(after, before);
  if (!before.onset || !after.onset || (!earlier && !sets_in_earlier(before, after))) return;
  seen.push_back(
      {earlier ? Change::worse : Change::better,
       fmt::format("onset {} → {}", parameter_text(before.onset->parameter, before.onset->value),
                   parameter_text(after.onset->parameter, after.onset->value)),
       &Difference::onset_moved});
}

// The share of the effect that is left at this time.
double share_left(double us, const Times& times) {
  const double effect = times.provoked_us.median - times.control_us.median;
  return effect > 0 ? (us - times.control_us.median) / effect : 1;
}

bool is_useful(const MeasuredCure& cure) {
  return cure.outcome == CureOutcome::works || cure.outcome == CureOutcome::helps;
}

// The grades have sharp borders, so it is the benefit that must have shrunk.
bool lost_its_benefit(const MeasuredCure& from, const Times& from_times, const MeasuredCure& to,
                      const Times& to_times, Margin margin) {
  return is_useful(from) && to.outcome != CureOutcome::works &&
         takes_longer(to.us, from.us,
                      margin.allowing_for(from_times.control_us, to_times.control_us)) &&
         share_left(to.us.low, to_times) >
             std::max(0.0, share_left(from.us.high, from_times)) + kCureMargin;
}

// A cure that only helps is not the one to use while another works. Such cures often leave the
// work to the host, whose speed drifts more than the GPU's.
Margin margin_for_cure(const MeasuredCure& cure, const ComparedExperiment& other, Margin margin) {
  const auto works = [](const MeasuredCure& each) { return each.outcome == CureOutcome::works; };
  if (works(cure) || std::ranges::none_of(other.cures, works)) return margin;
  return {std::max(margin.factor, kOutdoneCureMargin), margin.us};
}

void observe_cures(const ComparedExperiment& before, const ComparedExperiment& after,
                   std::optional<Margin> margin_if_same_value, Observations& seen) {
  if (after.verdict != Verdict::present) return;
  for (const MeasuredCure& was : before.cures) {
    if (!was.unmeasured.empty()) continue;
    const auto now = std::find_if(after.cures.begin(), after.cures.end(),
                                  [&](const MeasuredCure& cure) { return cure.name == was.name; });
    const auto observe = [&](Change change, const std::string& what) {
      seen.push_back({change, fmt::format("cure {} {}", was.name, what)});
    };
    if (now == after.cures.end()) {
      if (is_useful(was)) observe(Change::same, "was not tried");
    } else if (!now->unmeasured.empty()) {
      if (!is_useful(was)) continue;
      observe(now->broke ? Change::worse : Change::same,
              (now->broke ? "now fails: " : "could not be tried: ") + now->unmeasured);
    } else if (const auto& margin = margin_if_same_value) {
      const std::string times =
          fmt::format(", {} → {}", format_us(was.us.median), format_us(now->us.median));
      if (lost_its_benefit(was, *before.times, *now, *after.times,
                           margin_for_cure(was, after, *margin))) {
        observe(Change::worse,
                (was.outcome == CureOutcome::works ? "no longer works" : "helps less") + times);
      } else if (lost_its_benefit(*now, *after.times, was, *before.times,
                                  margin_for_cure(*now, before, *margin))) {
        observe(Change::better,
                (now->outcome == CureOutcome::works ? "now works" : "helps more") + times);
      }
    }
  }
}

bool control_slowed(const Times& from, const Times& to, Margin margin) {
  return takes_longer(to.control_us, from.control_us,
                      margin.allowing_for(from.provoked_us, to.provoked_us));
}

// A stall lasts as long as its blocker, which some cases size anew in each run.
bool provoked_slowed(const Times& from, const Times& to, Margin margin) {
  Interval us = to.provoked_us;
  if (from.blocker_us > 0) us.low -= std::max(0.0, to.blocker_us - from.blocker_us);
  return takes_longer(us, from.provoked_us, margin.allowing_for(from.control_us, to.control_us));
}

void observe_times(const Times& before, const Times& after, const std::string& where, Margin margin,
                   Observations& seen) {
  const auto observe_arm = [&](const char* name, Interval Times::*arm, auto slowed) {
    const bool slower = slowed(before, after, margin);
    if (!slower && !slowed(after, before, margin)) return;
    seen.push_back({slower ? Change::worse : Change::better,
                    fmt::format("{}{} {} → {}", name, where, format_us((before.*arm).median),
                                format_us((after.*arm).median))});
  };
  observe_arm("provoked", &Times::provoked_us, provoked_slowed);
  observe_arm("control", &Times::control_us, control_slowed);
}

// What is too little to be an effect is too little to be a change.
Margin margin_for(const ComparedExperiment& before, const ComparedExperiment& after,
                  double factor) {
  return {std::max({factor, kTimeMargin, drift_of(before, after)}),
          std::max({kTimeMarginUs, before.threshold.floor_us, after.threshold.floor_us})};
}

std::string effect_text(const ComparedExperiment& measured) {
  std::string verdict = name_of(measured.verdict);
  if (!measured.times) return verdict;
  return fmt::format("{} {}×", verdict, format_number(measured.times->ratio.median));
}

ComparedExperiment with_medians_only(ComparedExperiment measured) {
  if (!measured.times) return measured;
  for (const auto figure : {&Times::control_us, &Times::provoked_us, &Times::ratio}) {
    Interval& interval = (*measured.times).*figure;
    interval.low = interval.high = interval.median;
  }
  if (measured.times->ratio.median > measured.threshold.ratio &&
      measured.times->provoked_us.median - measured.times->control_us.median >
          measured.threshold.floor_us) {
    measured.verdict = Verdict::present;
  }
  return measured;
}

struct TimesAtOneValue {
  const Times *before, *after;
  std::optional<int> value;  // of the swept parameter, unless both drew their main samples there
};

std::optional<TimesAtOneValue> times_at_one_value(const ComparedExperiment& before,
                                                  const ComparedExperiment& after) {
  if (!before.times || !after.times) return std::nullopt;
  const std::optional<int> main_value = swept_value(after, after.swept_parameter);
  if (!main_value || main_value == swept_value(before, after.swept_parameter)) {
    return TimesAtOneValue{&*before.times, &*after.times};
  }
  const std::optional<int> value = shared_value(before, after, *main_value);
  if (!value) return std::nullopt;
  return TimesAtOneValue{&before.times_by_value.at(*value), &after.times_by_value.at(*value),
                         value};
}

Observations observe(const ComparedExperiment& before, const ComparedExperiment& after,
                     double factor) {
  Observations seen;
  observe_verdict(before, after, seen);
  if (!before.times || !after.times) return seen;
  const Margin margin = margin_for(before, after, factor);
  const std::optional<TimesAtOneValue> times = times_at_one_value(before, after);
  if (times) {
    observe_times(*times->before, *times->after,
                  times->value ? " at " + parameter_text(after.swept_parameter, *times->value) : "",
                  margin, seen);
  }
  observe_cures(before, after, times && !times->value ? std::optional(margin) : std::nullopt, seen);
  observe_onset(before, after, seen);
  return seen;
}

// A regression that only the declared drift excuses passes, but must not read as no change.
void observe_drift(ComparedExperiment before, ComparedExperiment after, double factor,
                   Observations& seen) {
  const double drift = drift_of(before, after);
  before.drift = after.drift = 1;
  for (const Observation& hidden : observe(before, after, factor)) {
    if (!is_regression(hidden.change) || hidden.detail.empty()) continue;
    seen.push_back({Change::same, fmt::format("{}, within this experiment's drift of {:g}×",
                                              hidden.detail, drift)});
  }
}

// The rules of control_slowed and provoked_slowed, in both directions, as ratios.
ArmChange arm_change(Role role, const Times& from, const Times& to, Margin margin) {
  const bool is_provoked = role == Role::provoked;
  const auto arm = is_provoked ? &Times::provoked_us : &Times::control_us;
  const auto other = is_provoked ? &Times::control_us : &Times::provoked_us;
  const Interval &was = from.*arm, &now = to.*arm;
  const auto over = [](double a_us, double b_us) {
    return std::max(a_us, kClockTickUs) / std::max(b_us, kClockTickUs);
  };
  const bool has_blockers = is_provoked && from.blocker_us > 0 && to.blocker_us > 0;
  const double longer_us = has_blockers ? to.blocker_us - from.blocker_us : 0;
  const double up = margin.allowing_for(from.*other, to.*other).factor;
  const double down = margin.allowing_for(to.*other, from.*other).factor;
  const double most_us =
      std::max(was.median * up, was.median + margin.us) + std::max(longer_us, 0.0);
  const double start_us = was.median + std::min(longer_us, 0.0);
  const double least_us = std::min(start_us / down, start_us - margin.us);
  return {role,
          {was.median,
           now.median,
           {over(now.median, was.median), over(now.low, was.high), over(now.high, was.low)},
           over(least_us, was.median),
           over(most_us, was.median)}};
}

}  // namespace

const char* name_of(Change change) {
  constexpr std::array kNames{"appeared", "worse", "vanished", "better", "same", "not comparable"};
  return kNames.at(static_cast<std::size_t>(change));
}

bool is_regression(Change change) { return change == Change::appeared || change == Change::worse; }

Difference difference(const ComparedExperiment* before, const ComparedExperiment* after,
                      double margin) {
  Difference out{(after != nullptr ? after : before)->name, before, after, Change::not_comparable};
  if (const std::string why = why_unmeasured(after); !why.empty()) {
    out.detail = (why_unmeasured(before).empty() ? "now " : "") + why;
  } else if (const std::string why_before = why_unmeasured(before); !why_before.empty()) {
    out.detail = "was " + why_before;
  } else {
    out.detail = why_unlike(*before, *after);
    // A waiver for the new version must not hide that the verdict changed with it.
    if (!out.detail.empty() && before->verdict != after->verdict) {
      out.detail += fmt::format("; {} → {}", effect_text(*before), effect_text(*after));
    }
  }
  if (!out.detail.empty()) return out;

  const ComparedExperiment from = with_blocker_of(*after, *before),
                           to = with_blocker_of(*before, *after);
  Observations seen = observe(from, to, margin);
  if (seen.empty() && drift_of(from, to) > 1) observe_drift(from, to, margin, seen);
  std::stable_sort(seen.begin(), seen.end(),
                   [](const Observation& a, const Observation& b) { return a.change < b.change; });
  out.change = seen.empty() ? Change::same : seen[0].change;
  std::vector<std::string> details;
  for (const Observation& observation : seen) {
    if (!observation.detail.empty()) details.push_back(observation.detail);
    if (observation.flag != nullptr) out.*observation.flag = true;
  }
  out.detail = join(details, "; ");
  out.is_noteworthy = !details.empty();
  if (!out.detail.empty() || before->verdict == after->verdict) return out;
  if (out.change == Change::same) {
    out.detail = "near the threshold";
  } else if (before->times && after->times) {
    out.detail = fmt::format("effect {}× → {}×", format_number(before->times->ratio.median),
                             format_number(after->times->ratio.median));
  }
  return out;
}

std::vector<Difference> differences(const ComparedResult& before, const ComparedResult& after,
                                    double margin) {
  std::vector<Difference> all;
  for (const std::string& name : experiment_names({&before, &after})) {
    all.push_back(difference(before.find(name), after.find(name), margin));
  }
  return all;
}

std::optional<ArmChange> larger_arm_change(const ComparedExperiment& before,
                                           const ComparedExperiment& after) {
  const ComparedExperiment from = with_blocker_of(after, before),
                           to = with_blocker_of(before, after);
  const std::optional<TimesAtOneValue> times = times_at_one_value(from, to);
  if (!times) return std::nullopt;
  const Margin margin = margin_for(from, to, 1);
  const auto share_of_margin = [](const ArmChange& arm) {
    const double ratio = arm.times.ratio.median;
    return std::log(ratio) / std::log(ratio > 1 ? arm.times.margin_high : arm.times.margin_low);
  };
  const ArmChange provoked = arm_change(Role::provoked, *times->before, *times->after, margin);
  const ArmChange control = arm_change(Role::control, *times->before, *times->after, margin);
  return share_of_margin(control) > share_of_margin(provoked) ? control : provoked;
}

bool may_hide_a_regression(const ComparedExperiment& before, const ComparedExperiment& after,
                           double margin) {
  if (after.decided()) return false;
  const ComparedExperiment by_medians = with_medians_only(after);
  return !after.times || is_regression(difference(&before, &by_medians, margin).change);
}

}  // namespace cuquirks::compare

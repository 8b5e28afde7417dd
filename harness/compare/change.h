// How an experiment differs between two runs. docs/gate.md gives the measurements behind it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/compared_result.h"

namespace cuquirks::compare {

// Two runs of one machine differ by more than either's interval says. So a figure has changed only
// if its two intervals lie this far apart.
inline constexpr double kTimeMargin = 1.5;
inline constexpr double kTimeMarginUs = 2;
// The most that is allowed where the other arm slowed too, which points to the host.
inline constexpr double kHostMargin = 2;
// For a verdict to flip, the ratio must move by its threshold raised to this power.
inline constexpr double kFlipMarginPower = 0.5;
// For an onset to move, its value must change by the first factor, and the ratio at some value by
// the second. An effect that fades in is at its least steady there.
inline constexpr double kOnsetMargin = 1.25;
inline constexpr double kOnsetRatioMargin = 2;

// For a cure to be lost, it must leave this much more of the effect than it did.
inline constexpr double kCureMargin = 0.25;
// The factor for the time of a cure that only helps, where another one works.
inline constexpr double kOutdoneCureMargin = 3;

// The gravest first.
enum class Change { appeared, worse, vanished, better, same, not_comparable };

const char* name_of(Change change);
bool is_regression(Change change);

struct Difference {
  std::string experiment;
  const ComparedExperiment* before = nullptr;  // null if the run does not have the experiment
  const ComparedExperiment* after = nullptr;
  Change change = Change::same;
  std::string detail;          // what changed, or why nothing can be said
  bool is_noteworthy = false;  // the detail deserves a line even where nothing changed
  bool verdict_flipped = false, onset_moved = false;  // clearly, in either direction
};

// One of the two may be null. A `margin` above kTimeMargin takes its place.
Difference difference(const ComparedExperiment* before, const ComparedExperiment* after,
                      double margin = 1);
// For every experiment that either has.
std::vector<Difference> differences(const ComparedResult& before, const ComparedResult& after,
                                    double margin = 1);

// One time in two runs, with the ratios of new to old between which it counts as unchanged.
struct TimeChange {
  double before_us = 0, after_us = 0;
  Interval ratio;
  double margin_low = 1, margin_high = 1;
};

struct ArmChange {
  Role role = Role::provoked;
  TimeChange times;  // the ratio's ends are those of the two 99% intervals, taken crosswise
};

// Of control and provoked arm, the one that went furthest toward its margin or beyond it, at the
// times that `difference` compares. Empty if the two have no times to compare.
std::optional<ArmChange> larger_arm_change(const ComparedExperiment& before,
                                           const ComparedExperiment& after);

// Whether `after` has no verdict and its medians, though not its intervals, would be a regression.
// An experiment whose effect stayed where it was is no worse for sitting on its threshold.
bool may_hide_a_regression(const ComparedExperiment& before, const ComparedExperiment& after,
                           double margin = 1);

}  // namespace cuquirks::compare

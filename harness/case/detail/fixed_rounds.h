// The one loop that samples arms a fixed number of times, in a case that is built alone and in one
// that runs an arm for a profiler. Needs no CUDA.
#pragma once

#include <exception>
#include <numeric>
#include <random>

#include "driving.h"

namespace quirk::fixed_rounds {

// A violation may be rare, so looking for one takes more samples than a time does.
inline int usual_count(const Experiment& experiment) {
  return experiment.threshold.counts_violations ? 200 : 25;
}

// An arm's samples, or the exception that ended them.
struct ArmSamples {
  // Violations are added up, since a median would hide a fault that shows in fewer than half of the
  // samples.
  double summary(const Experiment& experiment) const {
    if (failure) std::rethrow_exception(failure);
    if (!experiment.threshold.counts_violations) return median(samples);
    return std::accumulate(samples.begin(), samples.end(), 0.0);
  }

  const Arm* arm;
  std::vector<double> samples{};
  std::exception_ptr failure{};
};

// Each round is in a random order, as under the harness, so that drift hits all arms alike.
template <class TakeSample>
void run(std::vector<ArmSamples*> arms, int count, TakeSample take_sample) {
  std::mt19937 random(1);
  for (int round = 0; round < count; ++round) {
    std::shuffle(arms.begin(), arms.end(), random);
    for (ArmSamples* each : arms) {
      try {
        if (!each->failure) each->samples.push_back(take_sample(*each->arm));
      } catch (const std::exception&) {
        each->failure = std::current_exception();
      }
    }
  }
}

// A profiler's capture is on for the samples, but not for the warm-up. A fresh process has only one
// sample to give, and no warm-up.
template <class WarmUp, class TakeSample>
void run_in_this_process(const std::vector<ArmSamples*>& arms, int count, void (*set_capture)(bool),
                         WarmUp warm_up, TakeSample take_sample) {
  const auto all_failed = [&] {
    return std::all_of(arms.begin(), arms.end(),
                       [](auto* each) { return each->failure != nullptr; });
  };
  const bool fresh = arms.size() == 1 && arms[0]->arm->process.kind == Process::fresh;
  run(arms, fresh ? 0 : warm_up_samples, warm_up);
  for (ArmSamples* each : arms) each->samples.clear();
  // Whatever made every arm fail would fail the capture too, whose error says less.
  if (all_failed()) return;
  set_capture(true);
  run(arms, fresh ? 1 : count, take_sample);
  if (!all_failed()) set_capture(false);
}

// Measures one arm, and prints the line that summary_from_new_process reads.
template <class WarmUp, class TakeSample>
void print_arm_summary(const Experiment& experiment, const Arm& arm, int count,
                       void (*set_capture)(bool), WarmUp warm_up, TakeSample take_sample) {
  ArmSamples measured{&arm};
  run_in_this_process({&measured}, count, set_capture, warm_up, take_sample);
  std::printf("%.3f is the %s of %s/%s\n", measured.summary(experiment),
              experiment.threshold.counts_violations ? "total" : "median", experiment.name.c_str(),
              arm.name.c_str());
}

}  // namespace quirk::fixed_rounds

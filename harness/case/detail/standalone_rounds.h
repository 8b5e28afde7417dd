// How a case measures its arms without the harness: a fixed number of rounds, and no interval.
#pragma once

#include <cuda_profiler_api.h>

#include <exception>
#include <random>

#include "../gpu.h"
#include "driving.h"

// Cases use the namespace quirk, so these names are kept apart from theirs.
namespace quirk::standalone {

// An arm's samples, or the exception that ended them.
struct ArmSamples {
  template <class TakeSample>
  void add(TakeSample take_sample) {
    try {
      if (!failure) samples.push_back(take_sample());
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
  }

  double summary(const Experiment& experiment) const {
    if (failure) std::rethrow_exception(failure);
    return summarize_samples(experiment, samples);
  }

  const Arm* arm;
  std::vector<double> samples{};
  std::exception_ptr failure{};
};

// Each round is in a random order, as under the harness, so that drift hits all arms alike.
template <class TakeSample>
void run_rounds(std::vector<ArmSamples*> arms, int rounds, TakeSample take_sample) {
  std::mt19937 random(1);
  for (int round = 0; round < rounds; ++round) {
    std::shuffle(arms.begin(), arms.end(), random);
    for (ArmSamples* each : arms) each->add([&] { return take_sample(*each->arm); });
  }
}

// A fresh process has only one sample to give, and that may be void, so a failure gets more tries.
inline double sample_new_process(const Experiment& experiment, const Arm& arm) {
  for (int tries_left = arm.process.kind == Process::fresh ? 2 : 0;; --tries_left) {
    try {
      return summary_from_new_process(experiment.name + '/' + arm.name);
    } catch (const Skipped&) {
      throw;
    } catch (const std::runtime_error&) {
      if (tries_left == 0) throw;
    }
  }
}

// Measures the first `count` arms, of which the first two are the control and the provoked one.
inline std::deque<ArmSamples> measure_arms(const Experiment& experiment, size_t count) {
  const std::vector<Arm>& arms = experiment.arms;
  require(arms.size() >= 2, "an experiment needs a control and a provoked arm");
  // Like processes differ in speed. So if the comparison crosses processes, every arm gets several.
  const bool all_apart = needs_other_process(arms[0]) || needs_other_process(arms[1]);
  std::deque<ArmSamples> all;
  std::vector<ArmSamples*> here, apart;
  for (size_t i = 0; i < count; ++i) {
    all.push_back({&arms[i]});
    (all_apart || needs_other_process(arms[i]) ? apart : here).push_back(&all.back());
  }

  const int processes = arms[1].process.kind == Process::fresh   ? 7
                        : experiment.threshold.counts_violations ? 1
                                                                 : 3;
  run_rounds(apart, processes, [&](const Arm& arm) { return sample_new_process(experiment, arm); });
  if (here.empty()) return all;

  const auto sample_here = [](const Arm& arm) { return draw(arm, finish); };
  run_rounds(here, warm_up_samples, sample_here);
  for (ArmSamples* each : here) each->samples.clear();
  cudaProfilerStart();  // unchecked, since whatever makes it fail has made the arms fail too
  run_rounds(here, samples_per_process(experiment), sample_here);
  cudaProfilerStop();
  return all;
}

// "EXPERIMENT/ARM", which the case must have. Returns the exit status.
inline int print_one_arm(const Case& anomaly, const std::string& path) {
  const Experiment& experiment = *find_experiment(anomaly, path);
  const Arm& arm = *find_arm(anomaly, path);
  enter_environment(arm.process);
  print_arm_summary(
      experiment, arm, samples_per_process(experiment), finish,
      [](bool on) { CHECK(on ? cudaProfilerStart() : cudaProfilerStop()); },
      [&] { return draw(arm, finish); });
  return 0;
}

// Applies each NAME=VALUE, and returns the last other argument, which says what to run.
inline std::string apply_arguments(const std::vector<std::string>& arguments) {
  std::string selected;
  for (const std::string& argument : arguments) {
    if (argument.find('=') == std::string::npos) {
      selected = argument;
    } else {
      apply_setting(argument);
    }
  }
  return selected;
}

}  // namespace quirk::standalone

// What a comparison needs of a result. It holds only the costs' few samples, so a fleet's results
// fit in memory.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "results/result.h"
#include "results/verdict.h"

namespace cuquirks::compare {

// In one result, where a look-up is linear. It may hold as many costs.
inline constexpr std::size_t kMaxExperiments = 2000;

// Medians with their 99% intervals.
struct Times {
  Interval control_us, provoked_us, ratio;
  double blocker_us = 0;  // the kernel that the provoked arm waited for, if its length is known
};

struct MeasuredCure {
  std::string name;
  CureOutcome outcome = CureOutcome::undecided;
  Interval us;
  std::string unmeasured;  // why it has no times; empty if it has
  bool broke = false;      // it was tried and failed, as opposed to lacking something here
};

struct ComparedExperiment {
  std::string name;  // CASE/EXPERIMENT
  int case_version = 1, version = 1;
  Verdict verdict = Verdict::error;
  std::string reason;  // only where it is undecided
  Threshold threshold;
  std::map<std::string, int> parameters;
  std::string blocker_parameter;
  std::map<std::string, int> requested_parameters;  // where the harness chose another value
  double drift = 1;
  bool on_request = false;
  std::optional<Times> times;
  std::size_t rounds = 0, misordered_rounds = 0;
  std::vector<MeasuredCure> cures;  // of a timed effect that is present

  std::string swept_parameter;
  std::optional<Onset> onset;
  std::map<int, Times> times_by_value;  // of the swept parameter

  [[nodiscard]] bool decided() const {
    return verdict == Verdict::present || verdict == Verdict::absent;
  }
};

struct ComparedCost {
  std::string name;  // CASE/COST
  std::string call;
  int version = 1;
  bool host_memory_bound = false;
  std::vector<double> samples;
  std::string unmeasured;  // why it has no samples; empty if it has
  // Of each run that the samples came from. Only a baseline has several.
  std::vector<double> run_medians;
  std::vector<std::vector<double>> older_runs;  // their samples, until a baseline pools them
  std::string call_in_words;
};

// The facts about a machine that can change a measurement, by their key in a result's context.
// Each environment variable is one, under its own name.
using MachineFacts = std::map<std::string, std::string>;

struct ComparedResult {
  std::string name;  // unique among the results that were read together
  std::string file, label, date;
  std::string host, pci_bus_id, device_index;  // where its GPU is; empty if not recorded
  std::string pair_id;                         // shared by the two results of a --versus run
  bool complete = true;
  std::size_t runs = 1;  // that were joined into it and measured the same things
  MachineFacts facts;
  std::vector<std::string> warnings;
  std::vector<ComparedExperiment> experiments;
  std::vector<ComparedCost> costs;

  // Null if the result does not have it.
  [[nodiscard]] const ComparedExperiment* find(const std::string& experiment) const;
  [[nodiscard]] const ComparedCost* find_cost(const std::string& cost) const;
};

// What the samples say. A verdict that the run withheld, because something disturbed them, stays
// withheld and gets no ratio.
Judgement judge_again(const Experiment& experiment);

// Verdicts and statistics are derived again from the samples. Throws InputError past the limit.
ComparedResult to_compared(const Result& result);

// Every experiment or cost that any of the results has, in the order of first appearance.
std::vector<std::string> experiment_names(const std::vector<const ComparedResult*>& results);
std::vector<std::string> cost_names(const std::vector<const ComparedResult*>& results);

}  // namespace cuquirks::compare

// Which experiment or cost of a result a bundle is about.
#pragma once

#include <map>
#include <string>

#include "report/result/ranking.h"

namespace cuquirks::bundle {

// Refers into a result, which must outlive it.
struct SelectedExperiment {
  const Result& result;
  const Case& anomaly;
  const Experiment& experiment;

  [[nodiscard]] std::string path() const { return anomaly.name + '/' + experiment.name; }
  [[nodiscard]] const Arm& control() const { return *experiment.arm(Role::control); }
  [[nodiscard]] const Arm& provoked() const { return *experiment.arm(Role::provoked); }
};

// CASE/EXPERIMENT, or for CASE alone its worst experiment. Throws InputError.
SelectedExperiment select_experiment(const Result& result, const std::string& selection);

// Whether it names a cost, or a case that has costs and no experiments.
bool selects_cost(const Result& result, const std::string& selection);
// CASE/COST, or for CASE alone the cost that grew most since the baseline. Throws InputError.
const Cost& select_cost(const Result& result, const std::string& selection, const Result& baseline);

// Whether it can stand as it is in a file name, a string literal and a command line.
bool is_plain_word(const std::string& word);

using Variables = std::map<std::string, std::string>;
// Those that the run had, with an arm's own on top.
Variables environment_of(const Result& result, Variables own = {});
// "NAME=VALUE" for each that needs no quoting. The values that CUDA understands never do.
std::vector<std::string> plain_assignments(const Variables& variables);

}  // namespace cuquirks::bundle

// REPORT.md for an experiment: the text of a bug report, ready to paste.
#pragma once

#include <optional>
#include <string>

#include "bundle/bundle.h"
#include "bundle/minimal_program.h"
#include "bundle/repro.h"
#include "report/result/placeholders.h"

namespace cuquirks::bundle {

struct ExperimentReport {
  const SelectedExperiment& selected;
  const std::optional<SelectedExperiment>& baseline;
  const Repro& repro;
  const std::optional<MinimalProgram>& minimal;
  const Files& attachments;
  bool source_changed;  // since the measurement
};

std::string report_markdown(const ExperimentReport& report);

// The parameters that the title and the minimal program use. They are those of the measured run,
// but at a sweep's onset where the effect is already there in strength, which is the smaller case.
ParameterValues headline_parameters(const SelectedExperiment& selected);

}  // namespace cuquirks::bundle

#include "bundle/experiment_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "bundle/report_sections.h"
#include "common/format.h"
#include "compare/comparison.h"
#include "report/comparison/row_text.h"
#include "report/result/display_text.h"

namespace cuquirks::bundle {
namespace {

constexpr const char* kExitCodes =
    "It exits with 1 if the effect reproduces, 0 if not and 125 on an error, as git bisect "
    "expects.";

// Null where the headline uses the run's own parameters.
const SweepPoint* onset_point(const SelectedExperiment& selected) {
  const Experiment& experiment = selected.experiment;
  if (!experiment.onset || !experiment.onset->rising || !experiment.ratio) return nullptr;
  const std::vector<SweepPoint>& sweep = selected.provoked().sweep;
  const auto point = std::ranges::find(sweep, experiment.onset->value, &SweepPoint::value);
  if (point == sweep.end() || point->control.empty() || point->samples.empty()) return nullptr;
  return point->ratio.median - 1 >= 0.75 * (experiment.ratio->median - 1) ? &*point : nullptr;
}

std::string filled_in(const SelectedExperiment& selected, const std::string& text) {
  return fill_in_text(text, headline_parameters(selected));
}

// "a 32 B cudaMemcpy takes 270 µs instead of 6 µs while another process copies".
std::string effect_clause(const SelectedExperiment& selected) {
  const Experiment& experiment = selected.experiment;
  const SweepPoint* point = onset_point(selected);
  const std::vector<double>& control =
      point != nullptr ? point->control : selected.control().samples;
  const std::vector<double>& slow = point != nullptr ? point->samples : selected.provoked().samples;
  const std::string figures =
      experiment.threshold.counts_violations
          ? fmt::format("goes wrong in {} of {} runs",
                        std::ranges::count_if(slow, [](double n) { return n > 0; }), slow.size())
          : fmt::format("takes {} instead of {}", format_us(median(slow)),
                        format_us(median(control)));
  if (experiment.timed.empty()) return experiment.claim + ": it " + figures;
  return filled_in(selected, experiment.timed + ' ' + figures + ' ' + experiment.trigger);
}

std::string opening(const ExperimentReport& report) {
  const SelectedExperiment& selected = report.selected;
  const Experiment& experiment = selected.experiment;
  std::string text;
  if (experiment.verdict == Verdict::present && !medians_text(experiment).empty()) {
    const std::string effect = effect_clause(selected);
    std::string title = effect;
    // The name of a call keeps its spelling.
    if (!title.starts_with("cu")) title[0] = static_cast<char>(std::toupper(title[0] & 0xff));
    const std::string machine = gpu_and_driver(selected.result);
    text = "# " + paragraph(title) +
           paragraph(experiment.timed.empty() ? fmt::format("{} on {}.", effect, machine)
                                              : fmt::format("On {}, {}.", machine, effect));
  } else {
    text = "# " + paragraph(experiment.claim) + "**The measured run did not show this.** " +
           paragraph(fmt::format("On {}, its verdict was {}: {}.", gpu_and_driver(selected.result),
                                 name_of(experiment.verdict), experiment.reason));
  }
  if (is_documented_trap(experiment)) text += "**This is a documented trap, not a bug.**\n\n";
  if (report.source_changed) {
    text +=
        "**The source may have changed since the measured run,** so the programs may give other "
        "figures.\n\n";
  }
  return text;
}

std::string expected_section(const SelectedExperiment& selected) {
  const Experiment& experiment = selected.experiment;
  std::string text = paragraph(filled_in(selected, experiment.expected));
  if (text.empty()) {
    text = paragraph(
        fmt::format("{} whether \"{}\" or \"{}\", since nothing else differs between the two.",
                    experiment.threshold.counts_violations ? "The order should hold"
                                                           : "It should take about as long",
                    selected.control().description, selected.provoked().description));
  }
  // A case's own reason already says where the documentation is silent.
  const bool is_silent =
      experiment.documented == Documented::never && experiment.documented_in_part.empty();
  if (!is_silent || experiment.expected.empty()) {
    text += paragraph(filled_in(selected, documentation_text(experiment)));
  }
  if (experiment.verdict == Verdict::present && !is_documented_trap(experiment)) {
    text += "Please fix this or, if it is intended, document it.\n\n";
  }
  return "## Expected\n\n" + text;
}

std::string how_often(const SelectedExperiment& selected) {
  const Threshold& threshold = selected.experiment.threshold;
  const double ratio = threshold.ratio * selected.experiment.process_spread;
  const std::vector<double>& control = selected.control().samples;
  const std::vector<double>& provoked = selected.provoked().samples;
  const std::size_t rounds = std::min(control.size(), provoked.size());
  std::size_t shown = 0;
  for (std::size_t i = 0; i < rounds; ++i) {
    const double limit = std::max(ratio * control[i], control[i] + threshold.floor_us);
    shown += provoked[i] > (threshold.counts_violations ? 0 : limit) ? 1 : 0;
  }
  if (threshold.counts_violations)
    return fmt::format("The data or the order was wrong in {} of {} rounds.", shown, rounds);
  return fmt::format("We allow at most {:.3g}×, and it was over that in {} of {} rounds.", ratio,
                     shown, rounds);
}

std::string onset_sentences(const Onset& onset, const Experiment& experiment) {
  const auto as_text = [&](int value) { return parameter_text(onset.parameter, value); };
  const auto time_at = [&](int value) -> std::string {
    const std::vector<SweepPoint>& sweep = experiment.arm(Role::provoked)->sweep;
    const auto point = std::ranges::find(sweep, value, &SweepPoint::value);
    if (point == sweep.end() || point->samples.empty()) return "";
    const std::string usual =
        point->control.empty() ? "" : ", and the control " + format_us(median(point->control));
    return fmt::format(" (at {} it takes {}{})", as_text(value), format_us(median(point->samples)),
                       usual);
  };
  const std::string& meaning = experiment.swept_meaning;
  std::string text = fmt::format("The effect appears when {}{} is {} or {}{}.", onset.parameter,
                                 meaning.empty() ? "" : " (" + meaning + ')', as_text(onset.value),
                                 onset.rising ? "more" : "less", time_at(onset.value));
  if (onset.spared) {
    text += fmt::format(" It is absent at {}, the nearest value that was measured{}.",
                        as_text(*onset.spared), time_at(*onset.spared));
  }
  if (const auto used = experiment.parameters.find(onset.parameter);
      used != experiment.parameters.end()) {
    text += fmt::format(" The figures below, and repro.cu, use {}.", as_text(used->second));
  }
  return text;
}

std::string observed_section(const SelectedExperiment& selected) {
  const Experiment& experiment = selected.experiment;
  std::string text = "## Observed\n\n";
  if (medians_text(experiment).empty()) {
    return text + paragraph("Nothing was measured: " + experiment.reason + '.');
  }
  if (experiment.onset) text += paragraph(onset_sentences(*experiment.onset, experiment));
  if (!experiment.threshold.counts_violations) {
    Grid grid{{"Variant", "What differs", "Median", "p99", "Maximum"}, {}};
    for (const Arm* arm : {&selected.control(), &selected.provoked()}) {
      const Summary us = summarize(arm->samples);
      grid.rows.push_back({name_of(arm->role), arm->description, format_us(us.median),
                           format_us(us.p99), format_us(us.max)});
    }
    text += table(grid);
  }
  std::string statistics;
  if (const std::optional<Interval>& ratio = experiment.ratio) {
    statistics = fmt::format(
        "Each round runs both variants, in random order. The median of the rounds' ratios is {}× "
        "as long (99% interval: {} to {}). ",
        format_number(ratio->median), format_number(ratio->low), format_number(ratio->high));
  }
  text += paragraph(statistics + how_often(selected));
  for (const std::string& warning : experiment.warnings)
    text += paragraph("Caveat: " + warning + '.');
  return text;
}

std::string cause_section(const SelectedExperiment& selected) {
  const Experiment& experiment = selected.experiment;
  if (experiment.verdict != Verdict::present) return "";
  std::string text = paragraph(
      filled_in(selected, experiment.cause.empty() ? selected.anomaly.cause : experiment.cause));
  if (const Json& evidence = experiment.evidence;
      evidence.contains("sentence") && evidence["sentence"].is_string()) {
    text += paragraph("From a separate run, traced with CUPTI: " +
                      evidence["sentence"].get<std::string>());
  }
  return text.empty() ? "" : "## Likely cause\n\n" + text;
}

std::string workarounds_section(const SelectedExperiment& selected) {
  if (selected.experiment.verdict != Verdict::present) return "";
  Grid grid{{"Change", "Outcome", "Median", "Try it"}, {}};
  for (const Arm& arm : selected.experiment.arms) {
    if (arm.role != Role::cure) continue;
    const std::string variables = arm.environment == selected.provoked().environment
                                      ? ""
                                      : join(plain_assignments(arm.environment), ", ");
    const bool is_timed = !arm.samples.empty() && !selected.experiment.threshold.counts_violations;
    grid.rows.push_back({arm.description + (variables.empty() ? "" : " (" + variables + ')'),
                         cure_text(arm), is_timed ? format_us(median(arm.samples)) : "",
                         "./repro " + arm.name});
  }
  if (grid.rows.empty()) return "## Workarounds\n\nNone is known.\n\n";
  return "## Workarounds\n\n" + table(grid) +
         "A change works if what remains is within the allowed ratio, or at most a tenth of the "
         "effect. It is undecided if its samples were too noisy to tell.\n\n";
}

std::string baseline_section(const SelectedExperiment& selected,
                             const SelectedExperiment& baseline) {
  const auto before = compare::to_compared(baseline.result),
             after = compare::to_compared(selected.result);
  const compare::Row row =
      with_cures_folded(compare_results(before, after, {.selection = {selected.path()}})).at(0);
  std::string finding =
      row.change() == compare::Change::not_comparable ? "The baseline is not comparable."
      : row.status() == compare::Status::disturbed
          ? "The host was slower than for the baseline, which can explain the change."
          : "This is no regression against the baseline.";
  if (row.status() == compare::Status::failed && is_regression(row.change()))
    finding = regression_finding(baseline.result, selected.result);
  if (const std::string detail = report::detail_text(row); !detail.empty())
    finding += " In detail: " + detail + '.';
  const auto outcome = [](const Experiment& experiment) {
    return fmt::format("{} {}", name_of(experiment.verdict), medians_text(experiment));
  };
  return drivers_section(finding, baseline.result, outcome(baseline.experiment), selected.result,
                         outcome(selected.experiment));
}

std::string repro_steps(const ExperimentReport& report) {
  std::string text =
      "The attached `repro.cu` needs only the CUDA toolkit, and sets its own parameters and "
      "variables. For another GPU, use `-arch=native`.\n\n" +
      (report.minimal ? code_block("sh", report.repro.build_line + "\n./repro")
                      : build_steps("repro", {.build_line = report.repro.build_line})) +
      (report.minimal ? "" : paragraph(kExitCodes));
  if (report.selected.anomaly.attaches_cupti || report.selected.experiment.attaches_cupti) {
    return text +
           "It traces itself with CUPTI, which serves one profiler at a time, so it cannot "
           "run under Nsight Systems.\n\n";
  }
  return text +
         R"(`./repro VARIANT` runs one variant between `cudaProfilerStart` and `cudaProfilerStop`, so that Nsight Systems records nothing else:

```sh
nsys profile --capture-range=cudaProfilerApi -o control ./repro control
nsys profile --capture-range=cudaProfilerApi -o provoked ./repro provoked
nsys stats --report cuda_api_sum,cuda_gpu_trace provoked.nsys-rep
```

)";
}

}  // namespace

std::string report_markdown(const ExperimentReport& report) {
  const SelectedExperiment& selected = report.selected;
  std::string steps = "## Steps to reproduce\n\n";
  if (selected.provoked().process == ProcessKind::mps || selected.result.fact("mps") == "true") {
    steps += "It was measured under MPS, so run `nvidia-cuda-mps-control -d` first.\n\n";
  }
  steps +=
      report.minimal ? minimal_program_section(*report.minimal, kExitCodes) : repro_steps(report);
  return opening(report) + expected_section(selected) + observed_section(selected) +
         cause_section(selected) + steps + workarounds_section(selected) +
         (report.baseline ? baseline_section(selected, *report.baseline) : "") +
         system_section(selected.result,
                        environment_of(selected.result, selected.provoked().environment)) +
         (report.minimal ? "## The whole experiment\n\n" + repro_steps(report) : "") +
         attachments_section(report.attachments);
}

ParameterValues headline_parameters(const SelectedExperiment& selected) {
  ParameterValues values = selected.experiment.parameters;
  if (const SweepPoint* point = onset_point(selected)) {
    values[selected.experiment.onset->parameter] = point->value;
  }
  return values;
}

}  // namespace cuquirks::bundle

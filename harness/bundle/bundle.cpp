#include "bundle/bundle.h"

#include <fmt/format.h>

#include <algorithm>

#include "bundle/experiment_report.h"
#include "bundle/regression_report.h"
#include "bundle/timeline_png.h"
#include "common/errors.h"
#include "common/text_file.h"
#include "os/layout.h"
#include "report/evidence/explanation.h"
#include "report/result/display_text.h"
#include "results/result_file.h"

namespace cuquirks::bundle {
namespace {

// A part that cannot be made leaves a note, and the bundle is written without it.
template <class Make>
void add_optional(const char* part, Bundle& bundle, Make make) {
  try {
    make();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& error) {
    bundle.notes.push_back(fmt::format("{} is left out: {}", part, error.what()));
  }
}

template <class Select>
decltype(auto) from_baseline(Select select) try {
  return select();
} catch (const InputError& error) {
  throw InputError(std::string("--baseline: ") + error.what());
}

// A result may come from anyone, so the program runs only with what the installed case declares.
void add_minimal_program(MinimalProgram& program, bool is_as_installed,
                         const std::filesystem::path& built,
                         const std::vector<const Result*>& results, Bundle& bundle) {
  bundle.files["minimal.cu"] = program.text;
  add_optional("the output of minimal.cu", bundle, [&] {
    if (!is_as_installed) throw std::runtime_error("the installed case does not match the result");
    program.output = run_minimal_program(program, built, results);
    program.output->text = Redactor(results).text(program.output->text);
  });
}

std::optional<MinimalProgram> copy_minimal_program(const SelectedExperiment& selected,
                                                   const InstalledCase& installed,
                                                   const Redactor& redactor, Bundle& bundle) {
  const std::string& name = selected.experiment.minimal_program;
  const std::vector<std::string> arguments =
      minimal_arguments(selected.experiment, headline_parameters(selected));
  if (name.empty()) return std::nullopt;
  const std::filesystem::path file = installed.source.parent_path() / path_from_utf8(name);
  if (!is_plain_word(name) || file.extension() != ".cu" ||
      !std::filesystem::is_regular_file(file) || !std::ranges::all_of(arguments, is_plain_word)) {
    bundle.notes.push_back("minimal.cu is left out: the case's folder has no " + name +
                           ", or its arguments are not plain words");
    return std::nullopt;
  }
  std::string text = installed.is_built_in ? read_source(file) : redactor.code(read_source(file));
  if (const auto at = text.find(name); at != std::string::npos)
    text.replace(at, name.size(), "minimal.cu");
  MinimalProgram program{text, nvcc_line("minimal", "", text), arguments,
                         environment_of(selected.result, selected.provoked().environment)};

  const Experiment* declared = installed.experiment(selected.experiment.name);
  const Arm* provoked = declared != nullptr ? declared->arm(Role::provoked) : nullptr;
  const bool is_as_installed = provoked != nullptr && declared->minimal_program == name &&
                               provoked->environment == selected.provoked().environment;
  const auto built = os::libexec_folder() / "minimal" / selected.anomaly.name /
                     os::program_file_name(to_utf8(file.stem()));
  add_minimal_program(program, is_as_installed, installed.is_built_in ? built : "",
                      {&selected.result}, bundle);
  if (program.output && program.output->status == 0 &&
      selected.experiment.verdict == Verdict::present) {
    bundle.notes.emplace_back("warning: minimal.cu did not reproduce the effect just now");
  }
  return program;
}

void warn_unless_reportable(const Experiment& experiment, Bundle& bundle) {
  if (experiment.verdict != Verdict::present) {
    bundle.notes.push_back(fmt::format("warning: the verdict is {}, not present: {}",
                                       name_of(experiment.verdict), experiment.reason));
  }
  if (is_documented_trap(experiment)) {
    bundle.notes.push_back("warning: this is a trap worth knowing, but no bug to report. " +
                           documentation_text(experiment));
  }
}

Bundle bundle_experiment(const std::string& selection, Result result,
                         const std::optional<Result>& baseline, const Redactor& redactor) {
  const std::string case_name = select_experiment(result, selection).anomaly.name;
  const InstalledCase installed = find_installed_case(case_name);
  borrow_report_texts(installed, *std::ranges::find(result.cases, case_name, &Case::name));
  const SelectedExperiment chosen = select_experiment(result, selection);
  const std::string path = chosen.path();
  Bundle bundle{case_name + '-' + chosen.experiment.name};
  if (selection != path && chosen.anomaly.experiments.size() > 1) {
    bundle.notes.push_back("chose " + path +
                           " as the most worth reporting. Name another as CASE/EXPERIMENT");
  }
  warn_unless_reportable(chosen.experiment, bundle);

  const Result shared = shareable_result(result, chosen.anomaly, chosen.experiment, redactor);
  const SelectedExperiment selected = select_experiment(shared, path);
  bundle.files["result.json"] = result_text(shared);
  Result shared_baseline;
  std::optional<SelectedExperiment> before;
  if (baseline) {
    const SelectedExperiment old =
        from_baseline([&] { return select_experiment(*baseline, path); });
    shared_baseline = shareable_result(*baseline, old.anomaly, old.experiment, redactor);
    before.emplace(select_experiment(shared_baseline, path));
    bundle.files["baseline.json"] = result_text(shared_baseline);
  }

  const Repro repro = make_repro(selected, installed, redactor);
  bundle.files["repro.cu"] = repro.text;
  const bool changed = source_has_changed(installed, selected.anomaly, repro.own_files);
  if (changed) {
    bundle.notes.push_back("warning: " + case_name +
                           ".cu or its headers may have changed since that run, "
                           "so repro.cu may not be what was measured");
  }
  const auto minimal = copy_minimal_program(selected, installed, redactor, bundle);
  add_optional("timeline.json", bundle, [&] {
    bundle.files["timeline.json"] =
        evidence_as_chrome_trace(selected.anomaly, selected.experiment.name);
    add_optional("timeline.png", bundle, [&] {
      bundle.files["timeline.png"] =
          timeline_png(case_name, selected.experiment.name, bundle.files["result.json"]);
    });
  });
  bundle.files["REPORT.md"] =
      report_markdown({selected, before, repro, minimal, bundle.files, changed});
  return bundle;
}

Bundle bundle_cost(const std::string& selection, const Result& result, const Result& baseline,
                   const Redactor& redactor) {
  Cost cost = select_cost(result, selection, baseline);
  if (baseline.costs.empty())
    throw InputError("the baseline has no costs. Take it again, and include api-costs");
  const std::string path = cost.path();
  Bundle bundle{cost.case_name + '-' + cost.name};
  if (selection != path)
    bundle.notes.push_back("chose " + path + ", which grew most. Name another as CASE/COST");
  const std::vector<Cost> installed = find_installed_case(cost.case_name).program.costs;
  const auto declared = std::ranges::find(installed, cost.name, &Cost::name);
  const bool is_installed = declared != installed.end() && declared->version == cost.version;
  if (is_installed && cost.code.empty()) {
    cost.code = declared->code;
    cost.declarations = declared->declarations;
    cost.at_start = declared->at_start;
  }
  if (cost.code.empty())
    throw InputError("neither the result nor an installed case has the code of " + path);

  const Result after = shareable_result(result, cost, redactor);
  const Result before = shareable_result(
      baseline, from_baseline([&] { return select_cost(baseline, path, baseline); }), redactor);
  bundle.files = {{"result.json", result_text(after)}, {"baseline.json", result_text(before)}};
  const Regression regression{before, after, compare_cost(baseline, result, path)};
  if (!regression.found.is_clear)
    bundle.notes.push_back("warning: " + path + " is not clearly slower than in the baseline");
  MinimalProgram program = regression_program(regression);
  add_minimal_program(
      program,
      is_installed && declared->code == cost.code && declared->declarations == cost.declarations,
      "", {&after, &before}, bundle);
  bundle.files["REPORT.md"] = report_markdown(regression, program, bundle.files);
  return bundle;
}

}  // namespace

Bundle make_bundle(const std::string& selection, const Result& result,
                   const std::optional<Result>& baseline) {
  const Redactor redactor({&result, baseline ? &*baseline : &result});
  if (!selects_cost(result, selection))
    return bundle_experiment(selection, result, baseline, redactor);
  if (!baseline) {
    select_cost(result, selection, result);  // A mistyped name is the first thing to mend.
    throw InputError("a cost is a bug only if it grew, so " + selection + " needs --baseline");
  }
  return bundle_cost(selection, result, *baseline, redactor);
}

}  // namespace cuquirks::bundle

// ctest runs each case as a test of its own, and ends with this.
#include "results/merge.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/result_report.h"
#include "common/text_file.h"
#include "results/result_file.h"
#include "run/ctest.h"
#include "run/out_path.h"
#include "run/result_output.h"
#include "run/run_gate.h"

namespace cuquirks::cli {
namespace {

struct MergeOptions {
  std::string folder, out;
  bool under_ctest = false;
  run::GateSettings gate;
};

// One for each GPU. The folder is missing if no test measured anything.
std::vector<Result> merged_results(const std::filesystem::path& folder) {
  std::map<std::pair<std::size_t, std::string>, std::vector<Result>> by_gpu;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (entry.path().extension() != ".json") continue;
    Result part = read_result(entry.path());
    const std::string index = part.fact("device_index");
    by_gpu[{index.size(), index}].push_back(std::move(part));
  }
  std::vector<Result> merged;
  merged.reserve(by_gpu.size());
  for (auto& [index, parts] : by_gpu) merged.push_back(merge_results(std::move(parts)));
  return merged;
}

ExitCode merge_folder(const MergeOptions& options) {
  const std::filesystem::path folder =
      options.under_ctest ? run::ctest_folder() : path_from_utf8(options.folder);
  const std::vector<Result> merged = merged_results(folder);
  if (merged.empty() && options.under_ctest) return ExitCode::done;
  if (merged.empty()) throw InputError(options.folder + ": holds no result");
  run::RunGate gate(options.gate, false);
  std::vector<run::ResultOutput> files;
  for (const Result& result : merged) {
    const auto file = run::choose_result_path(
        path_from_utf8(options.out), result.fact("gpu_name"),
        merged.size() > 1 ? std::optional(result.context.value("device_index", 0)) : std::nullopt);
    gate.keep_report_apart_from(file);
    files.emplace_back(file, gate.baseline_paths());
  }

  const reference::References references = installed_references();
  std::vector<reference::Answer> answers;
  std::vector<std::string> names;  // ctest may have run only some of the cases
  bool is_whole = true;
  for (std::size_t i = 0; i < merged.size(); ++i) {
    files[i].save(merged[i]);
    const ResultReport report(merged[i], references);
    answers.push_back(report.answer());
    fmt::print("\n");
    report.print_table();
    const std::filesystem::path file = files[i].finish(merged[i], has_errors(merged[i]));
    if (!gate.is_active()) report.print_ending(file);
    for (const Case& measured : merged[i].cases) names.push_back(measured.name);
    is_whole = is_whole && !has_errors(merged[i]) && merged[i].fact("complete") != "false";
  }
  if (options.under_ctest) std::filesystem::remove_all(folder);

  const ExitCode gated = gate.check(
      merged, names,
      options.under_ctest ? compare::Expected::every_gpu : compare::Expected::only_those_measured);
  if (gated == ExitCode::done && is_whole) {
    for (const run::ResultOutput& file : files) file.admit_to_baseline(gate.why_no_baseline());
  }
  if (gate.is_active() && std::ranges::any_of(merged, has_experiments))
    print_brief_answers(answers);
  return gated;
}

Action define_merge(CLI::App& app) {
  const auto options = std::make_shared<MergeOptions>();
  auto* parts = app.add_option_group("parts");
  parts->add_option("FOLDER", options->folder, "The results of single cases");
  parts->add_flag("--ctest", options->under_ctest, "Take those that ctest's cases have just left");
  parts->require_option(1);
  app.add_option("--out", options->out, "The joined result's file or folder")
      ->type_name("PATH")
      ->required();
  add_gate_options(app, options->gate);
  return [options] { return merge_folder(*options); };
}

const Command kMerge(900, "merge", "Join the results of ctest's cases", define_merge);

}  // namespace
}  // namespace cuquirks::cli

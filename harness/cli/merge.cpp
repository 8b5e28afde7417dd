// ctest runs each case as a test of its own, and ends with this.
#include "results/merge.h"

#include <fmt/format.h>

#include "cli/command.h"
#include "cli/out_path.h"
#include "cli/result_report.h"
#include "cli/run_gate.h"
#include "common/format.h"
#include "common/text_file.h"
#include "os/output.h"
#include "results/result_file.h"

namespace cuquirks::cli {
namespace {

ExitCode merge_folder(const std::filesystem::path& folder, const std::filesystem::path& out,
                      RunGate& gate) {
  std::vector<Result> parts;
  std::error_code no_test_measured;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_test_measured)) {
    if (entry.path().extension() == ".json") parts.push_back(read_result(entry.path()));
  }
  if (parts.empty()) return ExitCode::done;
  const Result merged = merge_results(std::move(parts));
  const auto file = choose_result_path(out, merged.fact("gpu_name"), std::nullopt);
  os::write_output(file, kResultFile, result_text(merged));
  const ResultReport report(merged, installed_references());
  fmt::print("\n");
  report.print_table();
  fmt::print("Result: {}\n", printable(to_utf8(file)));
  gate.load(false);
  if (!gate.is_active()) {
    report.print_ending(file);
    return ExitCode::done;
  }
  // ctest may have run only some of the cases.
  std::vector<std::string> names;
  names.reserve(merged.cases.size());
  for (const Case& measured : merged.cases) names.push_back(measured.name);
  const ExitCode gated = gate.check({merged}, names);
  if (has_experiments(merged)) print_brief_answers({report.answer()});
  return gated;
}

Action define_merge(CLI::App& app) {
  const CLI::Option* folder =
      app.add_option("FOLDER")->description("The results of single cases")->required();
  const CLI::Option* out = app.add_option("--out")
                               ->description("The joined result's file or folder")
                               ->type_name("PATH")
                               ->required();
  return [=, gate = std::make_shared<RunGate>(app)] {
    return merge_folder(path_from_utf8(folder->as<std::string>()),
                        path_from_utf8(out->as<std::string>()), *gate);
  };
}

const Command kMerge(900, "merge", "Join the results of ctest's cases", define_merge);

}  // namespace
}  // namespace cuquirks::cli

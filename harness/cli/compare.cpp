#include <fmt/format.h>

#include "cli/baseline_files.h"
#include "cli/command.h"
#include "cli/gate_options.h"
#include "compare/pairing.h"
#include "os/system.h"
#include "report/exports.h"
#include "report/reports.h"

namespace cuquirks::cli {
namespace {

struct CompareOptions {
  std::vector<std::string> paths;
  GateOptions gate;
  bool json = false, markdown = false, csv = false, all = false;
};

template <class Comparison>
std::string comparison_text(const Comparison& comparison, const CompareOptions& options) {
  if (options.json) return report::json_text(comparison);
  if (options.csv) return report::csv_text(comparison);
  if (options.markdown)
    return report::comparison_report(comparison, compare::Length::full).markdown();
  return report::comparison_report(comparison,
                                   options.all ? compare::Length::full : compare::Length::brief)
      .text(os::terminal());
}

ExitCode compare_results(const CompareOptions& options) {
  const GateOptions& asked = options.gate;
  asked.check_junit_path();
  compare::ResultsRead results = read_for_comparison(options.paths);
  if (asked.baselines.empty()) {
    if (!asked.waivers.empty()) throw InputError("--waive requires --baseline");
    const compare::PeerComparison comparison(results.results, asked.margin);
    fmt::print("{}", comparison_text(comparison, options));
    asked.write_junit(comparison);
    return ExitCode::done;
  }
  compare::ResultsRead old = read_baselines(asked.baselines);
  keep_sides_apart(asked.baselines, old.results, options.paths, results.results);
  old.unreadable.insert(old.unreadable.end(), results.unreadable.begin(), results.unreadable.end());
  const auto baseline = compare::as_baseline(std::move(old.results));
  const auto joined = compare::join_parts(std::move(results.results));
  const compare::Gate gate(baseline, joined, {{}, asked.waivers, true, asked.margin},
                           old.unreadable);
  fmt::print("{}", comparison_text(gate, options));
  asked.write_junit(gate);
  return gate.passed() ? ExitCode::done : ExitCode::regression;
}

Action define_compare(CLI::App& app) {
  const auto options = std::make_shared<CompareOptions>();
  app.add_option("RESULT", options->paths, "Result files, or folders of them")->required();
  options->gate.add_to(app);
  app.add_flag("--all", options->all, "Also list what does not differ");
  CLI::Option* json = app.add_flag("--json", options->json, "Print JSON");
  CLI::Option* csv = app.add_flag("--csv", options->csv, "Print CSV")->excludes(json);
  app.add_flag("--markdown", options->markdown, "Print Markdown, with nothing left out")
      ->excludes(json, csv);
  return [options] { return compare_results(*options); };
}

const Command kCompare(50, "compare", "Show what differs between GPUs, drivers or machines",
                       define_compare,
                       {{"Check a new driver against the old one, on the same machine",
                         "--baseline old.json new.json"},
                        {"Compare driver models side by side", "linux.json wddm.json tcc.json"},
                        {"Find the odd ones out in a folder of results", "fleet/"}});

}  // namespace
}  // namespace cuquirks::cli

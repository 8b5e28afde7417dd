#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "common/text_file.h"
#include "compare/comparison.h"
#include "report/comparison_plot_data.h"
#include "report/plots/result_plot_data.h"
#include "report/plots/timeline_plot_data.h"
#include "results/result_file.h"
#include "results/result_paths.h"

namespace cuquirks::cli {
namespace {

Json plot_data_of(const Result& result) {
  Json machine = machine_plot_data(result);
  Json& runs = machine["runs"] = Json::array();
  for (const Case& anomaly : result.cases) {
    for (const Experiment& experiment : anomaly.experiments) {
      runs.push_back(experiment_plot_data(anomaly, experiment));
      try {
        runs.back()["evidence"] = diagnose::evidence_plot_data(experiment.evidence);
      } catch (const InputError& error) {
        throw InputError(fmt::format("in the evidence of {}/{}, {}", anomaly.name, experiment.name,
                                     error.what()));
      }
    }
  }
  return machine;
}

struct PlottedResult {
  Json machine;
  compare::ComparedResult compared;
};

void add_plot_data(const std::filesystem::path& path, std::vector<PlottedResult>& results,
                   Json& diagnoses) {
  const std::string text = read_text_file(path, kMaxResultBytes);
  try {
    const Json document = parse_json(text);
    if (document.contains("findings") && !document.contains("cases")) {
      diagnoses.emplace_back(diagnose::report_plot_data(document))["file"] =
          to_utf8(path.filename());
      return;
    }
    const Result result = result_from_json(document);
    results.push_back({plot_data_of(result), compare::to_compared(result)});
    results.back().machine["file"] = to_utf8(path.filename());
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", to_utf8(path), error.what()));
  }
}

// The first result is the one that the others are held against.
void add_machines_to_draw(std::vector<PlottedResult> results, Json& data) {
  constexpr std::ptrdiff_t kMostMachines = 24;
  data["results_read"] = results.size();
  if (std::ssize(results) > kMostMachines) {
    std::stable_sort(results.begin(), results.end(),
                     [](auto& a, auto& b) { return a.compared.date < b.compared.date; });
    results.erase(results.begin(), results.end() - kMostMachines);
  }
  // In a folder, try-versus.json sorts before its baseline, try.json.
  if (results.size() == 2 && are_paired(results[0].compared, results[1].compared) &&
      results[0].compared.facts.contains("versus")) {
    std::swap(results[0], results[1]);
  }
  std::vector<compare::ComparedResult> compared;
  for (PlottedResult& result : results) {
    data["machines"].push_back(std::move(result.machine));
    compared.push_back(std::move(result.compared));
  }
  data["comparison"] = report::comparison_plot_data(compared);
}

Action define_plot_data(CLI::App& app) {
  auto inputs = std::make_shared<std::vector<std::string>>();
  app.add_option("inputs", *inputs, "What scripts/plot.py was given")->required();
  return [inputs] {
    std::vector<std::filesystem::path> paths;
    for (const std::string& input : *inputs) paths.push_back(path_from_utf8(input));
    Json data{
        {"machines", Json::array()}, {"diagnoses", Json::array()}, {"skipped", Json::array()}};
    std::vector<PlottedResult> results;
    for_each_result_file(
        paths,
        [&](const std::filesystem::path& path) { add_plot_data(path, results, data["diagnoses"]); },
        [&](const std::string& notice) { data["skipped"].push_back(notice); });
    add_machines_to_draw(std::move(results), data);
    fmt::print("{}\n", dump_json(data));
    return ExitCode::done;
  };
}

const Command kPlotData(100, "plot-data", "Print the data that scripts/plot.py draws",
                        define_plot_data);

}  // namespace
}  // namespace cuquirks::cli

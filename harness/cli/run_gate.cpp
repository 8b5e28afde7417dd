#include "cli/run_gate.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/baseline_files.h"
#include "common/format.h"
#include "compare/pairing.h"
#include "compare/result_names.h"
#include "os/system.h"
#include "report/reports.h"

namespace cuquirks::cli {
namespace {

std::vector<compare::ComparedResult> named_for_comparison(const std::vector<Result>& results) {
  std::vector<compare::ComparedResult> compared(results.size());
  std::transform(results.begin(), results.end(), compared.begin(), compare::to_compared);
  compare::give_names(compared);
  return compared;
}

bool compared_all_it_could(const compare::Gate& gate) {
  return std::all_of(gate.gpus.begin(), gate.gpus.end(), [](const compare::GatedGpu& gpu) {
    const std::vector<const compare::Check*> checks = gpu.all_checks();
    return std::any_of(checks.begin(), checks.end(),
                       [](const compare::Check* check) {
                         return check->change != compare::Change::not_comparable;
                       }) &&
           std::none_of(gpu.before->costs.begin(), gpu.before->costs.end(),
                        [](const compare::ComparedCost& cost) {
                          return cost.unmeasured.starts_with("disturbed");
                        });
  });
}

std::string why_unfit_as_baseline(const compare::Gate& gate, const std::vector<Result>& results) {
  for (const compare::GatedGpu& gpu : gate.gpus) {
    if (gpu.outcome == compare::GateOutcome::waived) return "it has waived failures";
    if (gpu.before != nullptr && results[0].fact("host_name").empty() &&
        gpu.before->facts != gpu.after->facts) {
      return "its driver or settings differ from the baseline's, and without --host-name it could "
             "be of another node";
    }
  }
  return "";
}

}  // namespace

RunGate::RunGate(CLI::App& app) {
  options_.add_to(app);
  app.footer(
      "The variables CUQUIRKS_BASELINE, CUQUIRKS_WAIVE and CUQUIRKS_MARGIN set defaults for "
      "--baseline, --waive and --margin.");
}

// CLI11 can read variables itself, but on Windows not as UTF-8.
void RunGate::load(bool is_versus) {
  is_versus_ = is_versus;
  const auto variable = [](const char* name) { return os::variable(name).value_or(""); };
  if (is_versus && !options_.baselines.empty()) {
    throw InputError(
        "a --versus run takes no --baseline: the side without the change is its baseline");
  }
  if (!is_versus && options_.baselines.empty() && !variable("CUQUIRKS_BASELINE").empty()) {
    options_.baselines = {variable("CUQUIRKS_BASELINE")};
  }
  options_.check_junit_path();
  if (!is_versus && options_.baselines.empty()) {
    if (!options_.waivers.empty()) throw InputError("--waive needs --baseline");
    if (options_.margin_given) throw InputError("--margin needs --baseline or --versus");
    return;
  }
  if (options_.waivers.empty()) options_.waivers = split(variable("CUQUIRKS_WAIVE"), ',');
  if (!options_.margin_given && !variable("CUQUIRKS_MARGIN").empty()) {
    options_.set_margin(variable("CUQUIRKS_MARGIN"), "CUQUIRKS_MARGIN");
  }
  if (is_versus) return;

  compare::ResultsRead read = read_baselines(options_.baselines);
  baseline_ = compare::as_baseline(std::move(read.results));
  unreadable_ = std::move(read.unreadable);
  const auto is_of_another_node = [here = os::host_name()](const compare::ComparedResult& result) {
    return !result.host.empty() && result.host != here;
  };
  if (baseline_.size() > 1 && std::all_of(baseline_.begin(), baseline_.end(), is_of_another_node)) {
    throw InputError(fmt::format("{}: holds no result of this node, {}. Name one of its files.",
                                 join(options_.baselines, ", "), os::host_name()));
  }
}

void RunGate::take_as_baseline(const std::vector<Result>& installed) {
  baseline_ = named_for_comparison(installed);
}

void RunGate::keep_report_apart_from(const std::filesystem::path& result_file) const {
  if (!options_.junit || closeness({*options_.junit}, result_file) == 0) return;
  throw InputError(fmt::format("--junit {} is where the result goes", *options_.junit));
}

void RunGate::refuse_to_skip(const NoGpuError& cause) const {
  if (is_versus_)
    throw std::runtime_error(std::string(cause.what()) + ", so there is nothing to compare");
  if (baseline_.empty()) return;
  throw std::runtime_error(fmt::format("{}, so it cannot pass the gate against {}", cause.what(),
                                       join(options_.baselines, ", ")));
}

ExitCode RunGate::check(const std::vector<Result>& results,
                        const std::vector<std::string>& selection) {
  std::vector<compare::ComparedResult> compared = named_for_comparison(results);
  if (baseline_.empty()) {
    options_.write_junit(compare::PeerComparison(compared));
    return ExitCode::done;
  }
  // The file need not hold the name for the run to know its node.
  if (!baseline_.back().host.empty()) {
    for (compare::ComparedResult& result : compared) result.host = os::host_name();
    compare::give_names(compared);
  }
  const compare::Gate gate(baseline_, compared,
                           {selection, options_.waivers, false, options_.margin}, unreadable_);
  fmt::print("\n{}", report::comparison_report(gate, compare::Length::brief).text(os::terminal()));
  options_.write_junit(gate);
  // Otherwise a GPU that was busy throughout would clear any driver.
  if (is_versus_ && gate.passed() && !compared_all_it_could(gate)) {
    throw std::runtime_error(
        "the baseline's side was disturbed or measured nothing, so this run clears nothing");
  }
  why_no_baseline_ = why_unfit_as_baseline(gate, results);
  return gate.passed() ? ExitCode::done : ExitCode::regression;
}

}  // namespace cuquirks::cli

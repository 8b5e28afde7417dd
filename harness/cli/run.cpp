#include <fmt/format.h>

#include <functional>
#include <random>

#include "cli/command.h"
#include "cli/gate_options.h"
#include "cli/help.h"
#include "cli/result_report.h"
#include "common/text_file.h"
#include "machine/machine.h"
#include "measure/gpu_lock.h"
#include "measure/time_sheet.h"
#include "measure/versus.h"
#include "results/result_file.h"
#include "run/ctest.h"
#include "run/evidence.h"
#include "run/out_path.h"
#include "run/progress.h"
#include "run/result_output.h"
#include "run/run_gate.h"

namespace cuquirks::cli {
namespace {

using run::ResultOutput;
using run::RunGate;

struct RunOptions {
  run::GateSettings gate;
  Selection selection;
  std::string out = "cuquirks-results", device = "0", label;
  std::optional<std::string> versus_driver, versus;
  bool quick = false, thorough = false, host_name = false, no_evidence = false;
  bool profiler_ranges = false, under_ctest = false;
  int samples = 0;
  double timeout_seconds = 30, busy_gpu_percent = kUsualBusyGpuPercent;
  std::uint32_t seed = std::random_device()();
};

SuiteOptions suite_options(const RunOptions& options, const RunGate& gate) {
  SuiteOptions suite;
  if (options.quick) suite.effort = Effort::quick();
  if (options.thorough) suite.effort = Effort::thorough();
  if (options.samples > 0) suite.effort = Effort::fixed(static_cast<std::size_t>(options.samples));
  suite.workers = {os::Milliseconds(std::llround(options.timeout_seconds * 1e3)),
                   options.profiler_ranges};
  suite.workers.busy_gpu_percent = options.busy_gpu_percent;
  suite.seed = options.seed;
  suite.context = {{"label", options.label}, {"cuquirks_version", CUQUIRKS_VERSION}};
  suite.in_doubt = std::bind_front(&RunGate::in_doubt, &gate);
  // ctest takes no options, so its results follow the baseline's.
  if (options.host_name || (options.under_ctest && gate.baseline_names_hosts()))
    suite.context["host_name"] = os::host_name();
  if (!options.no_evidence) suite.begin_evidence = begin_evidence;
  return suite;
}

// Tags leave only some of the named cases selected.
std::vector<std::string> selected_names(const Selection& selection,
                                        const std::vector<CaseProgram>& programs) {
  if (selection.tags.empty()) return selection.names;
  std::vector<std::string> names;
  for (const CaseProgram& program : programs) {
    const std::string& name = program.declared.name;
    if (selection.names.empty()) names.push_back(name);
    for (const std::string& asked : selection.names) {
      if (split_selection(asked).first == name) names.push_back(asked);
    }
  }
  return names;
}

bool failed_to_measure(const Result& result) {
  bool all_skipped = true;
  for (const Case& anomaly : result.cases) {
    for (const Experiment& experiment : anomaly.experiments)
      all_skipped &= experiment.verdict == Verdict::skipped;
  }
  for (const Cost& cost : result.costs) all_skipped &= !cost.skipped.empty();
  return has_errors(result) || (all_skipped && gpu_is_required());
}

// Under ctest, the gate checks every GPU of a model that the baseline has.
std::vector<Gpu> gpus_to_measure(const RunOptions& options, const RunGate& gate) {
  try {
    if (!options.under_ctest || !gate.is_active()) return select_gpus(options.device);
    std::vector<Gpu> gpus = select_gpus("all");
    std::erase_if(gpus, [&](const Gpu& gpu) { return !gate.baseline_has_model(gpu.name); });
    return gpus.empty() ? select_gpus(options.device) : gpus;
  } catch (const NoGpuError& none) {
    gate.refuse_to_skip(none);
    throw;
  }
}

std::optional<Variation> variation_of(const RunOptions& options) {
  if (options.versus_driver) return driver_variation(*options.versus_driver);
  if (options.versus) return variable_variation(*options.versus);
  return std::nullopt;
}

Outcome measure_gpu(const std::vector<CaseProgram>& programs, const Gpu& gpu,
                    const SuiteOptions& suite, const std::vector<Side>& sides) {
  ConsoleProgress progress;
  Outcome outcome = run_suite(programs, gpu, suite, sides, progress);
  if (outcome.results[0].cases.empty()) return outcome;
  // The file rounds its figures, and `show` and `compare` must repeat these to the last digit.
  for (Result& result : outcome.results) result = result_from_json(parse_json(result_text(result)));
  return outcome;
}

ExitCode run_cases(const RunOptions& options) {
  os::catch_interrupts();
  const auto start = std::chrono::steady_clock::now();
  Selection selection = options.selection;
  selection.only_usual = !options.thorough;
  const std::vector<CaseProgram> programs = select_cases(selection);
  const std::optional<Variation> variation = variation_of(options);
  RunGate gate(options.gate, variation.has_value());
  const std::vector<Gpu> gpus = gpus_to_measure(options, gate);
  const bool takes_every_gpu = options.device == "all" || options.under_ctest;
  const std::filesystem::path out =
      options.under_ctest ? run::ctest_folder() / (programs.at(0).declared.name + ".json")
                          : path_from_utf8(options.out);
  SuiteOptions suite = suite_options(options, gate);
  suite.seconds_preparing = seconds_since(start);

  std::vector<std::vector<ResultOutput>> files;  // of each GPU's sides
  for (const Gpu& gpu : gpus) {
    const auto file = run::choose_result_path(
        out, gpu.name, takes_every_gpu ? std::optional(gpu.index) : std::nullopt);
    for (const auto& output : {file, os::with_suffix(file, "-versus")})
      gate.keep_report_apart_from(output);
    files.emplace_back().emplace_back(file, gate.baseline_paths());
    if (variation)
      files.back().emplace_back(os::with_suffix(file, "-versus"), gate.baseline_paths());
  }

  std::vector<Result> results, installed;
  const reference::References references = installed_references();
  std::vector<reference::Answer> answers;
  bool measured_all = true;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const GpuLock lock(gpus[i]);
    std::vector<Side> sides{{.machine = describe_machine(gpus[i])}};
    if (variation)
      sides = confirm_sides(sides[0], *variation, programs, gpus[i], suite.workers.watchdog);
    for (std::size_t side = 0; side < sides.size(); ++side)
      sides[side].save = std::bind_front(&ResultOutput::save, &files[i][side]);
    Outcome outcome = measure_gpu(programs, gpus[i], suite, sides);
    std::vector<Result>& measured = outcome.results;
    // The first side is the machine as it is installed.
    const ResultReport report(measured[0], references);
    answers.push_back(report.answer());
    // The comparison is the answer of a `--versus` run, so its two tables are left to `show`.
    const bool has_table = !variation && !measured[0].cases.empty();
    if (has_table) report.print_table();
    std::fflush(stdout);
    if (!outcome.unsaved.empty()) throw std::runtime_error(outcome.unsaved);
    const bool failed = std::any_of(measured.begin(), measured.end(), failed_to_measure);
    const std::filesystem::path file = files[i][0].finish(measured[0], failed);
    if (variation) files[i][1].finish(measured[1], failed);
    // With a gate, the result may yet move, and the comparison says more than these commands.
    if (has_table && !gate.is_active()) report.print_ending(file);
    measured_all = measured_all && !failed;
    if (os::interrupted()) throw Interrupted();
    if (variation) installed.push_back(std::move(measured.front()));
    results.push_back(std::move(measured.back()));
  }

  if (variation) gate.take_as_baseline(installed);
  const ExitCode gated = gate.check(
      results, selected_names(options.selection, programs),
      takes_every_gpu ? compare::Expected::every_gpu : compare::Expected::only_those_measured);
  if (gated == ExitCode::done && measured_all) {
    for (std::vector<ResultOutput>& of_gpu : files)
      of_gpu[0].admit_to_baseline(gate.why_no_baseline());
  }
  // Costs alone cannot say what is normal, and saying so would bury the gate's answer.
  if ((gate.is_active() || gpus.size() > 1) && std::ranges::any_of(results, has_experiments))
    print_brief_answers(answers);
  if (gated != ExitCode::done) return gated;
  if (!measured_all && variation)
    throw std::runtime_error("some measurements failed; `cuquirks show` names them");
  return measured_all ? ExitCode::done : ExitCode::failed;
}

Action define_run(CLI::App& app) {
  const auto options = std::make_shared<RunOptions>();
  app.add_option("CASE", options->selection.names,
                 "Run only this case, or this CASE/EXPERIMENT or CASE/COST (default: every case)");
  app.add_option("--tag", options->selection.tags,
                 "Run only the cases with this tag. Separate several with commas")
      ->type_name("TAG")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_option("--set", options->selection.settings,
                 "Change a parameter of a case. `cuquirks list` shows the parameters")
      ->allow_extra_args(false)
      ->type_name("KEY=VALUE");
  app.add_option("--out", options->out,
                 "Write the result to this .json file, or to a new file in this folder")
      ->type_name("PATH")
      ->capture_default_str();
  app.add_option("--device", options->device,
                 "The GPU's number, or all to measure each GPU in turn")
      ->type_name("N")
      ->capture_default_str();
  app.add_option("--label", options->label, "A name for this run in comparisons")
      ->type_name("NAME");
  auto* quick =
      app.add_flag("--quick", options->quick,
                   "Take fewer samples: the verdicts are the same, but the times are less precise");
  auto* thorough = app.add_flag("--thorough", options->thorough,
                                "Take more samples, measure every point of each sweep, and include "
                                "the slow experiments")
                       ->excludes(quick);
  app.add_option("--samples", options->samples,
                 "Take exactly this many samples of each measurement, from 10 to 10000")
      ->check(whole_number_between(kMinRounds, 10000))
      ->excludes(quick, thorough);
  app.add_flag("--no-evidence", options->no_evidence,
               "Save time by not recording a timeline of each experiment");
  app.add_flag("--host-name", options->host_name, "Record this machine's name in the result");
  app.add_flag("--profiler-ranges", options->profiler_ranges,
               "Call cudaProfilerStart and Stop around each experiment's rounds");
  app.add_option("--timeout", options->timeout_seconds,
                 "Treat a case as hung once it has been silent for this long")
      ->check(number_between(0.1, 86400))
      ->type_name("SECONDS")
      ->capture_default_str();
  app.add_option("--busy-gpu-limit", options->busy_gpu_percent,
                 "How much of the GPU's time other processes, such as a desktop, may take")
      ->check(number_between(0, 100))
      ->type_name("PERCENT")
      ->capture_default_str();
  app.add_option("--seed", options->seed,
                 "Repeat the order of an earlier run's measurements (default: a random order)");
  auto* versus_driver =
      app.add_option("--versus-driver", options->versus_driver,
                     "Alternate between the installed user-mode driver and the one in this folder, "
                     "and exit with 3 if that one is a regression")
          ->type_name("DIR");
  app.add_option("--versus", options->versus,
                 "Alternate between running without and with this environment variable, such as "
                 "LD_PRELOAD=LIBRARY, and exit with 3 if it causes a regression")
      ->type_name("NAME=VALUE")
      ->excludes(versus_driver);
  add_gate_options(app, options->gate);
  app.add_flag("--ctest", options->under_ctest)->group("");
  app.footer(
      "The variables CUQUIRKS_BASELINE, CUQUIRKS_WAIVE, CUQUIRKS_MARGIN and CUQUIRKS_EXPECT_DRIVER "
      "set defaults for --baseline, --waive, --margin and --expect-driver.");
  return [options] { return run_cases(*options); };
}

const Command kRun(
    30, "run", "Measure the cases on this machine's GPU, and say whether it is normal", define_run,
    {{"Check this machine", "--out result.json"},
     {"Run one case with a larger copy", "d2h-fifo-stall --set victim_bytes=16MiB"},
     {"Check a new driver against a run on the old one", "--baseline old.json --out new.json"},
     {"Try a driver's libraries before you install it, on Linux",
      "api-costs --versus-driver /usr/local/cuda-13.2/compat"}});

}  // namespace
}  // namespace cuquirks::cli

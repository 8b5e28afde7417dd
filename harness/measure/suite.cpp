#include "measure/suite.h"

#include <cmath>

#include "common/format.h"
#include "machine/machine.h"
#include "measure/benchmark_rows.h"
#include "measure/experiment.h"
#include "measure/gpu_lock.h"
#include "os/files.h"
#include "results/result_file.h"

namespace cuquirks {
namespace {

class SuiteRun {
 public:
  SuiteRun(const std::vector<CaseProgram>& programs, const Gpu& gpu, const SuiteOptions& options,
           const std::filesystem::path& file, Progress& progress)
      : programs_(programs),
        gpu_(gpu),
        options_(options),
        file_(file),
        progress_(progress),
        random_(options.seed) {
    time_.add("preparing", options.seconds_preparing);
  }

  Outcome run() {
    begin();
    try {
      for (std::size_t i = 0; i < programs_.size() && unsaved_.empty(); ++i) {
        measure_case(programs_[i]);
      }
      await_ending_workers();
      for (std::size_t i = 0; i < programs_.size() && unsaved_.empty(); ++i) add_evidence(i);
      result_.context["complete"] = unsaved_.empty();
    } catch (const Interrupted&) {
      std::erase_if(result_.cases, [](const Case& begun) { return begun.experiments.empty(); });
    }
    // With nothing measured, an older result in that file is worth more than an empty one.
    if (!result_.cases.empty()) save();
    return {std::move(result_), unsaved_};
  }

 private:
  void begin() {
    Json& context = result_.context = describe_machine(gpu_);
    context["cuda_runtime_version"] = "";
    std::size_t experiments = 0;
    for (const CaseProgram& program : programs_) {
      if (!program.toolkit.empty()) context["cuda_runtime_version"] = program.toolkit;
      experiments += program.declared.experiments.size();
    }
    context.update(options_.context);
    context["date"] = format_date("%Y-%m-%dT%H:%M:%SZ");
    context["effort"] = options_.effort.name;
    context["seed"] = options_.seed;
    context["complete"] = false;
    progress_.run_began(result_, experiments);
  }

  void measure_case(const CaseProgram& program) {
    Case& measured = result_.cases.emplace_back(program.declared);
    if (program.unusable) {
      progress_.measured(measured.name, measured.experiments.at(0));
      return;
    }
    measured.experiments.clear();
    progress_.working_on(measured.name);
    // In an exclusive compute mode, one experiment's worker would lock the next one's out.
    const bool one_process_at_a_time = gpu_.compute_mode.value_or(0) != 0;
    auto pool = std::make_unique<WorkerPool>(program.path, gpu_, options_.workers, time_);
    WorkerPool& workers = *pool;
    if (!one_process_at_a_time) workers.start_for(program.declared.experiments);
    await_ending_workers();
    workers.await_idle();
    for (const Experiment& declared : program.declared.experiments) {
      progress_.working_on(measured.name + '/' + declared.name);
      measured.experiments.push_back(
          measure_experiment(declared, program.sweep_values.at(declared.name),
                             {workers, random_, time_, options_.effort}));
      progress_.measured(measured.name, measured.experiments.back());
      if (one_process_at_a_time) workers.stop();
    }
    workers.ask_to_stop();
    ending_ = std::move(pool);
    add_benchmark_rows(measured, result_.benchmarks);
    save();
  }

  void await_ending_workers() {
    if (ending_) std::exchange(ending_, nullptr)->stop();
  }

  void add_evidence(std::size_t index) {
    if (programs_[index].unusable || !options_.add_evidence) return;
    const TimeSheet::Entry booked(time_, "evidence");
    progress_.working_on("evidence for " + result_.cases[index].name);
    options_.add_evidence(result_.cases[index], programs_[index].path, environment_for(gpu_));
  }

  void save() {
    const auto to_milliseconds = [](double seconds) { return std::round(seconds * 1e3) / 1e3; };
    double total = 0;
    for (const auto& [account, seconds] : time_.seconds()) {
      result_.context["time_spent"][account] = to_milliseconds(seconds);
      total += seconds;
    }
    result_.context["wall_seconds"] = to_milliseconds(total);
    try {
      os::write_atomically(file_, result_text(result_));
    } catch (const std::runtime_error& error) {
      unsaved_ = error.what();
    }
  }

  const std::vector<CaseProgram>& programs_;
  const Gpu& gpu_;
  const SuiteOptions& options_;
  const std::filesystem::path& file_;
  Progress& progress_;
  std::mt19937_64 random_;
  TimeSheet time_;
  std::unique_ptr<WorkerPool> ending_;  // the last case's
  Result result_;
  std::string unsaved_;
};

}  // namespace

Outcome run_suite(const std::vector<CaseProgram>& programs, const Gpu& gpu,
                  const SuiteOptions& options, const std::filesystem::path& file,
                  Progress& progress) {
  const GpuLock lock(gpu);
  return SuiteRun(programs, gpu, options, file, progress).run();
}

}  // namespace cuquirks

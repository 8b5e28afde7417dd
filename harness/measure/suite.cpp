#include "measure/suite.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/errors.h"
#include "common/format.h"
#include "measure/benchmark_rows.h"
#include "measure/costs.h"
#include "measure/experiment.h"
#include "measure/gpu_probe.h"
#include "measure/worker_sampler.h"
#include "os/files.h"

namespace cuquirks {
namespace {

void drop_unmeasured_cases(Result& result) {
  std::erase_if(result.cases, [&](const Case& begun) {
    return begun.experiments.empty() &&
           std::none_of(result.costs.begin(), result.costs.end(),
                        [&](const Cost& cost) { return cost.case_name == begun.name; });
  });
}

struct PendingEvidence {
  std::size_t side, case_index;
  FinishEvidence finish;
};

class SuiteRun {
 public:
  SuiteRun(const std::vector<CaseProgram>& programs, const Gpu& gpu, const SuiteOptions& options,
           const std::vector<Side>& sides, Progress& progress)
      : programs_(programs),
        gpu_(gpu),
        options_(options),
        sides_(sides),
        progress_(progress),
        random_(options.seed),
        results_(sides.size()),
        probed_(sides.size()) {
    time_.add("preparing", options.seconds_preparing);
  }

  Outcome run() {
    begin();
    try {
      probe_each_side();
      for (std::size_t i = 0; i < programs_.size() && unsaved_.empty(); ++i) {
        measure_case(programs_[i]);
      }
      await_ending_workers();
      if (unsaved_.empty()) finish_evidence();
      for (Result& result : results_) result.context["complete"] = unsaved_.empty();
    } catch (const Interrupted&) {
      for (Result& result : results_) drop_unmeasured_cases(result);
    }
    save();
    return {std::move(results_), unsaved_};
  }

 private:
  void begin() {
    std::string toolkit;
    std::size_t steps = 0;
    for (const CaseProgram& program : programs_) {
      if (!program.toolkit.empty()) toolkit = program.toolkit;
      steps +=
          program.declared.experiments.size() * sides_.size() + (program.costs.empty() ? 0 : 1);
    }
    const std::string date = format_date("%Y-%m-%dT%H:%M:%SZ"), pair_id = os::unique_token();
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      Json& context = results_[side].context = sides_[side].machine;
      context["cuda_runtime_version"] = toolkit;
      context.update(options_.context);
      context["date"] = date;
      context["effort"] = options_.effort.name;
      context["seed"] = options_.seed;
      if (sides_.size() > 1) context["pair_id"] = pair_id;
      context["complete"] = false;
      if (const double limit = options_.workers.busy_gpu_percent; limit > kUsualBusyGpuPercent) {
        context["warnings"].push_back(fmt::format(
            "other processes were allowed {:g}% of the GPU's time (--busy-gpu-limit)", limit));
      }
    }
    progress_.run_began(results_[0], steps);
  }

  void probe_each_side() {
    const TimeSheet::Entry booked(time_, "probing");
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      probed_[side] = probe_gpu(programs_, environment_for(gpu_, worker_options(side)),
                                options_.workers.watchdog, results_[side].context);
    }
  }

  [[nodiscard]] WorkerOptions worker_options(std::size_t side) const {
    WorkerOptions options = options_.workers;
    options.environment = sides_[side].environment;
    options.environment.insert(probed_[side].begin(), probed_[side].end());
    return options;
  }

  void measure_case(const CaseProgram& program) {
    for (Result& result : results_) result.cases.emplace_back(program.declared).experiments.clear();
    if (!program.costs.empty()) add_costs(program);
    std::vector<std::size_t> order(sides_.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), random_);
    for (const std::size_t side : order) {
      if (program.unusable) {
        keep(side, program.declared.experiments.at(0));
      } else if (!program.declared.experiments.empty()) {
        add_experiments(program, side);
      }
      Result& result = results_[side];
      add_benchmark_rows(result.cases.back(), result.costs, result.benchmarks);
    }
    save();
  }

  void add_costs(const CaseProgram& program) {
    const std::string& name = program.declared.name;
    progress_.working_on(name);
    await_ending_workers();
    const auto start = std::chrono::steady_clock::now();
    const TimeSheet::Entry booked(time_, "costs");
    std::vector<os::Environment> environments;
    environments.reserve(sides_.size());
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      environments.push_back(environment_for(gpu_, worker_options(side)));
    }
    const MeasuredCosts measured =
        measure_costs(program, environments, options_.workers, options_.effort, random_);
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      Result& result = results_[side];
      const std::vector<Cost>& costs = measured.by_side[side];
      result.costs.insert(result.costs.end(), costs.begin(), costs.end());
      if (measured.disturbance.empty()) continue;
      result.context["warnings"].push_back(
          fmt::format("the costs of {} are distorted, since {}", name, measured.disturbance));
    }
    progress_.measured(name, counted(program.costs.size(), "cost"), seconds_since(start));
  }

  void add_experiments(const CaseProgram& program, std::size_t side) {
    progress_.working_on(program.declared.name);
    auto pool = std::make_unique<WorkerPool>(program.path, gpu_, worker_options(side), time_);
    WorkerPool& workers = *pool;
    // Both sides run the same case in turn, and the last one's MPS server would hold up this one's.
    if (sides_.size() > 1) await_ending_workers();
    workers.start_for(program.declared.experiments);
    await_ending_workers();
    workers.await_idle();
    WorkerSampler sampler(workers, time_);
    for (const Experiment& declared : program.declared.experiments) {
      progress_.working_on(program.declared.name + '/' + declared.name);
      keep(side, measure_experiment(declared, program.sweep_values.at(declared.name),
                                    {sampler, random_, time_, options_.effort}));
    }
    begin_evidence(side, workers);
    workers.ask_to_stop();
    ending_ = std::move(pool);
  }

  void keep(std::size_t side, Experiment experiment) {
    Case& measured = results_[side].cases.back();
    const std::string& side_name = sides_[side].name;
    progress_.measured(fmt::format("{}/{}{}", measured.name, experiment.name,
                                   side_name.empty() ? "" : ", " + side_name),
                       name_of(experiment.verdict), experiment.seconds);
    measured.experiments.push_back(std::move(experiment));
  }

  void await_ending_workers() {
    if (ending_) std::exchange(ending_, nullptr)->stop();
  }

  void begin_evidence(std::size_t side, WorkerPool& workers) {
    if (!options_.begin_evidence) return;
    const TimeSheet::Entry booked(time_, "evidence");
    const std::vector<Case>& cases = results_[side].cases;
    progress_.working_on("evidence for " + cases.back().name);
    evidence_.push_back({side, cases.size() - 1, options_.begin_evidence(cases.back(), workers)});
  }

  void finish_evidence() {
    const TimeSheet::Entry booked(time_, "reading_evidence");
    for (const PendingEvidence& pending : evidence_) {
      Case& measured = results_[pending.side].cases[pending.case_index];
      progress_.working_on("evidence for " + measured.name);
      pending.finish(measured);
    }
  }

  void save() {
    const auto to_milliseconds = [](double seconds) { return std::round(seconds * 1e3) / 1e3; };
    Json time_spent;
    double total = 0;
    for (const auto& [account, seconds] : time_.seconds()) {
      time_spent[account] = to_milliseconds(seconds);
      total += seconds;
    }
    for (std::size_t side = 0; side < sides_.size(); ++side) {
      Result& result = results_[side];
      // With nothing measured, an older result in that file is worth more than an empty one.
      if (result.cases.empty()) continue;
      result.context["time_spent"] = time_spent;
      result.context["wall_seconds"] = to_milliseconds(total);
      try {
        sides_[side].save(result);
      } catch (const std::runtime_error& error) {
        unsaved_ = error.what();
      }
    }
  }

  const std::vector<CaseProgram>& programs_;
  const Gpu& gpu_;
  const SuiteOptions& options_;
  const std::vector<Side>& sides_;
  Progress& progress_;
  std::mt19937_64 random_;
  TimeSheet time_;
  std::vector<PendingEvidence> evidence_;
  std::unique_ptr<WorkerPool> ending_;  // the last case's
  std::vector<Result> results_;
  std::vector<os::Environment> probed_;  // what each side's workers are told of the GPU
  std::string unsaved_;
};

}  // namespace

Outcome run_suite(const std::vector<CaseProgram>& programs, const Gpu& gpu,
                  const SuiteOptions& options, const std::vector<Side>& sides, Progress& progress) {
  return SuiteRun(programs, gpu, options, sides, progress).run();
}

}  // namespace cuquirks

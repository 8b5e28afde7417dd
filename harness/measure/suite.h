// A whole run on one GPU: every selected case, kept in the result file as it finishes.
#pragma once

#include <cstdint>
#include <functional>

#include "measure/catalogue.h"
#include "measure/effort.h"
#include "measure/worker_pool.h"

namespace cuquirks {

// Adds the evidence to a case's experiments. It runs once all cases are timed.
using FinishEvidence = std::function<void(Case&)>;

struct SuiteOptions {
  Effort effort;
  WorkerOptions workers;
  std::uint32_t seed = 0;
  double seconds_preparing = 0;   // already spent on finding the cases and the GPU
  Json context = Json::object();  // added to the machine's: the label, the version
  // Runs for each case after its last timed sample, while its workers still live; may be empty.
  std::function<FinishEvidence(const Case&, WorkerPool&)> begin_evidence;
};

// A run has one side, and a `--versus` run has two, which take turns. Each gets a result.
struct Side {
  std::string name;                         // for progress messages; empty if it is the only side
  std::function<void(const Result&)> save;  // throws std::runtime_error
  os::Environment environment;
  Json machine;  // as a process with that environment describes it
};

class Progress {
 public:
  virtual ~Progress() = default;
  virtual void run_began(const Result& empty, std::size_t steps) = 0;
  virtual void working_on(const std::string& what) = 0;
  virtual void measured(const std::string& what, const std::string& outcome, double seconds) = 0;
};

struct Outcome {
  std::vector<Result> results;  // one for each side
  std::string unsaved;          // why saving failed, which ends a run; otherwise empty
};

// Ctrl-C or a full disk ends it early, with what had finished and "complete" false in the context.
// The caller holds the GpuLock.
Outcome run_suite(const std::vector<CaseProgram>& programs, const Gpu& gpu,
                  const SuiteOptions& options, const std::vector<Side>& sides, Progress& progress);

}  // namespace cuquirks

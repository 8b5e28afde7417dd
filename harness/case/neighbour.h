// A second thread or process that keeps the GPU busy while an object lives, and only then.
#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "detail/child_process.h"
#include "detail/driving.h"
#include "detail/step_log.h"
#include "gpu.h"

namespace quirk {

// What a neighbour does again and again. Define it at file scope: a neighbour process is this
// program run again, and finds it by its number.
struct Load {
  explicit Load(void (*step)()) : step(step), number(static_cast<char>(all().size())) {
    all().push_back(this);
  }
  static std::vector<const Load*>& all() {
    static std::vector<const Load*> loads;
    return loads;
  }
  void (*step)();
  char number;
};

// The time for which the victim ran. Create it just before the victim, and call end() just after.
struct VictimRun {
  void end() { ended = Stopwatch::Clock::now(); }
  StepLog::Moment began = Stopwatch::Clock::now(), ended{};
};

inline constexpr const char* neighbour_stood_still =
    "the neighbour stood still while the victim ran";

class NeighbourThread {
 public:
  // Returns once the load has run a whole step.
  explicit NeighbourThread(const Load& load)
      : thread_(std::async(std::launch::async, [this, &load] {
          for (; wanted_; running_ = true) {
            load.step();
            log_.note_end_of_step(Stopwatch::Clock::now());
          }
        })) {
    while (!running_) {
      if (thread_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) thread_.get();
    }
  }
  // Passes on a failure of the load, which would otherwise look like an absent effect.
  ~NeighbourThread() noexcept(false) {
    wanted_ = false;
    if (thread_.valid() && std::uncaught_exceptions() == 0) thread_.get();
  }

  // Stops it, and voids the sample unless it made progress beside the victim.
  void stop_and_check(const VictimRun& victim) { void_unless(stop(victim), neighbour_stood_still); }

 private:
  friend class NeighbourProcess;

  // True if it made progress beside the victim.
  bool stop(const VictimRun& victim) {
    wanted_ = false;
    thread_.get();
    return log_.shows_progress(victim.began, victim.ended);
  }

  StepLog log_{Stopwatch::Clock::now()};
  std::atomic<bool> wanted_{true}, running_{false};
  std::future<void> thread_;
};

// This program once more, with a pipe each way. It ends when its pipe closes, however this one
// ends.
class HelperProcess {
 public:
  HelperProcess() : child_(spawn_with_pipes(command_line)) {
    require(child_.id != -1, "cannot start the neighbour process");
  }
  ~HelperProcess() {
    close(child_.requests);
    await_end(child_.id);
  }

  // Returns its answer of one byte. A pipe delivers a message of this size in one piece.
  template <class Message>
  char command(const Message& message) const {
    char answer = 0;
    require(write(child_.requests, &message, sizeof message) == sizeof message &&
                read(child_.answers, &answer, 1) == 1,
            "the neighbour process failed");
    return answer;
  }

 private:
  static std::vector<std::string> command_line(const std::string& input,
                                               const std::string& output) {
    std::vector<std::string> words{own_program, "--helper", input, output};
    for (const std::string& setting : current_settings()) words.push_back(setting);
    return words;
  }

  PipedChild child_;
};

// Its loads see the parameters as they were when it first started.
class NeighbourProcess {
 public:
  explicit NeighbourProcess(const Load& load) {
    helper().command(load.number);
    busy_wait(head_start_.us());
  }
  ~NeighbourProcess() noexcept(false) {
    const bool unwinding = std::uncaught_exceptions() > 0;
    try {
      if (running_) stop({});
    } catch (const std::runtime_error&) {
      if (!unwinding) throw;  // otherwise the exception under way says more
    }
  }

  // Stops it, and voids the sample unless it made progress beside the victim.
  void stop_and_check(const VictimRun& victim) {
    const bool progressed = stop(victim);
    head_start_.adapt(progressed);
    void_unless(progressed, neighbour_stood_still);
  }

 private:
  bool stop(const VictimRun& victim) {
    running_ = false;
    const bool progressed = helper().command(victim) != 0;
    // The GPU keeps the context that ran last, so the next sample would pay for switching back.
    spin<<<1, 1>>>(0);
    return progressed;
  }

  static const HelperProcess& helper() {
    static const bool shared = attribute(cudaDevAttrComputeMode) == cudaComputeModeDefault ||
                               attribute(cudaDevAttrMpsEnabled) != 0;
    skip_unless(shared, "the GPU's compute mode admits no second process");
    // A recorder that joins this process later can get into the neighbour only as it starts.
    static std::optional<HelperProcess> process;
    static bool was_recorded = false;
    const bool is_recorded = std::getenv("CUDA_INJECTION64_PATH") != nullptr;
    if (!process || is_recorded != was_recorded) process.emplace();
    was_recorded = is_recorded;
    return *process;
  }

  // Commands alternate: a load's number starts it, and a VictimRun stops it.
  static int serve(const std::vector<std::string>& arguments) {
    const int input = std::stoi(arguments.at(1)), output = std::stoi(arguments.at(2));
    for (size_t i = 3; i < arguments.size(); ++i) apply_setting(arguments[i]);
    CHECK(cudaSetDevice(0));
    for (char byte = 0; read(input, &byte, 1) == 1;) {
      NeighbourThread running(*Load::all().at(byte));
      VictimRun victim;
      if (write(output, &byte, 1) != 1 || read(input, &victim, sizeof victim) != sizeof victim)
        break;
      byte = running.stop(victim) ? 1 : 0;
      finish();
      if (write(output, &byte, 1) != 1) break;
    }
    return 0;
  }
  static inline const bool serves_ = (helper_main = serve, true);

  static inline HeadStart head_start_;
  bool running_ = true;
};

// CUDA falls back silently when no MPS daemon answers, so an MPS arm must check.
inline void skip_without_mps() {
  skip_unless(attribute(cudaDevAttrMpsEnabled) != 0,
              "not an MPS client; start nvidia-cuda-mps-control -d first");
}

}  // namespace quirk

// Opt-in: takes samples in child processes that run under `nsys profile`, and in like ones that do
// not. Starting nsys takes seconds, so the children stay until this program ends. Linux only.
#pragma once

#include "detail/driving.h"
#include "tracing.h"

#ifndef _WIN32
#include "detail/nsys_guardian.h"
#endif

namespace quirk {

// One way to run the children. Like processes differ, so those of one mode take turns.
struct NsysMode {
  enum Tracing { no_nsys, without_cuda, with_cuda };
  Tracing tracing;
  const char* options;  // of `nsys profile`, separated by spaces
  int processes;
};
inline constexpr NsysMode without_nsys{NsysMode::no_nsys, "", 3};
inline constexpr NsysMode nsys_defaults{NsysMode::with_cuda, "", 3};
inline constexpr NsysMode nsys_cuda_only{NsysMode::with_cuda,
                                         "--trace=cuda --sample=none --cpuctxsw=none", 1};
inline constexpr NsysMode nsys_nvtx_only{NsysMode::without_cuda, "--trace=nvtx", 1};

#ifdef _WIN32

struct ProfiledChildren {
  explicit ProfiledChildren(double (* /*take_sample*/)()) {}
  double sample(const NsysMode& /*mode*/) { throw Skipped("cuquirks can run nsys only on Linux"); }
};

#else

// Define one at file scope. A child is this program run again, and calls `take_sample` on request.
class ProfiledChildren {
 public:
  explicit ProfiledChildren(double (*take_sample)()) {
    helper_main = [take_sample](const std::vector<std::string>& arguments) {
      if (arguments.at(1) == "guard") {
        return nsys_guardian::guard(arguments.at(2), std::stoi(arguments.at(3)),
                                    std::stoi(arguments.at(4)),
                                    {arguments.begin() + 5, arguments.end()});
      }
      return serve(take_sample, std::stoi(arguments.at(2)), std::stoi(arguments.at(3)),
                   std::stoi(arguments.at(4)));
    };
  }

  // All are told to end before any is awaited, so that they end side by side.
  ~ProfiledChildren() {
    for (const Child& child : children_) close(child.requests);
    for (const Child& child : children_) await_end(child.id);
  }

  double sample(const NsysMode& mode) {
    const auto [group, is_new] = groups_.try_emplace(&mode, Group{children_.size()});
    if (is_new) start_group(mode, group->second);
    skip_unless(group->second.refusal.empty(), group->second.refusal.c_str());
    return ask(children_.at(group->second.first + group->second.turns++ % mode.processes));
  }

 private:
  // The process is the guardian, which hands the pipes on.
  struct Child : PipedChild {
    std::string folder;
  };
  struct Group {
    size_t first, turns = 0;
    std::string refusal{};
  };

  // A pipe delivers a message of up to this size in one piece.
  static constexpr size_t message_bytes = 4096;
  static constexpr int patience_ms = 25000;

  static bool nsys_is_on_path() {
    const char* path = std::getenv("PATH");
    std::istringstream folders(path != nullptr ? path : "");
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (access((folder + "/nsys").c_str(), X_OK) == 0) return true;
    }
    return false;
  }

  // Each child answers once, so that none is still starting when another is timed.
  void start_group(const NsysMode& mode, Group& group) {
    try {
      skip_unless(nsys_is_on_path(), "needs Nsight Systems: put nsys on the PATH");
      skip_unless(attribute(cudaDevAttrComputeMode) == cudaComputeModeDefault,
                  "the GPU's compute mode admits no second process");
      for (int i = 0; i < mode.processes; ++i) children_.push_back(start_child(mode));
      for (int i = 0; i < mode.processes; ++i) ask(children_.at(group.first + i), true);
    } catch (const Skipped& reason) {
      group.refusal = reason.what();
    }
  }

  static Child start_child(const NsysMode& mode) {
    std::string folder = (std::filesystem::temp_directory_path() / "cuquirks-nsys-XXXXXX").string();
    require(mkdtemp(folder.data()) != nullptr, "cannot make a temporary folder");
    const PipedChild guardian =
        spawn_with_pipes([&](const std::string& input, const std::string& output) {
          std::vector<std::string> words{own_program, "--helper", "guard", folder, input, output};
          if (mode.tracing != NsysMode::no_nsys) {
            words.insert(words.end(), {"nsys", "profile", "--output=" + folder + "/report"});
            std::istringstream options(mode.options);
            for (std::string option; options >> option;) words.push_back(option);
          }
          words.insert(words.end(), {own_program, "--helper", "serve", input, output,
                                     std::to_string(mode.tracing)});
          return words;
        });
    if (guardian.id == -1) std::filesystem::remove(folder);
    require(guardian.id != -1, "cannot start this program again");
    return {guardian, folder};
  }

  // A request is the parameters' values. An answer is a time, or else a mark and a reason: '?' for
  // a skip, and '!' for an error.
  static double ask(const Child& child, bool is_first = false) {
    std::string request = " ";
    for (const std::string& setting : current_settings()) request += setting + ' ';
    char answer[message_bytes]{};
    pollfd answered{child.answers, POLLIN, 0};
    if (write(child.requests, request.data(), request.size()) <= 0 ||
        poll(&answered, 1, patience_ms) != 1 ||
        read(child.answers, answer, sizeof answer - 1) <= 0) {
      const std::string output = nsys_guardian::last_output(child.folder);
      skip_unless(!is_first, ("nsys cannot run this program here" + output).c_str());
      throw std::runtime_error("a child process stopped answering" + output);
    }
    skip_unless(answer[0] != '?', answer + 1);
    require(answer[0] != '!', answer + 1);
    return std::stod(answer);
  }

  // nsys runs a program even where it can trace nothing, which would read as no overhead.
  static void check_profiler(int tracing) {
    std::stringstream libraries;
    libraries << std::ifstream("/proc/self/maps").rdbuf();
    const bool injected = libraries.str().find("/libToolsInjection") != std::string::npos;
    if (tracing == NsysMode::no_nsys) {
      return skip_unless(!injected, "this run is itself under nsys, so it has no control");
    }
    skip_unless(injected, "nsys did not load its library into the program");
    if (tracing != NsysMode::with_cuda) return;
    // CUPTI serves one profiler at a time, so its refusal proves that nsys is tracing.
    try {
      trace(api_calls);
    } catch (const Skipped& refusal) {
      if (std::strcmp(refusal.what(), cupti_is_taken) == 0) return;
      throw;
    }
    throw Skipped("nsys did not attach to CUDA: use a version that supports this GPU and driver");
  }

  static int serve(double (*take_sample)(), int input, int output, int tracing) {
    for (bool is_first = true;; is_first = false) {
      char request[message_bytes]{};
      if (read(input, request, sizeof request - 1) <= 0) break;
      std::string answer;
      try {
        std::istringstream settings(request);
        for (std::string setting; settings >> setting;) apply_setting(setting);
        take_sample();  // A child that has slept finds its caches cold.
        if (is_first) check_profiler(tracing);
        answer = std::to_string(take_sample());
      } catch (const Skipped& reason) {
        answer = '?' + std::string(reason.what());
      } catch (const std::exception& error) {
        answer = '!' + std::string(error.what());
      }
      if (write(output, answer.data(), answer.size()) <= 0) break;
    }
    nsys_guardian::remove_injection_files();
    return 0;
  }

  std::vector<Child> children_;
  std::map<const NsysMode*, Group> groups_;
};

#endif

}  // namespace quirk

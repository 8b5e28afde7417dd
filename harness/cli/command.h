// A subcommand is one file that defines one Command object, which registers itself.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <vector>

#include "common/errors.h"
#include "os/system.h"

namespace cuquirks::cli {

// Runs after parsing. Failures are exceptions: see common/errors.h.
using Action = std::function<ExitCode()>;

// The command line as it was given. CLI11 would take "[a,b]" for two values.
inline std::vector<std::string> verbatim_arguments;

// For commands that are suggested to the user, who may not have this program on the PATH.
inline std::string program_as_typed = "cuquirks";

struct Example {
  const char* purpose;
  const char* arguments;  // what follows the command's name
};

struct Command {
  // `position` orders the help. A command without examples is internal, and hidden from it.
  Command(int position, const char* name, const char* summary, Action (*define)(CLI::App&),
          std::vector<Example> examples = {})
      : position(position),
        name(name),
        summary(summary),
        define(define),
        examples(std::move(examples)) {
    all().push_back(this);
  }

  static std::vector<const Command*>& all() {
    static std::vector<const Command*> commands;
    return commands;
  }

  int position;
  const char* name;
  const char* summary;
  Action (*define)(CLI::App&);  // declares the options
  std::vector<Example> examples;
};

}  // namespace cuquirks::cli

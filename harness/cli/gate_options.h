// The options of the commands that can fail on a regression.
#pragma once

#include <CLI/CLI.hpp>

#include "run/gate_settings.h"

namespace cuquirks::cli {

// The settings must outlive the parsing.
void add_gate_options(CLI::App& app, run::GateSettings& settings);

}  // namespace cuquirks::cli

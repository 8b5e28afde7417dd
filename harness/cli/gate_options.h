// The options of the commands that can fail on a regression.
#pragma once

#include <CLI/CLI.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/text_file.h"
#include "os/output.h"
#include "report/exports.h"

namespace cuquirks::cli {

extern const os::FileKind kJunitFile;

struct GateOptions {
  std::vector<std::string> baselines, waivers;
  double margin = compare::kCostMargin;
  bool margin_given = false;
  std::optional<std::string> junit;

  void add_to(CLI::App& app);
  // Throws InputError unless the text is a ratio of 1 or more. `source` names it in the message.
  void set_margin(const std::string& text, const char* source);

  // Call it before any work. Throws InputError.
  void check_junit_path() const;

  template <class Comparison>
  void write_junit(const Comparison& comparison) const {
    if (junit) os::write_output(path_from_utf8(*junit), kJunitFile, report::junit_text(comparison));
  }
};

}  // namespace cuquirks::cli

#include "cli/gate_options.h"

#include <fmt/format.h>

#include "common/errors.h"

namespace cuquirks::cli {

const os::FileKind kJunitFile{"a JUnit report of cuquirks", [](const std::filesystem::path& file) {
                                return os::has_near_start(file, "<testsuites name=\"cuquirks\"");
                              }};

void GateOptions::add_to(CLI::App& app) {
  app.add_option(
         "--baseline", baselines,
         "Compare with this earlier result, or with each GPU's results in this folder, and exit "
         "with 3 if there is a regression. Several earlier runs make the comparison more precise")
      ->type_name("RESULT|DIR")
      ->allow_extra_args(false);
  app.add_option("--waive", waivers,
                 "Accept a regression in this CASE, CASE/EXPERIMENT, CASE/COST or node, or in "
                 "whole-run, which is the overall speed. Separate several names with commas")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--margin", [this](const std::string& text) { set_margin(text, "--margin"); },
         fmt::format("A call, or the whole run, is a regression if it is slower by more than this "
                     "ratio (default: {})",
                     compare::kCostMargin))
      ->type_name("RATIO");
  app.add_option("--junit", junit, "Also write the outcome to this file, as JUnit XML")
      ->type_name("FILE");
}

void GateOptions::set_margin(const std::string& text, const char* source) {
  constexpr double kLargest = 100;
  const bool is_valid =
      CLI::detail::lexical_cast(text, margin) && margin >= 1 && margin <= kLargest;
  if (!is_valid) {
    throw InputError(
        fmt::format("{} takes a ratio from 1 to {}, such as 1.1 for 10% slower, not '{}'", source,
                    kLargest, text));
  }
  margin_given = true;
}

void GateOptions::check_junit_path() const {
  if (!junit) return;
  if (junit->empty()) throw InputError("--junit is empty");
  os::check_output(path_from_utf8(*junit), kJunitFile);
}

}  // namespace cuquirks::cli

#include "cli/gate_options.h"

#include <fmt/format.h>

namespace cuquirks::cli {

void add_gate_options(CLI::App& app, run::GateSettings& settings) {
  app.add_option(
         "--baseline", settings.baselines,
         "Compare with this earlier result, or with each GPU's results in this folder, and exit "
         "with 3 if there is a regression. Several earlier runs make the comparison more precise")
      ->type_name("RESULT|DIR")
      ->allow_extra_args(false);
  app.add_option("--waive", settings.policy.waivers,
                 "Accept a regression in this CASE, CASE/EXPERIMENT, CASE/COST or node, or in "
                 "whole-run, which is the overall speed. Separate several names with commas")
      ->type_name("NAME")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_option_function<std::string>(
         "--margin",
         [&settings](const std::string& text) { settings.set_margin(text, "--margin"); },
         fmt::format("A call, or the whole run, is a regression if it is slower by more than this "
                     "ratio (default: {})",
                     compare::kCostMargin))
      ->type_name("RATIO");
  app.add_option_function<std::string>(
         "--expect-driver",
         [&settings](const std::string& text) { settings.expect_driver(text, "--expect-driver"); },
         "Exit with 3 if a result is from another driver than this one, such as 595.45.04 or 595")
      ->type_name("VERSION");
  app.add_option("--junit", settings.junit, "Also write the outcome to this file, as JUnit XML")
      ->type_name("FILE");
}

}  // namespace cuquirks::cli

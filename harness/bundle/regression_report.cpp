#include "bundle/regression_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bundle/cost_program.h"
#include "bundle/report_sections.h"
#include "common/errors.h"
#include "common/format.h"
#include "compare/cost_change.h"

namespace cuquirks::bundle {
namespace {

double time_us(const Result& result) { return median(result.costs.at(0).samples); }

std::string title(const Result& before, const Result& after) {
  const Cost& cost = after.costs.at(0);
  const bool by_driver = before.driver() != after.driver() && !before.driver().empty();
  // Several costs time the same call, so a title without the detail needs the cost's name.
  const std::string call = cost.call_detail.empty() ? fmt::format("{} ({})", cost.call, cost.name)
                                                    : cost.call_in_words();
  return fmt::format("{} takes {} {}, and took {} {}", call, format_us(time_us(after)),
                     by_driver ? "with driver " + after.driver() : "now",
                     format_us(time_us(before)),
                     by_driver ? "with " + before.driver() : "in the baseline");
}

// "5.21 µs (4.98 µs to 5.60 µs; above 7.30 µs in 0 of 24 processes)".
std::string outcome(const Result& result, double limit_us) {
  const std::vector<double>& samples = result.costs.at(0).samples;
  return fmt::format("{} ({} to {}; above {} in {} of {})", format_us(time_us(result)),
                     format_us(std::ranges::min(samples)), format_us(std::ranges::max(samples)),
                     format_us(limit_us),
                     std::ranges::count_if(samples, [&](double us) { return us > limit_us; }),
                     counted(samples.size(), "process", "processes"));
}

}  // namespace

Regression compare_cost(const Result& before, const Result& after) {
  const auto old = compare::to_compared(before), now = compare::to_compared(after);
  const compare::CostChange change = compare::cost_changes(old, now).at(0);
  if (!change.times) {
    throw InputError("--baseline: " + change.cost +
                     " is not comparable: " + change.why_not_comparable);
  }
  return {before, after, change.times->ratio, change.times->surely_above(1),
          compare::are_paired(old, now)};
}

MinimalProgram regression_program(const Regression& regression) {
  const Result &before = regression.before, &after = regression.after;
  // Times vary by a factor, so the geometric mean is as far from the one as from the other.
  const double limit_us = std::sqrt(time_us(before) * std::max(time_us(after), time_us(before)));
  return make_cost_program(after.costs.at(0), after, title(before, after), limit_us);
}

std::string report_markdown(const Regression& regression, const MinimalProgram& program,
                            const Files& attachments) {
  const auto& [before, after, change, is_clear, is_paired] = regression;
  const Cost& cost = after.costs.at(0);
  const double limit_us = std::stod(program.arguments.at(0));
  const std::string old_time = format_us(time_us(before));
  std::string summary = fmt::format(
      "On {}, {} takes {} instead of {}, which is {}× as long", gpu_and_driver(after),
      cost.call_in_words(), format_us(time_us(after)), old_time, format_number(change.median));
  if (std::isfinite(change.low) && std::isfinite(change.high)) {
    summary += fmt::format(" (99% interval: {} to {})", format_number(change.low),
                           format_number(change.high));
  }
  summary += ". Each time is the median over separate processes, by the host's clock.";
  if (is_paired) summary += " The processes of the two runs took turns on one machine.";
  summary += fmt::format(" The attached results call this cost {}.", cost.path());
  const std::string timed = cost.timed.empty() ? ""
                                               : "This statement is timed. The function `measure` "
                                                 "in the program below sets up its arguments.\n\n" +
                                                     code_block("cpp", cost.timed);
  std::string expected = "About " + old_time + ", as in the baseline, which ran the same code.";
  if (is_clear) {
    expected +=
        " CUDA's documentation promises no time for a call, but an unchanged program now pays " +
        format_us(time_us(after) - time_us(before)) +
        " more each time. Please restore the earlier time, or say why it had to grow.";
  }
  return "# " + paragraph(title(before, after)) +
         (is_clear ? "" : "**The measured runs do not show a clear regression.**\n\n") +
         paragraph(summary) + (cost.explanation.empty() ? "" : paragraph(cost.explanation)) +
         timed + "## Expected\n\n" + paragraph(expected) +
         drivers_section(is_clear ? regression_finding(before, after) : "", before,
                         outcome(before, limit_us), after, outcome(after, limit_us)) +
         "## Steps to reproduce\n\n" +
         minimal_program_section(program,
                                 "The argument is a limit in microseconds, between the two times. "
                                 "The program exits with 1 "
                                 "above it, 0 within it and 125 on an error, as git bisect run "
                                 "expects. Build it once, and "
                                 "run it under each driver. On another machine, choose a limit "
                                 "between the times that it prints.") +
         system_section(after, environment_of(after)) + attachments_section(attachments);
}

}  // namespace cuquirks::bundle

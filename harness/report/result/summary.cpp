#include "report/result/summary.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"
#include "report/result/cost_table.h"
#include "report/result/display_text.h"

namespace cuquirks {
namespace {

using Rows = std::vector<RankedExperiment>;

constexpr const char* kRowIndent = "  ";
constexpr std::string_view kDetailIndent = "    ";

std::string impact_text(const Experiment& experiment) {
  if (experiment.verdict != Verdict::present) return name_of(experiment.verdict);
  if (experiment.threshold.counts_violations) return violations_text(experiment);
  if (waits_for_whole_kernel(experiment)) return "waits for the whole kernel";
  // Two close times hide how much is lost, and a large ratio would only distract from the times.
  const std::string medians = medians_text(experiment);
  if (medians.empty()) return "";
  const double ratio = median(experiment.arm(Role::provoked)->samples) /
                       median(experiment.arm(Role::control)->samples);
  return medians + (ratio > 1 && ratio < 2 ? fmt::format(" (+{:.0f}%)", 100 * (ratio - 1)) : "");
}

std::string what_happens_text(const Experiment& experiment) {
  if (experiment.verdict != Verdict::present) return "Not seen here: " + experiment.claim;
  if (!experiment.onset) return experiment.claim;
  return fmt::format("{} ({})", experiment.claim, onset_in_words(*experiment.onset));
}

// Only the floor can make an effect absent whose ratio is above its threshold.
std::string why_absent_despite_ratio(const Experiment& experiment) {
  const Threshold& threshold = experiment.threshold;
  if (!experiment.ratio || !experiment.difference_us ||
      experiment.ratio->median <= std::max(threshold.ratio, 1.0)) {
    return "";
  }
  return fmt::format("takes {}× as long, but adds only {} (threshold: {}).",
                     format_number(experiment.ratio->median),
                     format_us(experiment.difference_us->median), format_us(threshold.floor_us));
}

class SummaryPage {
 public:
  SummaryPage(const Result& result, const Terminal& terminal, const Departures& departures)
      : result_(result),
        terminal_(terminal),
        departures_(departures),
        rows_(rank_experiments(result, departures)) {
    // One long name must not push every other row's cells off the screen.
    constexpr std::size_t kWidestNameColumn = 46;
    for (const RankedExperiment& row : rows_) {
      if (row.section == Section::error || row.section > Section::documented) continue;
      name_width_ = std::max(name_width_, std::min(display_width(row.path), kWidestNameColumn));
      impact_width_ = std::max(impact_width_, display_width(impact_text(*row.experiment)));
    }
  }

  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts{
        wrap(machine_text(result_), terminal_.width),
        reasons("Errors", Verdict::error, Section::error, &Cost::error),
        effects("Wrong data or wrong order", Colour::red, Section::wrong_data),
        effects("Different from the reference " + departures_.reference,
                departures_.are_expected ? Colour::bold : Colour::red, Section::departure),
        effects("Present, and not fully documented by CUDA", Colour::bold, Section::undocumented),
        effects("Present, and documented: traps to avoid", Colour::bold, Section::documented),
        key_to_times(),
        // Beside experiments, a long list of times would bury the findings.
        rows_.empty() ? costs_in_brief(result_.costs, terminal_) : "",
        reasons("Inconclusive", Verdict::inconclusive, Section::inconclusive, nullptr),
        reasons("Skipped", Verdict::skipped, Section::skipped, &Cost::skipped), absent(),
        warnings() + totals()};
    std::erase(parts, "");
    return join(parts, "\n");
  }

 private:
  [[nodiscard]] Rows rows_in(Section section) const {
    Rows rows = rows_;
    std::erase_if(rows, [&](const RankedExperiment& row) { return row.section != section; });
    return rows;
  }

  [[nodiscard]] std::string heading(const std::string& title, std::size_t count,
                                    Colour colour) const {
    return terminal_.paint(fmt::format("{} ({})", title, count), colour) + '\n';
  }

  // Nothing is ever cut short, since the names are what the user types next.
  [[nodiscard]] std::string cells(const std::string& name, const std::string& impact,
                                  const std::string& cure) const {
    std::string line = fmt::format("{}{:<{}}  {:<{}}  {}", kRowIndent, printable(name), name_width_,
                                   impact, impact_width_, printable(cure));
    line.erase(line.find_last_not_of(' ') + 1);
    return line;
  }

  [[nodiscard]] bool fits(const std::string& line) const {
    return display_width(line) <= terminal_.width;
  }

  // The cells that do not fit the terminal get lines of their own.
  [[nodiscard]] std::string row_text(const RankedExperiment& row, bool has_cure_column) const {
    const std::string impact = impact_text(*row.experiment), cure = best_cure_text(*row.experiment);
    std::string below = detail(what_happens_text(*row.experiment));
    // The headings of the other sections say this.
    if (row.section == Section::wrong_data && is_documented_trap(*row.experiment))
      below += detail("CUDA documents this: it is a trap to avoid, and not a bug.");
    const auto departure = departures_.by_experiment.find(row.path);
    if (departure != departures_.by_experiment.end())
      below += detail("It is " + departure->second + '.');
    if (const std::string whole = cells(row.path, impact, cure); has_cure_column && fits(whole))
      return whole + '\n' + below;
    if (!cure.empty()) below += detail("Best workaround: " + cure);
    if (const std::string line = cells(row.path, impact, ""); fits(line))
      return line + '\n' + below;
    return cells(row.path, "", "") + '\n' + detail(impact) + below;
  }

  [[nodiscard]] std::string effects(const std::string& title, Colour colour,
                                    Section section) const {
    const Rows rows = rows_in(section);
    if (rows.empty()) return "";
    std::string out = heading(title, rows.size(), colour);
    const std::string columns = cells("experiment", "what it costs", "best workaround");
    if (fits(columns)) out += terminal_.paint(columns, Colour::dim) + '\n';
    for (const RankedExperiment& row : rows) out += row_text(row, fits(columns));
    return out;
  }

  [[nodiscard]] std::string key_to_times() const {
    const bool is_needed = std::ranges::any_of(rows_, [](const RankedExperiment& row) {
      return row.section != Section::error && row.section <= Section::documented &&
             impact_text(*row.experiment).find("→") != std::string::npos;
    });
    return is_needed ? wrap("A → B is the time without and with the trigger.", terminal_.width)
                     : "";
  }

  // Its further lines are indented more, so that the next entry stands out.
  [[nodiscard]] std::string entry(const std::string& text) const {
    return kRowIndent + wrap(text, terminal_.width, kDetailIndent).substr(kDetailIndent.size());
  }

  [[nodiscard]] std::string detail(const std::string& text) const {
    return text.empty() ? "" : wrap(text, terminal_.width, kDetailIndent);
  }

  // Whatever has the same reason shares one entry, as when the machine has too few CPUs.
  [[nodiscard]] std::string reasons(const char* title, Verdict verdict, Section section,
                                    std::string Cost::*reason_of_cost) const {
    std::vector<std::pair<std::string, std::vector<std::string>>> names_by_reason;
    std::size_t count = 0;
    const auto add = [&](const std::string& name, const std::string& reason) {
      auto group = std::find_if(names_by_reason.begin(), names_by_reason.end(),
                                [&](const auto& known) { return known.first == reason; });
      if (group == names_by_reason.end()) group = names_by_reason.insert(group, {reason, {}});
      group->second.push_back(name);
      ++count;
    };
    for (const RankedExperiment& row : rows_in(section)) add(row.path, row.experiment->reason);
    for (const Cost& cost : result_.costs) {
      if (reason_of_cost != nullptr && !(cost.*reason_of_cost).empty())
        add(cost.path(), cost.*reason_of_cost);
    }
    if (count == 0) return "";
    std::string out = heading(title, count, colour_of(verdict));
    for (const auto& [reason, names] : names_by_reason)
      out += entry(join(names, ", ") + ": " + reason);
    return out;
  }

  [[nodiscard]] std::string absent() const {
    const Rows rows = rows_in(Section::absent);
    if (rows.empty()) return "";
    std::vector<std::string> names;
    std::string explained;
    for (const RankedExperiment& row : rows) {
      if (const std::string why = why_absent_despite_ratio(*row.experiment); why.empty()) {
        names.push_back(row.path);
      } else {
        explained += entry(row.path + ' ' + why);
      }
    }
    return heading("Absent", rows.size(), Colour::green) +
           (names.empty() ? "" : wrap(join(names, ", "), terminal_.width, kRowIndent)) + explained;
  }

  [[nodiscard]] std::string warnings() const {
    std::string out;
    const auto warn = [&](const std::string& text) {
      out += wrap(text, terminal_.width, "warning: ");
    };
    for (const RankedExperiment& row : rows_) {
      const Experiment& experiment = *row.experiment;
      if (experiment.verdict != Verdict::present && experiment.verdict != Verdict::absent) continue;
      for (const std::string& warning : experiment.warnings) warn(row.path + ": " + warning);
    }
    for (const Json& warning : result_.context.value("warnings", Json::array()))
      warn(warning.get<std::string>());
    if (result_.fact("complete") == "false") warn("this run did not finish");
    return out;
  }

  [[nodiscard]] std::string totals() const {
    std::map<Verdict, std::size_t> counts;
    for (const RankedExperiment& row : rows_) ++counts[row.experiment->verdict];
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [verdict, count] : counts) {
      parts.push_back(verdict == Verdict::error ? counted(count, "error")
                                                : fmt::format("{} {}", count, name_of(verdict)));
    }
    const auto measured = std::count_if(result_.costs.begin(), result_.costs.end(),
                                        [](const Cost& cost) { return !cost.samples.empty(); });
    if (!result_.costs.empty())
      parts.push_back(counted(static_cast<std::size_t>(measured), "cost") + " measured");
    const Json seconds = result_.context.value("wall_seconds", Json());
    return wrap(
        fmt::format("{}{}.", parts.empty() ? "No experiments" : join(parts, ", "),
                    seconds.is_number() ? fmt::format(" in {:.1f} s", seconds.get<double>()) : ""),
        terminal_.width);
  }

  const Result& result_;
  const Terminal& terminal_;
  const Departures& departures_;
  Rows rows_;
  std::size_t name_width_ = display_width("experiment");
  std::size_t impact_width_ = display_width("what it costs");
};

}  // namespace

std::string summary_text(const Result& result, const Terminal& terminal,
                         const Departures& departures) {
  return SummaryPage(result, terminal, departures).text();
}

}  // namespace cuquirks

#include "report/cost_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/format.h"
#include "report/report_parts.h"

namespace cuquirks::report {
namespace {

bool has_moved(const CostChange& cost) {
  return cost.trend == CostTrend::slower || cost.trend == CostTrend::faster;
}

double ratio_or_one(const CostChange& cost) { return cost.times ? cost.times->ratio.median : 1; }

// On a quiet host most costs differ by a percent or so between any two drivers, and between two
// runs of a drifting one by more. A brief report leaves out the former, and shows only the largest
// few of the changes that are not sure.
std::vector<const CostCheck*> rows_to_show(const std::vector<CostCheck>& checks, Length length) {
  constexpr double kTinyChange = 0.04;
  constexpr std::size_t kMostUnsure = 6;
  std::vector<const CostCheck*> shown, unsure;
  for (const CostCheck& check : checks) {
    const CostChange& cost = check.cost;
    const bool is_tiny = has_moved(cost) && std::abs(ratio_or_one(cost) - 1) < kTinyChange;
    if (length == Length::full || (cost.is_sure && !is_tiny) || !cost.times ||
        check.outcome != GateOutcome::passed) {
      shown.push_back(&check);
    } else if (cost.trend != CostTrend::same && !is_tiny) {
      unsure.push_back(&check);
    }
  }
  std::stable_sort(unsure.begin(), unsure.end(), [](const CostCheck* a, const CostCheck* b) {
    return std::abs(std::log(ratio_or_one(a->cost))) > std::abs(std::log(ratio_or_one(b->cost)));
  });
  unsure.resize(std::min(unsure.size(), kMostUnsure));
  shown.insert(shown.end(), unsure.begin(), unsure.end());
  std::stable_sort(shown.begin(), shown.end(), [](const CostCheck* a, const CostCheck* b) {
    return std::pair(a->outcome, ratio_or_one(a->cost)) >
           std::pair(b->outcome, ratio_or_one(b->cost));
  });
  return shown;
}

Cell trend_cell(const CostCheck& check) {
  const CostChange& cost = check.cost;
  Cell cell(name_of(cost.trend), Colour::yellow);
  if (has_moved(cost) && !cost.is_sure) cell = {cell.text + ", within drift", Colour::dim};
  if (cost.trend == CostTrend::slower && cost.is_sure &&
      cost.before_us * (ratio_or_one(cost) - 1) <= kCostMarginUs &&
      ratio_or_one(cost) > kCostMargin) {
    cell.text += fmt::format(", by under {} µs", kCostMarginUs);
  }
  if (cost.trend == CostTrend::same) cell.colour = Colour::dim;
  if (cost.trend == CostTrend::faster && cost.is_sure) cell.colour = Colour::green;
  if (check.change == Change::worse) cell.colour = Colour::red;
  mark_outcome(cell, check.outcome);
  return cell;
}

// What a pass is worth: the slowdowns that this comparison would have seen.
std::string sensitivity_text(const std::vector<CostCheck>& checks) {
  std::vector<double> detectable, drifts;
  for (const CostCheck& check : checks) {
    if (!check.cost.times) continue;
    detectable.push_back(check.cost.times->detectable());
    drifts.push_back(check.cost.times->drift);
  }
  if (detectable.empty()) return "";
  std::sort(detectable.begin(), detectable.end());
  const double half = detectable[(detectable.size() - 1) / 2];
  const double most = detectable[detectable.size() - 1 - detectable.size() / 10];
  if (!std::isfinite(most)) return "There are too few samples to be sure of any change.";
  const auto percent = [](double ratio) {
    return fmt::format("{:.0f}%", std::ceil(100 * (ratio - 1)));
  };
  std::string text =
      detectable.size() < 10
          ? fmt::format("A slowdown of {} would be detected.", percent(most))
          : fmt::format(
                "A slowdown of {} would be detected in half of the costs, and one of {} in "
                "nine out of ten.",
                percent(half), percent(most));
  if (median(drifts) > 1) {
    text +=
        " Smaller ones look like the host's drift between runs. To detect those, add more baseline "
        "runs, or use `run --versus-driver`.";
  }
  return text;
}

std::string cost_tally_text(const std::vector<CostCheck>& checks) {
  std::map<CostTrend, std::size_t> counts;
  std::size_t within_drift = 0;
  for (const CostCheck& check : checks)
    ++(has_moved(check.cost) && !check.cost.is_sure ? within_drift : counts[check.cost.trend]);
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, const char* words) {
    if (count > 0) parts.push_back(fmt::format("{} {}", count, words));
  };
  for (const CostTrend trend : {CostTrend::slower, CostTrend::faster, CostTrend::same})
    add(counts[trend], name_of(trend));
  add(within_drift, "within the host's drift");
  for (const CostTrend trend : {CostTrend::too_noisy, CostTrend::not_comparable})
    add(counts[trend], name_of(trend));
  return "Costs: " + join(parts, ", ") + '.' +
         (counts[CostTrend::too_noisy] > 0 ? " A noisy cost passes, but could hide a regression."
                                           : "");
}

// One sentence takes the place of a row for every cost.
bool add_if_a_side_has_none(Document& document, const std::vector<CostCheck>& checks,
                            const std::array<std::string, 2>& headings) {
  for (const auto side : {&CostChange::before, &CostChange::after}) {
    if (std::any_of(checks.begin(), checks.end(),
                    [&](const CostCheck& check) { return check.cost.*side != nullptr; })) {
      continue;
    }
    const bool is_old = side == &CostChange::before;
    Cell line(
        fmt::format("the {} has none of these {}, so a slower call would go unseen. {}",
                    is_old ? headings[0] : "new run", counted(checks.size(), "cost"),
                    is_old ? "Record it again with this version of cuquirks, and include api-costs."
                           : "Include api-costs in it."),
        Colour::yellow);
    const GateOutcome gravest =
        std::max_element(checks.begin(), checks.end(), [](auto& a, auto& b) {
          return a.outcome < b.outcome;
        })->outcome;
    mark_outcome(line, gravest);
    line.text = "Costs: " + line.text;
    document.blocks.emplace_back(std::move(line));
    return true;
  }
  return false;
}

}  // namespace

void add_cost_changes(Document& document, const std::vector<CostCheck>& checks,
                      const std::array<std::string, 2>& headings, Length length) {
  if (checks.empty() || add_if_a_side_has_none(document, checks, headings)) return;
  Grid grid{{"cost", headings[0], headings[1], "ratio [99%]", "change"}};
  const auto time = [](double us) { return us > 0 ? format_us(us) : "–"; };
  std::vector<const Check*> all;
  all.reserve(checks.size());
  for (const Check& check : checks) all.push_back(&check);
  const std::set<const Check*> folded = add_repeated_reasons(document, all, "cost", length);
  for (const CostCheck* check : rows_to_show(checks, length)) {
    if (folded.contains(check)) continue;
    const CostChange& cost = check->cost;
    if (check->change == Change::not_comparable) grid.remarks[grid.rows.size()] = check->detail;
    if (check->change == Change::worse) grid.remarks[grid.rows.size()] = cost.call;
    grid.rows.push_back({cost.cost, time(cost.before_us), time(cost.after_us),
                         cost.times ? time_ratio_text(*cost.times) : "", trend_cell(*check)});
  }
  const auto to_tell = std::count_if(checks.begin(), checks.end(), [](const CostCheck& check) {
    return check.cost.trend != CostTrend::same;
  });
  const std::string rest = std::ssize(grid.rows) + std::ssize(folded) < to_tell
                               ? fmt::format(" {} lists the smaller changes too.", kListAll)
                               : "";
  if (!grid.rows.empty()) document.blocks.emplace_back(std::move(grid));
  document.blocks.emplace_back(Cell(cost_tally_text(checks) + rest));
  if (std::string sensitivity = sensitivity_text(checks); !sensitivity.empty())
    document.blocks.emplace_back(Cell(std::move(sensitivity)));
}

void add_shift(Document& document, const ShiftCheck& check, const std::string& old_name) {
  Cell line(fmt::format("the new run takes {} as long as the {}, as the median of {}.",
                        time_ratio_text(check.shift.times), old_name,
                        counted(check.shift.count, "time")));
  mark_outcome(line, check.outcome);
  line.text = fmt::format("Overall speed ({}): {}", kShiftName, line.text);
  document.blocks.emplace_back(std::move(line));
}

}  // namespace cuquirks::report

#include "report/comparison_plot_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/format.h"
#include "compare/result_names.h"
#include "compare/side_by_side.h"

namespace cuquirks::report {
namespace {

// An end of the interval is null where there are too few samples for one.
Json plotted_time_ratio(const Interval& ratio) {
  const bool bounded = std::isfinite(ratio.high);
  return {{"median", ratio.median},
          {"low", bounded ? Json(ratio.low) : Json()},
          {"high", bounded ? Json(ratio.high) : Json()},
          {"short", ratio.median < 10 ? fmt::format("{:.2f}×", ratio.median)
                                      : format_number(ratio.median) + "×"},
          {"text", time_ratio_text({ratio})}};
}

Json plotted_change(const std::string& name, const std::string& timed, Change change,
                    const TimeChange& times) {
  return {{"name", name},
          {"timed", timed},
          {"change", name_of(change)},
          {"times", format_us(times.before_us) + " → " + format_us(times.after_us)},
          {"ratio", plotted_time_ratio(times.ratio)},
          {"margin_low", times.margin_low},
          {"margin_high", times.margin_high}};
}

Json plotted_changes(const ComparedResult& before, const ComparedResult& after) {
  Json changes = Json::array();
  for (const CostChange& cost : cost_changes(before, after)) {
    if (!cost.times || cost.before_us <= 0) continue;
    const double floor = kCostMarginUs / cost.before_us;
    changes.push_back(
        plotted_change(cost.cost, "cost", cost.as_difference().change,
                       {cost.before_us, cost.after_us, cost.times->ratio,
                        std::min(1 / kCostMargin, 1 - floor), std::max(kCostMargin, 1 + floor)}));
  }
  for (const Difference& found : differences(before, after, kCostMargin)) {
    if (found.change == Change::not_comparable) continue;
    if (const auto arm = larger_arm_change(*found.before, *found.after)) {
      changes.push_back(
          plotted_change(found.experiment, name_of(arm->role), found.change, arm->times));
    }
  }
  return changes;
}

}  // namespace

Json comparison_plot_data(const std::vector<ComparedResult>& results) {
  const SideBySide table(pointers_to(results), kCostMargin);
  Json speeds = Json::array(), experiments = Json::object(), costs = Json::array();
  for (const std::optional<OverallSpeed>& speed : table.speeds) {
    speeds.push_back(speed ? Json{{"ratio", plotted_time_ratio(speed->shift.times.ratio)},
                                  {"count", speed->shift.count},
                                  {"differs", speed->differs}}
                           : Json());
  }
  for (const ExperimentRow& row : table.experiments) {
    experiments[row.name] = name_of(row.disagreement);
  }
  for (const CostRow& row : table.costs) {
    costs.push_back({{"name", row.name}, {"disagreement", name_of(row.disagreement)}});
  }
  return {
      {"margin", kCostMargin},
      {"before_and_after", are_before_and_after(table.columns)},
      {"speeds", speeds},
      {"experiments", experiments},
      {"costs", costs},
      {"changes", results.size() == 2 ? plotted_changes(results[0], results[1]) : Json::array()}};
}

}  // namespace cuquirks::report

#include "report/result/cost_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"

namespace cuquirks {
namespace {

std::string median_cost_text(const Cost& cost) {
  if (cost.samples.empty()) return cost.error.empty() ? "skipped" : "error";
  return format_us(median(cost.samples));
}

// The entries read down each column, as in a listing of files.
std::string in_columns(const std::vector<const Cost*>& costs, std::size_t width) {
  constexpr std::size_t kLongestName = 40, kTimeWidth = 9, kGap = 2;
  std::size_t name_width = 0;
  for (const Cost* cost : costs) name_width = std::max(name_width, display_width(cost->name));
  name_width = std::min(name_width, kLongestName);
  const std::size_t columns = std::max<std::size_t>(1, width / (kGap + name_width + kTimeWidth));
  const std::size_t rows = (costs.size() + columns - 1) / columns;
  std::string out;
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t i = row; i < costs.size(); i += rows) {
      out += fmt::format("  {:<{}}{:>{}}", shorten(printable(costs[i]->name), name_width),
                         name_width, median_cost_text(*costs[i]), kTimeWidth);
    }
    out += '\n';
  }
  return out;
}

}  // namespace

std::string costs_in_brief(const std::vector<Cost>& costs, const Terminal& terminal) {
  std::map<std::string, std::vector<const Cost*>> by_case;
  for (const Cost& cost : costs) by_case[cost.case_name].push_back(&cost);
  std::string out;
  for (const auto& [name, of_case] : by_case) {
    out += terminal.paint(name, Colour::bold) + ": the median time of each call\n" +
           in_columns(of_case, terminal.width);
  }
  return out;
}

std::string costs_in_full(const std::vector<Cost>& costs, const Terminal& terminal) {
  Table table({"cost", "median", "fastest", "slowest", "processes", "call"});
  std::string notes;
  for (const Cost& cost : costs) {
    if (cost.samples.empty()) {
      table.add_row({cost.name, median_cost_text(cost), "", "", "0", cost.call_in_words()});
      notes += wrap(cost.error + cost.skipped, terminal.width, printable(cost.name) + ": ");
      continue;
    }
    const auto [fastest, slowest] = std::minmax_element(cost.samples.begin(), cost.samples.end());
    table.add_row({cost.name, median_cost_text(cost), format_us(*fastest), format_us(*slowest),
                   std::to_string(cost.samples.size()), cost.call_in_words()});
  }
  if (costs.size() == 1 && !costs[0].samples.empty()) {
    std::vector<std::string> samples(costs[0].samples.size());
    std::transform(costs[0].samples.begin(), costs[0].samples.end(), samples.begin(),
                   format_number);
    notes += wrap(costs[0].timed, terminal.width, "Timed: ") +
             wrap(join(samples, " "), terminal.width, "Samples, in µs: ");
  }
  return table.render(terminal) + (notes.empty() ? "" : '\n' + notes);
}

}  // namespace cuquirks

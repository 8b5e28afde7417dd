#include "report/comparison/result_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "common/format.h"

namespace cuquirks::report {
namespace {

bool is_plain_host_name(const std::string& name) {
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

// The numbers of a range must have one width, or Slurm would pad them otherwise.
std::string number_ranges(const std::set<std::pair<std::size_t, int>>& widths_and_numbers) {
  std::vector<std::string> ranges;
  for (auto first = widths_and_numbers.begin(); first != widths_and_numbers.end();) {
    const auto [width, start] = *first;
    int end = start;
    for (++first; first != widths_and_numbers.end() && *first == std::pair(width, end + 1); ++first)
      ++end;
    ranges.push_back(end == start ? fmt::format("{:0{}}", start, width)
                                  : fmt::format("{:0{}}-{:0{}}", start, width, end, width));
  }
  return join(ranges, ",");
}

}  // namespace

std::string some_of(std::vector<std::string> names, Length length, std::size_t most) {
  if (length == Length::full || names.size() <= most) return join(names, ", ");
  const std::size_t left_out = names.size() - (most - 1);
  names.resize(most - 1);
  return fmt::format("{} and {} more", join(names, ", "), left_out);
}

std::string names_text(const std::vector<const ComparedResult*>& some,
                       const std::vector<const ComparedResult*>& all, Length length) {
  struct Node {
    std::size_t results = 0, chosen = 0;
    std::set<std::pair<std::string, std::string>> gpus;
    bool named = false;
  };
  std::map<std::string, Node> nodes;
  for (const ComparedResult* result : all) ++nodes[result->host].results;
  for (const ComparedResult* result : some) {
    ++nodes[result->host].chosen;
    nodes[result->host].gpus.emplace(result->pci_bus_id, result->device_index);
  }

  std::vector<std::string> names;
  for (const ComparedResult* result : some) {
    Node& node = nodes[result->host];
    if (result->host.empty() || node.gpus.size() == 1 || node.chosen < node.results) {
      names.push_back(result->name);
    } else if (!std::exchange(node.named, true)) {
      names.push_back(fmt::format("{} ({} GPUs)", result->host, node.gpus.size()));
    }
  }
  return some_of(std::move(names), length);
}

std::string slurm_host_list(const std::vector<std::string>& hosts) {
  constexpr std::size_t kMostDigits = 9;
  std::set<std::string> parts;
  std::map<std::string, std::set<std::pair<std::size_t, int>>> numbered;
  for (const std::string& host : hosts) {
    const std::string name = host.substr(0, host.find('.'));
    if (!is_plain_host_name(name)) continue;
    const std::size_t stem = name.find_last_not_of("0123456789") + 1, digits = name.size() - stem;
    if (stem == 0 || digits == 0 || digits > kMostDigits) {
      parts.insert(name);
    } else {
      numbered[name.substr(0, stem)].emplace(digits, std::stoi(name.substr(stem)));
    }
  }
  for (const auto& [stem, numbers] : numbered) {
    parts.insert(numbers.size() == 1 ? stem + number_ranges(numbers)
                                     : fmt::format("{}[{}]", stem, number_ranges(numbers)));
  }
  return join({parts.begin(), parts.end()}, ",");
}

}  // namespace cuquirks::report

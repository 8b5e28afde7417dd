#include "compare/result_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/text_file.h"

namespace cuquirks::compare {
namespace {

std::vector<std::string> candidate_names(const ComparedResult& result) {
  std::vector<std::string> names;
  const std::string on_host = result.host.empty() ? "" : result.host + '/';
  if (!result.host.empty()) {
    names.push_back(result.host);
    if (!result.device_index.empty()) names.push_back(on_host + "gpu" + result.device_index);
    if (!result.pci_bus_id.empty()) names.push_back(on_host + result.pci_bus_id);
  }
  if (!result.label.empty()) names.push_back(result.label);
  if (result.file.empty()) {
    names.push_back("gpu" + result.device_index);
  } else {
    const std::filesystem::path path = path_from_utf8(result.file);
    const std::string stem = to_utf8((path.extension() == ".gz" ? path.stem() : path).stem());
    names.push_back(stem.find(result.host) != std::string::npos ? stem : on_host + stem);
    const std::string folder = to_utf8(path.parent_path().filename());
    if (!folder.empty()) names.push_back(fmt::format("{}/{}", folder, stem));
    names.push_back(result.file);
  }
  return names;
}

}  // namespace

void give_names(std::vector<ComparedResult>& results) {
  std::map<std::string, int> claims;
  for (const ComparedResult& result : results) {
    const std::vector<std::string> names = candidate_names(result);
    for (const std::string& name : std::set(names.begin(), names.end())) ++claims[name];
  }
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::vector<std::string> names = candidate_names(results[i]);
    const auto unique = std::find_if(names.begin(), names.end(),
                                     [&](const std::string& name) { return claims[name] == 1; });
    results[i].name = unique != names.end() ? *unique : fmt::format("{} #{}", names.back(), i + 1);
  }
}

}  // namespace cuquirks::compare

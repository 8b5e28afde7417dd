#include "report/machine_list.h"

#include "common/format.h"

namespace cuquirks {
namespace {

std::string described_fact(const Json& value) {
  if (value.is_null()) return "unknown";
  if (value.is_string()) return value;
  if (value.is_boolean()) return value == true ? "yes" : "no";
  if (value.is_number()) return dump_json(value);
  std::vector<std::string> parts;
  for (const auto& item : value.items()) {
    parts.push_back((value.is_object() ? item.key() + '=' : "") + described_fact(item.value()));
  }
  return parts.empty() ? "none" : join(parts, value.is_object() ? " " : "; ");
}

}  // namespace

Document machine_list(const Json& machines) {
  Document page;
  for (const Json& machine : machines) {
    Passage facts;
    for (const auto& fact : machine.items())
      facts.add(labelled(fact.key(), described_fact(fact.value()), 0, 26));
    page.blocks.emplace_back(std::move(facts));
  }
  return page;
}

}  // namespace cuquirks

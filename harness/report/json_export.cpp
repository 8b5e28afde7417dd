#include "compare/machine_facts.h"
#include "report/export_fields.h"
#include "report/exports.h"

namespace cuquirks::report {
namespace {

Json names_json(const std::vector<const ComparedResult*>& results) {
  Json names = Json::array();
  for (const ComparedResult* result : results) names.push_back(result->name);
  return names;
}

Json results_json(const std::vector<const ComparedResult*>& results) {
  Json list = Json::array();
  for (const ComparedResult* result : results) {
    Json experiments = Json::array();
    for (const ComparedExperiment& measured : result->experiments) {
      experiments.push_back({{"experiment", measured.name}});
      experiments.back().update(experiment_fields(&measured));
    }
    list.push_back({{"name", result->name},
                    {"file", result->file},
                    {"label", result->label},
                    {"host_name", result->host.empty() ? Json() : Json(result->host)},
                    {"machine", result->facts},
                    {"warnings", result->warnings}});
    list.back()["experiments"] = std::move(experiments);
    Json& costs = list.back()["costs"] = Json::object();
    for (const ComparedCost& cost : result->costs) {
      costs[cost.name] = cost.samples.empty() ? Json() : rounded_figure(median(cost.samples));
    }
  }
  return list;
}

Json change_json(const Difference& found) {
  return {{"experiment", found.experiment},
          {"change", name_of(found.change)},
          {"detail", found.detail}};
}

Json changes_json(const std::vector<Difference>& differences) {
  Json list = Json::array();
  for (const Difference& found : differences) list.push_back(change_json(found));
  return list;
}

Json odd_facts_json(const std::vector<OddFact>& odd_facts) {
  Json list = Json::array();
  for (const OddFact& odd : odd_facts) {
    list.push_back({{"key", odd.key},
                    {"value", odd.value},
                    {"usual", odd.usual},
                    {"results", names_json(odd.results)}});
  }
  return list;
}

Json cost_change_json(const CostChange& cost, const Difference& found) {
  const auto time = [](double us) { return us > 0 ? rounded_figure(us) : Json(); };
  Json out{{"cost", cost.cost},
           {"call", cost.call},
           {"change", name_of(found.change)},
           {"trend", name_of(cost.trend)},
           {"sure", cost.is_sure},
           {"detail", found.detail},
           {"before_us", time(cost.before_us)},
           {"after_us", time(cost.after_us)}};
  out.update(ratio_fields(cost.times));
  return out;
}

Json shift_json(const Shift& shift, const Difference& found) {
  Json out{{"change", name_of(found.change)}, {"times", shift.count}};
  out.update(ratio_fields(shift.times));
  return out;
}

void add_pair_json(const ComparedResult& before, const ComparedResult& after, double margin,
                   Json& out) {
  const std::vector<Difference> experiments = differences(before, after, margin);
  const std::vector<CostChange> costs = cost_changes(before, after, margin);
  out["changes"] = changes_json(experiments);
  out["costs"] = Json::array();
  for (const CostChange& cost : costs)
    out["costs"].push_back(cost_change_json(cost, cost.as_difference()));
  if (const auto shift = overall_shift(experiments, costs, are_paired(before, after))) {
    out["shift"] = shift_json(*shift, shift->as_difference(margin));
  }
}

Json gpu_json(const GatedGpu& gpu) {
  Json changes = Json::array();
  for (const Check& check : gpu.checks) {
    changes.push_back(change_json(check));
    changes.back()["gate"] = name_of(check.outcome);
  }
  Json shift;
  if (const auto& check = gpu.shift_check) {
    shift = shift_json(check->shift, *check);
    shift["gate"] = name_of(check->outcome);
  }
  const bool paired = gpu.before != nullptr && gpu.after != nullptr;
  return {{"baseline", gpu.before != nullptr ? Json(gpu.before->name) : Json()},
          {"result", gpu.after != nullptr ? Json(gpu.after->name) : Json()},
          {"gate", name_of(gpu.outcome)},
          {"differs", paired ? Json(differing_facts({gpu.before, gpu.after})) : Json::array()},
          {"changes", changes},
          {"shift", shift}};
}

}  // namespace

std::string json_text(const PeerComparison& comparison) {
  const std::vector<const ComparedResult*>& results = comparison.results;
  Json out{{"differs", differing_facts(results)},
           {"changes", nullptr},
           {"costs", nullptr},
           {"shift", nullptr},
           {"groups", Json::array()},
           {"odd_machines", odd_facts_json(comparison.odd_facts)},
           {"odd_results", Json::array()}};
  if (results.size() == 2) add_pair_json(*results[0], *results[1], comparison.margin, out);
  for (const Group& group : comparison.groups) {
    out["groups"].push_back({{"name", group.typical.name}, {"results", names_json(group.members)}});
  }
  for (const OddResult& odd : comparison.odd_results) {
    out["odd_results"].push_back(
        {{"result", odd.result->name}, {"changes", changes_json(odd.differences)}});
  }
  out["results"] = results_json(results);
  return pretty_json(out);
}

std::string json_text(const Gate& gate) {
  Json out{{"gate", name_of(gate.passed() ? GateOutcome::passed : GateOutcome::failed)},
           {"odd_machines", odd_facts_json(find_odd_facts(gate.results))},
           {"pairs", Json::array()},
           {"margin", gate.margin},
           {"costs", Json::array()},
           {"unreadable", Json::array()},
           {"baseline", nullptr},
           {"results", nullptr}};
  for (const GatedGpu& gpu : gate.gpus) {
    out["pairs"].push_back(gpu_json(gpu));
    for (const CostCheck& check : gpu.cost_checks) {
      Json& cost = out["costs"].emplace_back(cost_change_json(check.cost, check));
      cost["gate"] = name_of(check.outcome);
      cost["result"] = gpu.either().name;
    }
  }
  for (const Check& file : gate.unreadable) {
    out["unreadable"].push_back(
        {{"file", file.experiment}, {"detail", file.detail}, {"gate", name_of(file.outcome)}});
  }
  out["baseline"] = results_json(gate.baseline);
  out["results"] = results_json(gate.results);
  return pretty_json(out);
}

}  // namespace cuquirks::report

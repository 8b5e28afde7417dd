#include <algorithm>

#include "common/format.h"
#include "compare/machine_facts.h"
#include "report/export_fields.h"
#include "report/exports.h"

namespace cuquirks::report {
namespace {

std::string csv_field(const std::string& raw) {
  std::string text = printable(raw);
  // A spreadsheet would run such text as a formula, quoted or not.
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@").find(text[first]) != text.npos) {
    text.insert(0, 1, '\'');
  }
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// One row for each result and experiment or cost, which is what pivot tables and data frames take.
class CsvWriter {
 public:
  CsvWriter(const std::vector<const ComparedResult*>& results,
            const std::vector<std::string>& last_columns)
      : facts_{"gpu_name", "driver_version", "driver_model"} {
    for (const std::string& key : differing_facts(results)) {
      if (std::find(facts_.begin(), facts_.end(), key) == facts_.end()) facts_.push_back(key);
    }
    text_ = "result,file,label,host_name,experiment";
    const Json fields = experiment_fields(nullptr);
    for (const auto& field : fields.items()) text_ += ',' + field.key();
    for (const std::string& column : last_columns) text_ += ',' + column;
    for (const std::string& key : facts_) text_ += ',' + csv_field(key);
    has_costs_ = !cost_names(results).empty();
    const Json times = has_costs_ ? time_fields({}) : Json::object();
    for (const auto& field : times.items()) text_ += ",cost_" + field.key();
    text_ += '\n';
  }

  void add(const ComparedResult& result, const std::string& experiment,
           const ComparedExperiment* measured, const Json& last_values) {
    add_row(result, experiment, experiment_fields(measured), last_values, time_fields({}));
  }

  // For a cost, the shift or an unreadable file, none of which has a verdict.
  void add_times(const ComparedResult& result, const std::string& name, const Json& last_values,
                 const CostChange& times) {
    Json no_experiment = experiment_fields(nullptr);
    no_experiment["verdict"] = nullptr;
    add_row(result, name, no_experiment, last_values, time_fields(times));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static Json time_fields(const CostChange& cost) {
    Json fields{{"us", cost.after_us > 0 ? rounded_figure(cost.after_us) : Json()},
                {"baseline_us", cost.before_us > 0 ? rounded_figure(cost.before_us) : Json()}};
    fields.update(ratio_fields(cost.times));
    return fields;
  }

  void add_values(const Json& values) {
    for (const Json& value : values) {
      text_ += ',';
      if (value.is_null()) continue;
      text_ += value.is_string() ? csv_field(value.get<std::string>()) : dump_json(value);
    }
  }

  void add_row(const ComparedResult& result, const std::string& name, const Json& figures,
               const Json& last_values, const Json& times) {
    text_ += csv_field(result.name);
    for (const std::string& text : {result.file, result.label, result.host, name}) {
      text_ += ',' + csv_field(text);
    }
    add_values(figures);
    add_values(last_values);
    for (const std::string& key : facts_) {
      const bool known = result.facts.contains(key) || key == kAllVariables;
      text_ += ',' + (known ? csv_field(fact_value(result, key)) : "");
    }
    if (has_costs_) add_values(times);
    text_ += '\n';
  }

  std::vector<std::string> facts_;
  bool has_costs_ = false;
  std::string text_;
};

// What the second of two results changed, or else how each odd one differs from its peers.
std::map<const ComparedResult*, std::vector<Difference>> notable_differences(
    const PeerComparison& comparison) {
  if (comparison.results.size() == 2) {
    return {{comparison.results[1],
             differences(*comparison.results[0], *comparison.results[1], comparison.margin)}};
  }
  std::map<const ComparedResult*, std::vector<Difference>> notable;
  for (const OddResult& odd : comparison.odd_results) notable[odd.result] = odd.differences;
  return notable;
}

}  // namespace

std::string csv_text(const PeerComparison& comparison) {
  std::map<const ComparedResult*, std::string> groups;
  for (const Group& group : comparison.groups) {
    for (const ComparedResult* member : group.members) groups[member] = group.typical.name;
  }
  auto notable = notable_differences(comparison);
  const std::vector<std::string> experiments = experiment_names(comparison.results);
  const ComparedResult nothing;
  CsvWriter csv(comparison.results, {"change", "detail", "group"});
  for (const ComparedResult* result : comparison.results) {
    for (const std::string& experiment : experiments) {
      Json last{nullptr, nullptr, groups[result]};
      for (const Difference& found : notable[result]) {
        if (found.experiment == experiment) last = {name_of(found.change), found.detail, last[2]};
      }
      csv.add(*result, experiment, result->find(experiment), last);
    }
    const bool is_second_of_two = comparison.results.size() == 2 && result == comparison.results[1];
    for (const CostChange& cost : cost_changes(is_second_of_two ? *comparison.results[0] : nothing,
                                               *result, comparison.margin)) {
      Json last{nullptr, nullptr, groups[result]};
      for (const Difference& found :
           is_second_of_two ? std::vector{cost.as_difference()} : notable[result]) {
        if (found.experiment == cost.cost) last = {name_of(found.change), found.detail, last[2]};
      }
      csv.add_times(*result, cost.cost, last, cost);
    }
  }
  return csv.text();
}

std::string csv_text(const Gate& gate) {
  std::vector<const ComparedResult*> all = gate.results;
  all.insert(all.end(), gate.baseline.begin(), gate.baseline.end());
  const std::vector<std::string> old_keys{"verdict", "ratio", "control_us", "provoked_us", "onset"};
  std::vector<std::string> columns{"change", "detail", "gate"};
  for (const std::string& key : old_keys) columns.push_back("baseline_" + key);

  CsvWriter csv(all, columns);
  const auto last_values = [&](const Check& check) {
    Json last{name_of(check.change), check.detail, name_of(check.outcome)};
    const Json old_fields = experiment_fields(check.before);
    for (const std::string& key : old_keys) last.push_back(old_fields.at(key));
    return last;
  };
  const auto add_times = [&](const ComparedResult& result, const Check& check,
                             const CostChange& times) {
    Json last = last_values(check);
    last[3] = nullptr;  // baseline_verdict
    csv.add_times(result, check.experiment, last, times);
  };
  for (const GatedGpu& gpu : gate.gpus) {
    const ComparedResult& result = gpu.either();
    for (const Check& check : gpu.checks)
      csv.add(result, check.experiment, check.after, last_values(check));
    for (const CostCheck& check : gpu.cost_checks) add_times(result, check, check.cost);
    // Programs that predate costs expect a row for each experiment and no other, unless it fails.
    if (const auto& check = gpu.shift_check;
        check && (!gpu.cost_checks.empty() || check->outcome != GateOutcome::passed)) {
      add_times(result, *check, {.times = check->shift.times});
    }
    if (gpu.before != nullptr && gpu.after != nullptr) continue;
    const char* why = gpu.after == nullptr ? "no new result" : "not in the baseline";
    csv.add(result, "", nullptr,
            last_values({{"", nullptr, nullptr, Change::not_comparable, why}, gpu.outcome}));
  }
  for (const Check& file : gate.unreadable) {
    csv.add({.name = file.experiment, .file = file.experiment}, "", nullptr, last_values(file));
  }
  return csv.text();
}

}  // namespace cuquirks::report

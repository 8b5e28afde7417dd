#include <cmath>

#include "results/result_file.h"

namespace cuquirks {
namespace {

// Derived figures only: samples are written as they were measured.
double rounded(double value) { return std::round(value * 1e4) / 1e4; }

template <class T, class Convert>
Json list_of(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json interval_json(const char* middle, const std::optional<Interval>& interval) {
  if (!interval) return nullptr;
  return {{middle, rounded(interval->median)},
          {"low", rounded(interval->low)},
          {"high", rounded(interval->high)}};
}

Json onset_json(const std::optional<Onset>& onset) {
  if (!onset) return nullptr;
  return {{"parameter", onset->parameter},
          {"value", onset->value},
          {"rising", onset->rising},
          {"spared", onset->spared ? Json(*onset->spared) : Json()}};
}

Json point_json(const SweepPoint& point) {
  return {{"value", point.value},
          {"verdict", name_of(point.verdict)},
          {"effect", interval_json("ratio", point.ratio)},
          {"control", point.control},
          {"samples", point.samples}};
}

Json arm_json(const Arm& arm, const char* unit) {
  Json out{{"name", arm.name},
           {"role", name_of(arm.role)},
           {"description", arm.description},
           {"process", name_of(arm.process)}};
  if (!arm.process_name.empty()) out["process_name"] = arm.process_name;
  if (!arm.environment.empty()) out["environment"] = arm.environment;
  out["unit"] = unit;
  out["samples"] = arm.samples;
  if (!arm.readings.empty()) out["readings"] = arm.readings;
  if (arm.void_samples > 0) out["void_samples"] = arm.void_samples;
  if (!arm.skipped.empty()) out["skipped"] = arm.skipped;
  if (arm.mps_failed) out["mps_failed"] = true;
  if (!arm.error.empty()) out["error"] = arm.error;
  out["works"] = arm.outcome ? Json(arm.outcome == CureOutcome::works) : Json();
  if (arm.outcome) {
    out["outcome"] = name_of(*arm.outcome);
    out["removed"] = rounded(arm.removed);
  }
  if (arm.onset) out["onset"] = onset_json(arm.onset);
  if (!arm.sweep.empty()) out["sweep"] = list_of(arm.sweep, point_json);
  return out;
}

// What a repeat has too.
Json measurement_json(const Experiment& experiment) {
  const Threshold& threshold = experiment.threshold;
  const char* unit = threshold.counts_violations ? "violations" : "us";
  Json out{{"name", experiment.name},
           {"verdict", name_of(experiment.verdict)},
           {"reason", experiment.reason},
           {"effect", interval_json("ratio", experiment.ratio)},
           {"difference", interval_json("us", experiment.difference_us)},
           {"threshold",
            {{"ratio", threshold.ratio},
             {"floor_us", threshold.floor_us},
             {"counts_violations", threshold.counts_violations}}},
           {"process_spread", rounded(experiment.process_spread)},
           {"onset", onset_json(experiment.onset)},
           {"swept_parameter", experiment.swept_parameter},
           {"parameters", experiment.parameters},
           {"requested_parameters", experiment.requested_parameters},
           {"blocker_parameter", experiment.blocker_parameter},
           {"warnings", experiment.warnings},
           {"seconds", rounded(experiment.seconds)},
           {"arms", list_of(experiment.arms, [&](const Arm& arm) { return arm_json(arm, unit); })}};
  if (experiment.blocker_us > 0) out["blocker_us"] = experiment.blocker_us;
  if (experiment.disturbed) out["disturbed"] = true;
  return out;
}

// The samples go to the experiment's own arm, so that a script finds all of an arm's in one place.
void add_repeat_json(const Experiment& repeat, Json& experiment) {
  Json out = measurement_json(repeat);
  for (std::size_t i = 0; i < repeat.arms.size(); ++i) {
    Json& arm = out["arms"][i];
    Json& all = experiment["arms"].at(i)["repeat_samples"];
    for (const double sample : repeat.arms[i].samples) all.push_back(sample);
    arm["rounds"] = repeat.arms[i].samples.size();
    arm.erase("samples");
  }
  experiment["repeats"].push_back(std::move(out));
}

Json experiment_json(const Experiment& experiment) {
  Json out{{"name", experiment.name},
           {"claim", experiment.claim},
           {"version", experiment.version},
           {"documented", name_of(experiment.documented)},
           {"documented_at", experiment.documented_at},
           {"documented_in_part", experiment.documented_in_part},
           {"minimal_program", experiment.minimal_program},
           {"minimal_arguments", experiment.minimal_arguments},
           {"timed", experiment.timed},
           {"trigger", experiment.trigger},
           {"expected", experiment.expected},
           {"cause", experiment.cause}};
  if (!experiment.swept_meaning.empty()) out["swept_meaning"] = experiment.swept_meaning;
  if (experiment.drift > 1) out["drift"] = experiment.drift;
  if (experiment.varies_between_processes) out["varies_between_processes"] = true;
  if (experiment.on_request) out["on_request"] = true;
  if (experiment.attaches_cupti) out["attaches_cupti"] = true;
  out.update(measurement_json(experiment));
  for (const Experiment& repeat : experiment.repeats) add_repeat_json(repeat, out);
  out["evidence"] = experiment.evidence;
  return out;
}

Json case_json(const Case& anomaly) {
  Json out{{"name", anomaly.name},
           {"summary", anomaly.summary},
           {"cause", anomaly.cause},
           {"tags", anomaly.tags},
           {"version", anomaly.version},
           {"source_hash", anomaly.source_hash},
           {"attaches_cupti", anomaly.attaches_cupti}};
  for (std::size_t i = 0; i < anomaly.host.size(); ++i) {
    if (!anomaly.host.at(i).empty())
      out["host"][name_of(static_cast<HostFigure>(i))] = anomaly.host.at(i);
  }
  out["experiments"] = list_of(anomaly.experiments, experiment_json);
  return out;
}

Json cost_json(const Cost& cost) {
  Json out{{"case", cost.case_name}, {"name", cost.name}, {"version", cost.version},
           {"call", cost.call},      {"unit", "us"},      {"samples", cost.samples}};
  if (!cost.mean_samples.empty()) out["mean_samples"] = cost.mean_samples;
  if (!cost.p99_samples.empty()) out["p99_samples"] = cost.p99_samples;
  if (!cost.group.empty()) out["group"] = cost.group;
  if (!cost.skipped.empty()) out["skipped"] = cost.skipped;
  if (!cost.error.empty()) out["error"] = cost.error;
  if (!cost.disturbed.empty()) out["disturbed"] = cost.disturbed;
  if (!cost.call_detail.empty()) out["call_detail"] = cost.call_detail;
  if (!cost.explanation.empty()) out["explanation"] = cost.explanation;
  out["timed"] = cost.timed;
  out["code"] = cost.code;
  if (!cost.declarations.empty()) out["declarations"] = cost.declarations;
  if (cost.at_start) out["at_start"] = true;
  if (cost.host_memory_bound) out["host_memory_bound"] = true;
  return out;
}

}  // namespace

std::string result_text(const Result& result) {
  return pretty_json({{"format_version", kFormatVersion},
                      {"context", result.context},
                      {"benchmarks", result.benchmarks},
                      {"cases", list_of(result.cases, case_json)},
                      {"costs", list_of(result.costs, cost_json)}});
}

}  // namespace cuquirks

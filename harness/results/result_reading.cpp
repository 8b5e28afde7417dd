#include <algorithm>
#include <fstream>
#include <set>
#include <tuple>

#include "common/json_reader.h"
#include "common/text_file.h"
#include "results/result_file.h"
#include "results/verdict.h"

namespace cuquirks {

constexpr std::size_t kMostStoredRepeats = 100;

// These overloads are found through their arguments' namespace, so they cannot be anonymous.
static void read(const JsonReader& from, Verdict& to) { to = from.one_of(Verdict::error); }
static void read(const JsonReader& from, Role& to) { to = from.one_of(Role::cure); }
static void read(const JsonReader& from, ProcessKind& to) { to = from.one_of(ProcessKind::mps); }
static void read(const JsonReader& from, Documented& to) { to = from.one_of(Documented::yes); }
static void read(const JsonReader& from, CureOutcome& to) {
  to = from.one_of(CureOutcome::undecided);
}

static Interval read_interval(const JsonReader& from, const char* middle) {
  return {from.at(middle).as<double>(), from.at("low").as<double>(), from.at("high").as<double>()};
}

template <class Named>
static void read_distinct(const JsonReader& from, std::vector<Named>& to) {
  std::set<std::string> names;
  from.each_item([&](const JsonReader& item) {
    read(item, to.emplace_back());
    item.at("name").expect(names.insert(to.back().name).second, "unique");
  });
}

static void read(const JsonReader& from, Threshold& to) {
  from.get("ratio", to.ratio);
  from.get("floor_us", to.floor_us);
  from.get("counts_violations", to.counts_violations);
}

static void read(const JsonReader& from, Onset& to) {
  read(from.at("parameter"), to.parameter);
  read(from.at("value"), to.value);
  from.get("rising", to.rising);
  from.get("spared", to.spared);
}

static void read(const JsonReader& from, SweepPoint& to) {
  read(from.at("value"), to.value);
  read(from.at("verdict"), to.verdict);
  to.ratio = read_interval(from.at("effect"), "ratio");
  from.get("control", to.control);
  from.get("samples", to.samples);
}

static void read(const JsonReader& from, Arm& to) {
  read(from.at("name"), to.name);
  read(from.at("role"), to.role);
  from.get("samples", to.samples);
  from.get("description", to.description);
  from.get("process", to.process);
  from.get("process_name", to.process_name);
  from.get("environment", to.environment);
  from.get("readings", to.readings);
  from.get("void_samples", to.void_samples);
  from.get("skipped", to.skipped);
  // Released results say this only in the reason.
  to.mps_failed = to.skipped.starts_with("the MPS daemon did not start: ") ||
                  to.skipped.starts_with("MPS takes no client here: ");
  from.get("mps_failed", to.mps_failed);
  from.get("error", to.error);
  if (const auto works = from.find("works")) {
    to.outcome = works->as<bool>() ? CureOutcome::works : CureOutcome::fails;
  }
  from.get("outcome", to.outcome);
  from.get("removed", to.removed);
  from.get("onset", to.onset);
  from.get("sweep", to.sweep);
}

static void read_measurement(const JsonReader& from, Experiment& to) {
  read(from.at("name"), to.name);
  from.get("verdict", to.verdict);
  read_distinct(from.at("arms"), to.arms);
  from.get("claim", to.claim);
  from.get("version", to.version);
  from.get("reason", to.reason);
  if (const auto effect = from.find("effect")) to.ratio = read_interval(*effect, "ratio");
  if (const auto added = from.find("difference")) to.difference_us = read_interval(*added, "us");
  from.get("threshold", to.threshold);
  from.get("process_spread", to.process_spread);
  from.get("drift", to.drift);
  to.varies_between_processes = to.drift > 1;
  from.get("varies_between_processes", to.varies_between_processes);
  from.get("on_request", to.on_request);
  from.get("attaches_cupti", to.attaches_cupti);
  from.get("blocker_us", to.blocker_us);
  from.get("onset", to.onset);
  from.get("swept_parameter", to.swept_parameter);
  from.get("swept_meaning", to.swept_meaning);
  from.get("further_sweep_values", to.further_sweep_values);
  from.get("parameters", to.parameters);
  from.get("requested_parameters", to.requested_parameters);
  from.get("blocker_parameter", to.blocker_parameter);
  from.get("documented", to.documented);
  from.get("documented_at", to.documented_at);
  from.get("documented_in_part", to.documented_in_part);
  from.get("minimal_program", to.minimal_program);
  from.get("minimal_arguments", to.minimal_arguments);
  from.get("timed", to.timed);
  from.get("trigger", to.trigger);
  from.get("expected", to.expected);
  from.get("cause", to.cause);
  from.get("warnings", to.warnings);
  // Released results say only in a warning that the harness lengthened the blocker.
  for (const std::string& warning : to.warnings) {
    if (!warning.starts_with(to.blocker_parameter + " was raised to")) continue;
    to.requested_parameters.try_emplace(to.blocker_parameter, kUnknownRequest);
  }
  from.get("seconds", to.seconds);
  from.get("evidence", to.evidence);
  from.get("disturbed", to.disturbed);
}

// A repeat has the experiment's arms, and each says how many of that arm's repeat_samples are its.
static void read_repeats(const JsonReader& from, Experiment& to) {
  const auto repeats = from.find("repeats");
  if (!repeats) return;
  std::vector<std::vector<double>> samples;
  from.at("arms").each_item(
      [&](const JsonReader& arm) { arm.get("repeat_samples", samples.emplace_back()); });
  std::vector<std::ptrdiff_t> taken(samples.size());
  repeats->expect(repeats->json().size() <= kMostStoredRepeats, "a list of at most 100");
  repeats->each_item([&](const JsonReader& item) {
    Experiment& repeat = to.repeats.emplace_back();
    read_measurement(item, repeat);
    const JsonReader arms = item.at("arms");
    arms.expect(std::ranges::equal(repeat.arms, to.arms, {}, &Arm::name, &Arm::name),
                "the experiment's own arms");
    std::size_t i = 0;
    arms.each_item([&](const JsonReader& arm) {
      const int rounds = arm.at("rounds").as<int>();
      arm.at("rounds").expect(rounds >= 0 && taken[i] + rounds <= std::ssize(samples[i]),
                              "at most what is left of the arm's repeat_samples");
      const auto first = samples[i].begin() + taken[i];
      repeat.arms[i].samples.assign(first, first + rounds);
      taken[i++] += rounds;
    });
  });
}

static void read(const JsonReader& from, Experiment& to) {
  read_measurement(from, to);
  read_repeats(from, to);
  // Released versions did not count stalls, and called such an experiment absent.
  const Arm *control = to.arm(Role::control), *provoked = to.arm(Role::provoked);
  if (to.verdict == Verdict::absent && control != nullptr && provoked != nullptr &&
      count_stalls(control->samples, provoked->samples, to.threshold).provoked_stalls_more) {
    const Judgement judged = judge(control->samples, provoked->samples, to.threshold);
    to.verdict = judged.verdict;
    to.reason = judged.reason;
  }
}

static void read_times(const JsonReader& from, const char* key, std::vector<double>& to) {
  from.get(key, to);
  if (std::ranges::any_of(to, [](double us) { return us < 0; }))
    from.at(key).expect(false, "times of zero or more");
}

static void read_declaration(const JsonReader& from, Case& to) {
  read_distinct(from.at("experiments"), to.experiments);
  from.get("summary", to.summary);
  from.get("cause", to.cause);
  from.get("tags", to.tags);
  from.get("version", to.version);
  from.get("source_hash", to.source_hash);
  // Released results have only the tag.
  to.attaches_cupti = std::find(to.tags.begin(), to.tags.end(), "profiling") != to.tags.end();
  from.get("attaches_cupti", to.attaches_cupti);
}

static void read(const JsonReader& from, Cost& to) {
  read(from.at("name"), to.name);
  from.get("version", to.version);
  from.get("call", to.call);
  from.get("call_detail", to.call_detail);
  from.get("explanation", to.explanation);
  from.get("code", to.code);
  from.get("declarations", to.declarations);
  from.get("timed", to.timed);
  from.get("disturbed", to.disturbed);
  from.get("at_start", to.at_start);
  from.get("host_memory_bound", to.host_memory_bound);
  read_times(from, "samples", to.samples);
  read_times(from, "mean_samples", to.mean_samples);
  read_times(from, "p99_samples", to.p99_samples);
  from.get("skipped", to.skipped);
  from.get("error", to.error);
  from.get("group", to.group);
}

static void read_measured_costs(const JsonReader& from, std::vector<Cost>& to) {
  std::set<std::string> paths;
  from.each_item([&](const JsonReader& item) {
    Cost& cost = to.emplace_back();
    read(item.at("case"), cost.case_name);
    read(item, cost);
    // A name such as pointer-attribute-pinned starts with the kind of work.
    if (cost.group.empty()) cost.group = cost.name.substr(0, cost.name.find('-'));
    item.at("name").expect(paths.insert(cost.path()).second, "unique");
  });
}

// A result has more than a declaration: it must say what was found.
static void read(const JsonReader& from, Case& to) {
  read(from.at("name"), to.name);
  read_declaration(from, to);
  if (const auto host = from.find("host")) {
    for (std::size_t i = 0; i < to.host.size(); ++i)
      read_times(*host, name_of(static_cast<HostFigure>(i)), to.host.at(i));
  }
  from.at("experiments").each_item([](const JsonReader& experiment) {
    std::ignore = experiment.at("verdict");
    experiment.at("arms").each_item([](const JsonReader& arm) { std::ignore = arm.at("samples"); });
  });
}

Case declared_case_from_json(const Json& description) {
  Case declared;
  read_declaration(JsonReader(description), declared);
  return declared;
}

std::vector<Cost> declared_costs_from_json(const Json& description) {
  std::vector<Cost> declared;
  if (const auto costs = JsonReader(description).find("costs")) read_distinct(*costs, declared);
  return declared;
}

static void check_context(const JsonReader& context) {
  std::string text;
  for (const char* key : {"gpu_name", "driver_version", "user_mode_driver_version", "pair_id",
                          "versus", "cuda_runtime_version", "os", "driver_model", "label"}) {
    context.get(key, text);
  }
  double seconds = 0;
  context.get("wall_seconds", seconds);
  std::vector<std::string> warnings;
  context.get("warnings", warnings);
  std::map<std::string, std::string> environment;
  context.get("environment", environment);
}

Result result_from_json(const Json& document) {
  if (!document.is_object() || !document.contains("format_version")) {
    throw NotAResult("is not a cuquirks result: it has no \"format_version\"");
  }
  if (!document.contains("context") && !document.contains("cases") && document.size() > 1) {
    throw NotAResult("is not a cuquirks result: it has no \"context\" and no \"cases\"");
  }
  const JsonReader root(document);
  const auto version = root.at("format_version").as<int>();
  if (version > kFormatVersion) {
    throw InputError(
        fmt::format("has format_version {}, but this cuquirks reads up to {}: update it", version,
                    kFormatVersion));
  }
  root.at("format_version").expect(version >= 1, "1 or more");

  Result result;
  check_context(root.at("context"));
  result.context = root.at("context").json();
  if (const auto rows = root.find("benchmarks")) {
    rows->expect(rows->json().is_array(), "a list");
    result.benchmarks = rows->json();
  }
  read_distinct(root.at("cases"), result.cases);
  if (const auto costs = root.find("costs")) read_measured_costs(*costs, result.costs);
  return result;
}

// For a file that cannot be parsed, its first key is all there is to go by.
static bool starts_like_another_document(const std::filesystem::path& path) {
  std::string head(256, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  // That leaves only the ASCII of the text, in whichever encoding it was saved.
  std::erase_if(head, [](char c) { return c <= ' ' || c > '~'; });
  if (head.starts_with('[')) return true;
  const std::size_t end = head.find('"', 2);
  if (!head.starts_with("{\"") || end == std::string::npos) return false;
  const std::set<std::string> keys{"format_version", "context", "benchmarks", "cases", "costs"};
  return !keys.contains(head.substr(2, end - 2));
}

Result read_result(const std::filesystem::path& path, JsonSkip skip) {
  std::string prefix;  // reading the file names it by itself
  Json document;
  try {
    const std::string text = read_text_file(path, kMaxResultBytes);
    prefix = to_utf8(path) + ": ";
    document = parse_json(text, skip);
    return result_from_json(document);
  } catch (const NotAResult& error) {
    throw NotAResult(prefix + error.what());
  } catch (const InputError& error) {
    std::error_code unknown;
    const bool foreign = document.is_null() && std::filesystem::is_regular_file(path, unknown) &&
                         starts_like_another_document(path);
    if (foreign) throw NotAResult(prefix + error.what());
    throw InputError(prefix + error.what());
  }
}

}  // namespace cuquirks

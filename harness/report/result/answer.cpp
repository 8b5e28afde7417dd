#include "report/result/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/cuda_variables.h"
#include "common/format.h"
#include "common/text_file.h"
#include "compare/assessment.h"

namespace cuquirks::reference {
namespace {

Cell cannot_tell() { return {"Cannot tell", Colour::yellow}; }

std::string fact_or_unknown(const Result& result, const char* key) {
  return result.fact(key).empty() ? "unknown" : result.fact(key);
}

// Empty if the reference can say what is normal for this machine.
std::string how_reference_is_unlike(const Result& result, const Result& reference) {
  std::vector<std::string> ways;
  if (!same_gpu_family(result, reference)) {
    ways.push_back(fmt::format("another GPU family (compute capability {}, against {} here)",
                               fact_or_unknown(reference, "compute_capability"),
                               fact_or_unknown(result, "compute_capability")));
  }
  if (!same_driver_model(result, reference)) {
    ways.push_back(fmt::format("another driver model ({}, against {} here)",
                               fact_or_unknown(reference, "driver_model"),
                               fact_or_unknown(result, "driver_model")));
  }
  return join(ways, " and ");
}

bool is_same_run(const Result& a, const Result& b) {
  return !a.fact("date").empty() && a.context == b.context;
}

bool has_other_toolkit(const Result& result, const Result& reference) {
  const std::vector<long> here = version_numbers(result.fact("cuda_runtime_version")),
                          there = version_numbers(reference.fact("cuda_runtime_version"));
  return !here.empty() && !there.empty() && here[0] != there[0];
}

// Where to start looking for the cause of a departure.
std::vector<std::string> suspects(const Result& result, const Result& reference) {
  std::vector<std::string> found;
  const Json variables = result.context.value("environment", Json::object()),
             usual = reference.context.value("environment", Json::object());
  for (const auto& [name, value] : variables.items()) {
    if (steers_cuda(name) && (!usual.contains(name) || usual.at(name) != value))
      found.push_back(name + '=' + value.get<std::string>());
  }
  for (const auto& [key, title] : {std::pair("mps", "MPS"), {"mig", "MIG"}}) {
    if (result.fact(key) == "true" && reference.fact(key) != "true") found.emplace_back(title);
  }
  if (has_other_toolkit(result, reference))
    found.push_back("a build with CUDA " + result.fact("cuda_runtime_version"));
  if (const std::string driver = user_mode_driver(result);
      !driver.empty() && driver != user_mode_driver(reference)) {
    found.push_back("driver " + driver);
  }
  if (!result.context.value("warnings", Json::array()).empty())
    found.emplace_back("the warnings above");
  return found;
}

std::string left_out_text(const Assessment& assessment) {
  constexpr std::array kReasons{"inconclusive",
                                "skipped",
                                "without a verdict in the reference",
                                "at another version than in the reference",
                                "with other parameters than in the reference",
                                "too near the threshold",
                                "known to vary with the host"};
  std::vector<std::string> parts;
  parts.reserve(assessment.left_out.size());
  for (const auto& [why, count] : assessment.left_out)
    parts.push_back(fmt::format("{} {}", count, kReasons.at(static_cast<std::size_t>(why))));
  return fmt::format("Experiments left out: {}.", join(parts, ", "));
}

std::string relative_times_text(const RelativeTimes& times) {
  return fmt::format(
      "Calls typically take {:.2f}× as long as on the reference. Times differ between healthy "
      "hosts{}.",
      times.typical,
      times.slowest_cost.empty() ? ""
                                 : fmt::format(", but {} stands out: it takes {}× as long",
                                               times.slowest_cost, format_number(times.slowest)));
}

std::size_t count_left_out(const Assessment& assessment, LeftOut why) {
  const auto found = assessment.left_out.find(why);
  return found != assessment.left_out.end() ? found->second : 0;
}

std::pair<Cell, std::string> conclude(const Result& result, const Result& reference,
                                      const Assessment& assessment) {
  const std::string& name = assessment.departures.reference;
  const std::size_t different = assessment.departures.by_experiment.size(),
                    compared = different + assessment.alike;
  const std::string experiments = counted(compared, "experiment");
  if (is_same_run(result, reference)) {
    return {{"Yes", Colour::green},
            fmt::format(": this recorded run is itself the reference {}.", name)};
  }
  if (const std::string unlike = how_reference_is_unlike(result, reference); !unlike.empty()) {
    return {cannot_tell(),
            fmt::format(": the nearest reference, {}, has {}, so differences are to be expected.{}",
                        name, unlike,
                        compared == 0 ? ""
                                      : fmt::format(" This machine differs from it in {} of {}.",
                                                    different, experiments))};
  }
  if (different > 0) {
    // The runtime is linked into the cases, and some of the anomalies are its own.
    return {has_other_toolkit(result, reference) ? Cell("Perhaps not", Colour::yellow)
                                                 : Cell("No", Colour::red),
            fmt::format(": it differs from the reference {} in {} of {}.", name, different,
                        experiments)};
  }
  const std::string as_usual = counted(compared, "experiment behaves", "experiments behave") +
                               " as on the reference " + name;
  const std::string otherwise = compared == 0 ? "" : " Apart from that, " + as_usual + '.';
  if (assessment.errors > 0) {
    return {cannot_tell(),
            fmt::format(": {} failed.{}", counted(assessment.errors, "measurement"), otherwise)};
  }
  if (!assessment.unchecked_wrong_data.empty()) {
    return {cannot_tell(),
            fmt::format(": {} showed wrong data, and cannot be compared with the reference.{}",
                        listed(assessment.unchecked_wrong_data), otherwise)};
  }
  if (compared == 0) {
    return {cannot_tell(),
            fmt::format(": this run has no verdict to compare with the reference {}.", name)};
  }
  if (count_left_out(assessment, LeftOut::inconclusive) +
          count_left_out(assessment, LeftOut::skipped) +
          count_left_out(assessment, LeftOut::other_version) +
          count_left_out(assessment, LeftOut::other_parameters) >
      compared) {
    return {cannot_tell(), ": most experiments could not be compared." + otherwise};
  }
  const bool covers_the_reference =
      result.fact("complete") != "false" && compared * 10 >= assessment.reference_verdicts * 9;
  return {{"Yes", Colour::green},
          covers_the_reference ? fmt::format(": {}.", as_usual)
                               : fmt::format(", as far as this run goes: {}, which has {} in all.",
                                             as_usual, assessment.reference_verdicts)};
}

Answer answer_against(const Result& result, const Result& reference) {
  const Assessment assessment = assess(result, reference);
  const auto [word, reason] = conclude(result, reference, assessment);
  Answer answer{word, reason, assessment.departures};
  const bool is_like = how_reference_is_unlike(result, reference).empty();
  answer.departures.are_expected = !is_like;
  if (!is_like && assessment.errors > 0)
    answer.remarks.push_back(counted(assessment.errors, "measurement") + " failed.");
  if (const std::vector<std::string> found = suspects(result, reference);
      is_like && !found.empty() && !answer.departures.by_experiment.empty()) {
    answer.remarks.push_back("Possible causes: " + join(found, ", ") + '.');
  }
  if (!assessment.usual_wrong_data.empty()) {
    answer.remarks.push_back(fmt::format(
        "The wrong data in {} is no fault of this machine, since the reference shows it too.",
        listed(assessment.usual_wrong_data)));
  }
  if (is_same_run(result, reference)) return answer;
  if (!assessment.left_out.empty()) answer.remarks.push_back(left_out_text(assessment));
  if (assessment.times) answer.remarks.push_back(relative_times_text(*assessment.times));
  const std::string driver = user_mode_driver(result);
  if (is_like && version_numbers(driver) > version_numbers(user_mode_driver(reference)))
    answer.newer_driver = driver;
  return answer;
}

}  // namespace

Answer is_machine_normal(const Result& result, const References& references) {
  Answer answer{cannot_tell(),
                fmt::format(": {} holds no reference result.", to_utf8(references.folder))};
  try {
    if (const Result* reference = nearest_reference(result, references))
      answer = answer_against(result, *reference);
  } catch (const std::exception& error) {
    answer.reason = fmt::format(": it cannot be compared with the reference ({}).", error.what());
  }
  for (const std::string& fault : references.unreadable)
    answer.remarks.push_back("A reference could not be read: " + fault);
  return answer;
}

std::string answer_text(const Answer& answer, const std::string& subject,
                        const Terminal& terminal) {
  const std::string question = printable("Is " + subject + " normal? ");
  std::string out = wrap(question + answer.word.text + answer.reason, terminal.width);
  if (out.starts_with(question + answer.word.text)) {
    out.replace(0, question.size() + answer.word.text.size(),
                terminal.paint(question, Colour::bold) +
                    terminal.paint(answer.word.text, answer.word.colour));
  }
  constexpr std::size_t kMostListed = 4;
  std::size_t shown = 0;
  for (const auto& [path, how] : answer.departures.by_experiment) {
    if (shown++ == kMostListed) {
      return out + fmt::format("  And {} more, which `cuquirks show` lists.\n",
                               answer.departures.by_experiment.size() - kMostListed);
    }
    out += wrap(fmt::format("{} is {}.", path, how), terminal.width, "  ");
  }
  return out;
}

std::string remarks_text(const Answer& answer, const CommandWords& words,
                         const Terminal& terminal) {
  std::string out;
  for (const std::string& remark : answer.remarks) out += wrap(remark, terminal.width);
  if (answer.newer_driver.empty()) return out;
  return out +
         wrap(fmt::format("Driver {} is newer than the reference's, and \"normal\" does not mean "
                          "that it is as fast. To find out, compare this result with one of the "
                          "same machine on its old driver:",
                          answer.newer_driver),
              terminal.width) +
         command_line_text({words.program, "compare", "--baseline", "OLD.json", words.result_file});
}

}  // namespace cuquirks::reference

#include "report/result/result_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/format.h"
#include "common/text_file.h"
#include "os/system.h"
#include "report/result/summary.h"

namespace cuquirks {

ResultReport::ResultReport(const Result& result, const reference::References& references)
    : result_(result), answer_(reference::is_machine_normal(result, references)) {}

void ResultReport::print_table() const {
  fmt::print("{}", summary_text(result_, os::terminal(), answer_.departures));
}

void ResultReport::print_ending(const std::string& program,
                                const std::filesystem::path& result_file) const {
  const Terminal terminal = os::terminal();
  const std::string file = to_utf8(result_file);
  const CommandWords words{program, file.starts_with('-') ? "./" + file : file};
  const std::string steps = next_steps_text(result_, answer_.departures, words, terminal);
  fmt::print("{}\n{}{}", steps.empty() ? "" : '\n' + steps,
             answer_text(answer_, "this machine", terminal),
             remarks_text(answer_, words, terminal));
}

reference::References installed_references() {
  return reference::read_references(reference::reference_folder());
}

void print_brief_answers(const std::vector<reference::Answer>& answers) {
  const auto plain_text = [&](std::size_t gpu) { return answer_text(answers[gpu], "", {}); };
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t gpu = 0; gpu < answers.size(); ++gpu) {
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const auto& gpus) {
      return plain_text(gpus[0]) == plain_text(gpu);
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(gpu);
  }
  fmt::print("\n");
  for (const std::vector<std::size_t>& gpus : groups) {
    std::vector<std::string> numbers;
    numbers.reserve(gpus.size());
    for (const std::size_t gpu : gpus) numbers.push_back(std::to_string(gpu));
    const std::string subject = answers.size() == 1 ? "this machine"
                                : gpus.size() == 1  ? "GPU " + numbers[0]
                                                    : "each of GPUs " + join(numbers, ", ");
    reference::Answer answer = answers[gpus[0]];
    // Several lists of departures would push the gate's conclusion off the screen.
    if (groups.size() > 2) answer.departures = {};
    fmt::print("{}", answer_text(answer, subject, os::terminal()));
  }
}

}  // namespace cuquirks

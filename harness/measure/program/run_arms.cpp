#include "case/detail/fixed_rounds.h"
#include "measure/program/modes.h"

namespace cuquirks::program {
namespace {

// Without `samples`, it takes as many as the case does when it is built alone.
void print_arm(const quirk::Case& anomaly, const std::string& path, int samples) {
  const quirk::Arm& arm = arm_at(anomaly, path);
  const quirk::Experiment& experiment = *quirk::find_experiment(anomaly, path);
  try {
    quirk::fixed_rounds::print_arm_summary(
        experiment, arm, samples > 0 ? samples : quirk::fixed_rounds::usual_count(experiment),
        device::set_capture,
        [](const quirk::Arm& each) { return quirk::draw(each, device::settle); },
        [&](const quirk::Arm& each) { return draw_in_range(each, path); });
  } catch (const quirk::Skipped& reason) {
    quirk::report_failure(reason);
  }
}

}  // namespace

int run_arms(const quirk::Case& anomaly, const std::vector<std::string>& arguments) {
  int samples = 0;
  std::vector<std::string> steps;
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    if (*word != "--samples") {
      steps.push_back(*word);
      continue;
    }
    ++word;
    if (word == arguments.end() || !(std::istringstream(*word) >> samples) || samples < 1) {
      throw std::invalid_argument("--samples takes a positive number");
    }
  }
  // A setting holds for the arms after it. Those after the last arm are meant for all.
  const auto is_setting = [](const auto& step) { return step.find('=') != std::string::npos; };
  while (!steps.empty() && is_setting(steps.back())) {
    quirk::apply_setting(steps.back());
    steps.pop_back();
  }

  bool opened = false;
  for (const std::string& step : steps) {
    if (is_setting(step)) {
      quirk::apply_setting(step);
      continue;
    }
    const quirk::Arm& arm = arm_at(anomaly, step);
    if (!std::exchange(opened, true)) {
      quirk::enter_environment(arm.process);
      device::open();
    }
    print_arm(anomaly, step, samples);
  }
  return 0;
}

}  // namespace cuquirks::program

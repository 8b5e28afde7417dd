#include <fmt/format.h>

#include "cli/command.h"
#include "common/format.h"
#include "measure/catalogue.h"
#include "os/system.h"

namespace cuquirks::cli {
namespace {

Json listing_json(const CaseProgram& program) {
  const Case& declared = program.declared;
  Json listed{{"name", declared.name},        {"summary", declared.summary},
              {"tags", declared.tags},        {"unavailable", nullptr},
              {"experiments", Json::array()}, {"parameters", Json::array()},
              {"costs", Json::array()}};
  if (program.unusable) {
    listed["unavailable"] = declared.experiments.at(0).reason;
    return listed;
  }
  for (const Experiment& experiment : declared.experiments) {
    Json arms = Json::array();
    for (const Arm& arm : experiment.arms) {
      arms.push_back(
          {{"name", arm.name}, {"role", name_of(arm.role)}, {"description", arm.description}});
    }
    listed["experiments"].push_back({{"name", experiment.name},
                                     {"claim", experiment.claim},
                                     {"swept_parameter", experiment.swept_parameter},
                                     {"documented", name_of(experiment.documented)},
                                     {"documented_at", experiment.documented_at},
                                     {"arms", arms}});
  }
  for (const Cost& cost : program.costs) {
    listed["costs"].push_back(
        {{"name", cost.name}, {"call", cost.call}, {"call_detail", cost.call_detail}});
  }
  for (const Parameter& parameter : program.parameters) {
    listed["parameters"].push_back({{"name", parameter.name},
                                    {"default", parameter.value},
                                    {"min", parameter.min},
                                    {"max", parameter.max},
                                    {"meaning", parameter.meaning}});
  }
  return listed;
}

std::string listing_text(const CaseProgram& program, const Terminal& terminal) {
  const Case& declared = program.declared;
  const auto item = [&](const std::string& name, const std::string& text) {
    return wrap(text, terminal.width, fmt::format("  {:<30} ", printable(name)));
  };
  std::string out = fmt::format("{}  {}\n", terminal.paint(declared.name, Colour::bold),
                                terminal.paint(join(declared.tags, ", "), Colour::dim));
  if (program.unusable) return out + item("unavailable", declared.experiments.at(0).reason);
  out += wrap(declared.summary, terminal.width, "  ");
  for (const Experiment& experiment : declared.experiments) {
    out += item('/' + experiment.name,
                experiment.claim +
                    (experiment.on_request ? " (runs only when named, or with --thorough)" : ""));
  }
  for (const Cost& cost : program.costs) out += item('/' + cost.name, cost.call_in_words());
  for (const Parameter& parameter : program.parameters) {
    out += item(fmt::format("--set {}={}", parameter.name, parameter.value),
                fmt::format("{} ({} to {})", parameter.meaning, parameter.min, parameter.max));
  }
  return out;
}

Action define_list(CLI::App& app) {
  const auto selection = std::make_shared<Selection>();
  app.add_option("CASE", selection->names, "List only these cases");
  app.add_option("--tag", selection->tags,
                 "List only the cases with this tag. Separate several with commas")
      ->type_name("TAG")
      ->allow_extra_args(false)
      ->delimiter(',');
  const CLI::Option* as_json = app.add_flag("--json")->description("Print JSON");
  return [=] {
    Json cases = Json::array();
    std::vector<std::string> texts;
    for (const CaseProgram& program : select_cases(*selection)) {
      cases.push_back(listing_json(program));
      texts.push_back(listing_text(program, os::terminal()));
    }
    fmt::print("{}", *as_json ? pretty_json({{"cases", cases}}) : join(texts, "\n"));
    return ExitCode::done;
  };
}

const Command kList(10, "list", "Show the cases, their experiments and their parameters",
                    define_list,
                    {{"List the cases about copies", "--tag copies"},
                     {"See what --set can change in one case", "d2h-fifo-stall"}});

}  // namespace
}  // namespace cuquirks::cli

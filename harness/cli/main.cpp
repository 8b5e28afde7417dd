#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/help.h"
#include "common/format.h"
#include "os/system.h"
#include "run/whole_run.h"

namespace cuquirks::cli {
namespace {

ExitCode dispatch(std::vector<std::string> arguments) {
  CLI::App app(
      "cuquirks reproduces the CUDA anomalies that people report, and says whether this machine is "
      "normal.",
      "cuquirks");
  app.formatter_fn([](const CLI::App* asked, const std::string& /*name*/,
                      CLI::AppFormatMode /*mode*/) { return help_text(*asked); });
  app.set_version_flag("--version", "cuquirks " CUQUIRKS_VERSION);
  app.require_subcommand(0, 1);
  app.allow_windows_style_options(false);  // "/x" is a path there too

  std::vector<const Command*>& commands = Command::all();
  std::sort(commands.begin(), commands.end(),
            [](const Command* a, const Command* b) { return a->position < b->position; });
  std::map<std::string, Action> actions;
  std::vector<std::string> listed;
  for (const Command* command : commands) {
    CLI::App* subcommand = app.add_subcommand(command->name, command->summary);
    if (!command->examples.empty()) listed.emplace_back(command->name);
    actions[command->name] = command->define(*subcommand);
  }

  // Only now, or every command would inherit it.
  app.footer(
      "The exit code is 0 when the work is done, whatever the verdicts; 1 if something failed to "
      "run; 2 for bad usage or input; 3 for a regression against a baseline; 77 without NVIDIA "
      "hardware; and 130 after Ctrl-C.");

  program_as_typed = arguments.at(0);
  arguments.erase(arguments.begin());
  verbatim_arguments = arguments;
  if (!arguments.empty() && !arguments[0].starts_with('-') && !actions.contains(arguments[0])) {
    throw InputError(fmt::format("there is no command '{}'.{}", arguments[0],
                                 suggest_nearest(arguments[0], listed)));
  }
  try {
    std::reverse(arguments.begin(), arguments.end());  // CLI11 takes them from the back
    app.parse(arguments);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return ExitCode::done;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    throw InputError(fmt::format("{}\nFor examples, see `cuquirks {}--help`.",
                                 plain_complaint(error),
                                 chosen.empty() ? "" : chosen[0]->get_name() + ' '));
  }
  if (app.get_subcommands().empty()) {
    fmt::print("{}", app.help());
    return ExitCode::done;
  }
  return actions.at(app.get_subcommands()[0]->get_name())();
}

ExitCode exit_code_for(const std::exception& error) {
  if (dynamic_cast<const InputError*>(&error) != nullptr) return ExitCode::bad_input;
  if (dynamic_cast<const Interrupted*>(&error) != nullptr) return ExitCode::interrupted;
  if (dynamic_cast<const NoGpuError*>(&error) != nullptr && !run::gpu_is_required()) {
    return ExitCode::no_gpu;
  }
  return ExitCode::failed;
}

}  // namespace
}  // namespace cuquirks::cli

int main(int argc, char** argv) {
  using namespace cuquirks;
  try {
    const ExitCode code = cli::dispatch(os::start_program(argc, argv));
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
    return static_cast<int>(code);
  } catch (const std::exception& error) {
    for (const std::string& line : split(std::string("cuquirks: ") + error.what(), '\n')) {
      std::fprintf(stderr, "%s\n", printable(line).c_str());
    }
    return static_cast<int>(cli::exit_code_for(error));
  }
}

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "common/format.h"
#include "common/text_file.h"
#include "record/recording.h"

namespace cuquirks::cli {
namespace {

std::vector<std::string> command_to_record(const std::vector<std::string>& parsed) {
  const auto mark = std::find(verbatim_arguments.begin(), verbatim_arguments.end(), "--");
  const bool marked = mark != verbatim_arguments.end();
  if (!marked && parsed.size() == 1) return parsed;
  if (marked && mark + 1 != verbatim_arguments.end() && !parsed.empty() && parsed[0] == mark[1]) {
    return {mark + 1, verbatim_arguments.end()};
  }
  throw InputError("the command goes after '--': cuquirks record [--out FILE] -- COMMAND...");
}

Action define_record(CLI::App& app) {
  struct Options {
    std::string out;
    std::vector<std::string> command;
  };
  const auto options = std::make_shared<Options>();
  app.add_option("--out", options->out, "The trace to write (default: cuquirks-trace.json)")
      ->type_name("FILE");
  app.add_option("COMMAND", options->command, "Your program and its arguments. Put -- before them");
  app.positionals_at_end();  // so that `record ls -l` is told about the '--'
  app.footer(
      "The exit code is that of your program. `cuquirks diagnose` and Perfetto read the trace.");
  return [options] {
    const std::filesystem::path out = path_from_utf8(options->out);
    const record::Recording recording =
        record::record_program(command_to_record(options->command), out);
    for (const std::string& note : record::recording_notes(recording)) {
      fmt::print(stderr, "cuquirks: {}\n", printable(note));
    }
    if (!out.empty() && recording.not_saved.empty() && recording.file != out) {
      fmt::print(stderr, "cuquirks: left {} as it was\n", printable(to_utf8(out)));
    }
    if (recording.exit.status == 0 && !recording.not_saved.empty()) return ExitCode::failed;
    return static_cast<ExitCode>(recording.exit.status);
  };
}

const Command record_command(70, "record",
                             "Record a trace of your own program, for diagnose to read",
                             define_record,
                             {{"Record a training script", "--out trace.json -- python train.py"}});

}  // namespace
}  // namespace cuquirks::cli

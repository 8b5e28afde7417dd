#include <fmt/format.h>

#include "cli/command.h"
#include "common/text_file.h"
#include "os/files.h"
#include "os/process.h"
#include "os/system.h"
#include "report/diagnosis/report.h"
#include "trace/read_trace.h"

namespace cuquirks::cli {
namespace {

trace::Timeline read_exporting_if_needed(const std::filesystem::path& path) {
  try {
    return trace::read_trace(path);
  } catch (const trace::NeedsExport& error) {
    const auto nsys = os::find_program("nsys");
    if (!nsys) {
      throw InputError(fmt::format(
          "{}, and nsys is not on the PATH. Export it, then diagnose the .sqlite file:\n"
          "  nsys export --type sqlite \"{}\"",
          error.what(), to_utf8(path)));
    }
    os::catch_interrupts();  // so that Ctrl-C removes the folder
    const os::TemporaryFolder folder;
    const std::filesystem::path exported = folder.path() / "export.sqlite";
    const os::Completed done =
        os::run({*nsys,
                 {"export", "--type", "sqlite", "--output", to_utf8(exported),
                  to_utf8(std::filesystem::absolute(path))}},
                std::chrono::hours(2));
    if (done.exit.status != 0 || !std::filesystem::exists(exported)) {
      throw InputError(fmt::format("{}: nsys export {} and left no usable export:\n{}",
                                   to_utf8(path), done.exit.description, done.output));
    }
    return trace::read_trace(exported);
  }
}

const Command kDiagnoseCommand(
    75, "diagnose", "Explain where the GPU's time went in a trace of your own program",
    [](CLI::App& app) -> Action {
      struct Options {
        std::string trace;
        std::string range;
        bool json = false;
      };
      const auto options = std::make_shared<Options>();
      app.add_option(
             "TRACE", options->trace,
             "A trace from `cuquirks record`, Nsight Systems (.nsys-rep, SQLite, CSV), PyTorch's "
             "profiler or nvprof")
          ->required();
      const CLI::Option* range_option =
          app.add_option("--range", options->range,
                         "Analyse only the NVTX ranges or operators with this name, or else those "
                         "whose names contain it")
              ->type_name("NAME");
      app.add_flag("--json", options->json, "Print JSON, which scripts/plot.py can draw");
      return [options, range_option] {
        // CLI11 would read an empty name into an optional as if none had been given.
        const auto range = range_option->count() > 0 ? std::optional(options->range) : std::nullopt;
        const trace::Timeline timeline = read_exporting_if_needed(path_from_utf8(options->trace));
        const diagnose::Diagnosis diagnosis = diagnose::diagnose(timeline, range);
        fmt::print("{}", options->json
                             ? pretty_json(diagnose::report_json(timeline, diagnosis))
                             : diagnose::report_document(timeline, diagnosis).text(os::terminal()));
        return ExitCode::done;
      };
    },
    {{"Find out why the GPU was idle", "trace.json"},
     {"Look only at the NVTX ranges named step in an Nsight Systems report",
      "report.nsys-rep --range step"}});

}  // namespace
}  // namespace cuquirks::cli

#include "bundle/timeline_png.h"

#include <fmt/format.h>

#include <set>

#include "common/format.h"
#include "common/text_file.h"
#include "os/files.h"
#include "os/layout.h"
#include "os/process.h"
#include "results/result_file.h"

namespace cuquirks {
namespace {

// Every Python on PATH, since a version manager's often hides the one that has matplotlib.
std::vector<std::filesystem::path> pythons() {
  std::vector<std::filesystem::path> found;
  std::set<std::filesystem::path> seen;
  for (const auto& folder : split(os::variable("PATH").value_or(""), os::kPathListSeparator)) {
    for (const char* name : {"python3", "python"}) {
      const auto program = path_from_utf8(folder) / os::program_file_name(name);
      std::error_code error;
      if (!std::filesystem::is_regular_file(program, error)) continue;
      if (seen.insert(std::filesystem::canonical(program.parent_path(), error)).second) {
        found.push_back(program);
      }
    }
  }
  return found;
}

}  // namespace

std::string timeline_png(const std::string& case_name, const std::string& experiment,
                         const std::string& result_json) {
  const os::TemporaryFolder folder;
  os::write_atomically(folder.path() / "result.json", result_json);
  const std::string figure = fmt::format("{}.{}.timeline.png", case_name, experiment);
  std::string failure = "Python was not found";
  for (const std::filesystem::path& python : pythons()) {
    const os::Completed plotted =
        os::run({python,
                 {"-B", to_utf8(os::share_folder() / "scripts" / "plot.py"),
                  to_utf8(folder.path() / "result.json"), "--figure", figure, "--out",
                  to_utf8(folder.path())},
                 {{"CUQUIRKS", to_utf8(os::own_program())}}},
                std::chrono::minutes(2));
    if (plotted.exit.status == 0) return read_file(folder.path() / figure, kMaxResultBytes);
    const std::vector<std::string> lines = split(plotted.output, '\n');
    failure = lines.empty() ? "Python " + plotted.exit.description : lines.back();
  }
  throw std::runtime_error(failure);
}

}  // namespace cuquirks

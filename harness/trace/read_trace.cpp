#include "trace/read_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "common/format.h"
#include "common/text_file.h"
#include "trace/formats/formats.h"

namespace cuquirks::trace {
namespace {

Timeline read_by_content(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw InputError("is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw InputError(std::filesystem::exists(path, error) ? "cannot be read" : "no such file");
  }
  if (const auto size = std::filesystem::file_size(path, error); !error && size > kMaxTraceBytes) {
    throw InputError("is larger than the limit of " + format_bytes(kMaxTraceBytes));
  }
  Input input(file);
  if (input.unread().starts_with("SQLite format 3")) {
    if (input.packed()) throw InputError("is a packed SQLite database: gunzip it first");
    if (!std::filesystem::is_regular_file(path, error)) {
      throw InputError("is an SQLite database, which cannot be read from a pipe");
    }
    return read_nsight_sqlite(path);
  }
  if (contains(input.unread().substr(0, 64), "NVIDIA Nsight Systems Stream")) {
    throw InputError(
        "is a raw stream of Nsight Systems. Make a report of it with that version's "
        "`QdstrmImporter -i FILE`, then diagnose the .nsys-rep file");
  }
  // The report format is not public, so its name counts as well as its first words.
  const bool binary = contains(input.unread(), std::string_view("\0", 1));
  if (input.unread().starts_with("NVIDIA Tegra Profiler Report") ||
      (path.extension() == ".nsys-rep" && binary) || (path.extension() == ".qdrep" && binary)) {
    throw NeedsExport("is an Nsight Systems report");
  }
  return read_text_trace(input);
}

std::string no_activity_text(const Timeline& timeline) {
  std::string text = "has no CUDA activity: no kernel, copy or API call.\n";
  for (const std::string& warning : timeline.warnings) {
    text += fmt::format("The profiler warned: \"{}\"\n", warning);
  }
  return text + fmt::format("Capture it again with {}, or with `cuquirks record -- COMMAND`",
                            timeline.of_pytorch_profiler
                                ? "ProfilerActivity.CUDA among the profiler's activities"
                                : "`nsys profile --trace=cuda,nvtx COMMAND`");
}

}  // namespace

Timeline read_text_trace(Input& input) {
  const std::string_view head = input.unread();
  const std::size_t first = head.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) throw InputError("is empty");
  // A log line above a CSV header may start with a bracket too: "[1/8] [===100%] report".
  const std::size_t second = head.find_first_not_of(" \t\r\n", first + 1);
  const bool list = head[first] == '[' &&
                    (second == std::string_view::npos || contains("{[]", head.substr(second, 1)));
  return list || head[first] == '{' ? read_chrome_json(input) : read_gpu_trace_csv(input);
}

Timeline read_trace(const std::filesystem::path& path) {
  try {
    Timeline timeline = read_by_content(path);
    if (std::none_of(timeline.events.begin(), timeline.events.end(), [](const Event& event) {
          return event.on_gpu() || event.kind == Kind::call;
        })) {
      throw InputError(no_activity_text(timeline));
    }
    return timeline;
  } catch (const NeedsExport& error) {
    throw NeedsExport(fmt::format("{}: {}", to_utf8(path), error.what()));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", to_utf8(path), error.what()));
  }
}

}  // namespace cuquirks::trace

#include "results/result_paths.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "common/text_file.h"
#include "results/result_file.h"

namespace cuquirks {
namespace {

bool has_json_extension(const std::filesystem::path& path) {
  const std::string extension =
      to_utf8((path.extension() == ".gz" ? path.stem() : path).extension());
  return extension == ".json" || extension == ".JSON";
}

std::vector<std::filesystem::path> visible_files_below(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  std::error_code error;
  std::set<fs::path> entered{fs::canonical(folder, error)};  // links may form a circle
  fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink,
                                         error);
  for (; !error && entry != end(entry); entry.increment(error)) {
    std::error_code unknown;
    const bool hidden = to_utf8(entry->path().filename()).starts_with('.');
    if (!entry->is_directory(unknown)) {
      if (!hidden) files.push_back(entry->path());
    } else if (hidden || !entered.insert(fs::canonical(*entry, unknown)).second) {
      entry.disable_recursion_pending();
    }
  }
  if (error) {
    throw InputError(fmt::format("{}: cannot be listed: {}", to_utf8(folder), error.message()));
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

void for_each_result_file(const std::vector<std::filesystem::path>& paths,
                          const std::function<void(const std::filesystem::path&)>& read,
                          const SkipNotice& skipped, const UnreadableNotice& unreadable) {
  for (const std::filesystem::path& path : paths) {
    std::error_code error;
    if (!std::filesystem::is_directory(path, error)) {
      read(path);
      continue;
    }
    bool found_a_result = false;
    for (const std::filesystem::path& file : visible_files_below(path)) {
      // Opening a named pipe would wait for ever.
      if (!has_json_extension(file) || std::filesystem::is_other(file, error)) {
        skipped(to_utf8(file) + ": is not a .json file");
        continue;
      }
      try {
        read(file);
        found_a_result = true;
      } catch (const NotAResult& stray) {
        skipped(stray.what());
      } catch (const InputError& damage) {
        unreadable ? unreadable(file, damage.what()) : skipped(damage.what());
      }
    }
    if (!found_a_result) throw InputError(to_utf8(path) + ": holds no cuquirks result");
  }
}

}  // namespace cuquirks

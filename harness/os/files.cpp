#include "os/files.h"

#include <fmt/format.h>

#include <random>

#include "common/text_file.h"
#include "os/replacement.h"

namespace cuquirks::os {
namespace {

namespace fs = std::filesystem;

std::runtime_error cannot_write(const fs::path& path, const std::string& cause) {
  return std::runtime_error(fmt::format("cannot write {}: {}", to_utf8(path), cause));
}

// Creates its folders. Renaming would replace a link, or a device such as /dev/null, instead of
// writing to it.
fs::path file_to_replace(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : path;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error)) {
    throw cannot_write(path, "it is not a regular file");
  }
  if (target.has_parent_path()) {
    fs::create_directories(target.parent_path(), error);
    if (error) throw cannot_write(path, error.message());
  }
  return target;
}

fs::path draft_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".cuquirks-{}.tmp", unique_token());
}

}  // namespace

std::string unique_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void write_atomically(const fs::path& path, std::string_view content) {
  const fs::path target = file_to_replace(path);
  if (const auto cause = replace_through(draft_beside(target), target, content)) {
    throw cannot_write(path, *cause);
  }
}

void rehearse_writing(const fs::path& path, std::size_t bytes) {
  const fs::path trial = draft_beside(file_to_replace(path));
  if (const auto cause = replace_through(draft_beside(trial), trial, std::string(bytes, ' '))) {
    throw cannot_write(path, *cause);
  }
  fs::remove(trial);
}

TemporaryFolder::TemporaryFolder()
    : path_(std::filesystem::temp_directory_path() / ("cuquirks-" + unique_token())) {
  std::filesystem::create_directory(path_);
  std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cuquirks::os

#include "os/output.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdint>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "common/errors.h"
#include "common/text_file.h"
#include "os/replacement.h"

namespace cuquirks::os {
namespace {

namespace fs = std::filesystem;

std::string cannot_write(const fs::path& path, const std::string& cause) {
  return fmt::format("cannot write {}: {}", to_utf8(path), cause);
}

void throw_if_unwritten(const fs::path& path, std::error_code error) {
  if (error) throw std::runtime_error(cannot_write(path, error.message()));
}

// Renaming onto a link would replace it. Unlike fs::canonical, this also follows a link to a file
// that does not exist yet.
fs::path behind_links(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

TemporaryFolder folder_beside(const fs::path& path) try {
  return {behind_links(path).parent_path(), ".cuquirks-"};
} catch (const std::system_error& error) {
  throw std::runtime_error(cannot_write(path, error.code().message()));
}

std::optional<fs::file_time_type> time_written(const fs::path& file) {
  std::error_code error;
  const fs::file_time_type time = fs::last_write_time(file, error);
  return error ? std::nullopt : std::optional(time);
}

// Replacing a file by renaming would ignore its permissions, and so would opening it as root.
bool is_read_only(const fs::path& file, fs::perms permissions) {
  using enum fs::perms;
  return (permissions & (owner_write | group_write | others_write)) == none ||
         !std::fstream(file, std::ios::in | std::ios::out);
}

std::string why_not_replaceable(const fs::path& path, const FileKind& kind) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) return error.message();
  if (path.has_filename() && !fs::exists(status)) return "";
  if (!fs::is_regular_file(status)) return "it is not a regular file";
  if (!fs::is_empty(path, error) && !kind.matches(path)) {
    return fmt::format("it exists and is not {}", kind.name);
  }
  return is_read_only(path, status.permissions()) ? "it is read-only" : "";
}

void refuse_unless_replaceable(const fs::path& path, const FileKind& kind) {
  if (const std::string why = why_not_replaceable(path, kind); !why.empty()) {
    throw InputError(cannot_write(path, why));
  }
}

std::error_code replace_with(const fs::path& draft, const fs::path& path) {
  copy_permissions(path, draft);
  return rename_over(draft, behind_links(path));
}

}  // namespace

bool has_near_start(const fs::path& file, std::string_view text) {
  std::string start(512, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.find(text) != std::string::npos;
}

void check_output(const fs::path& path, const FileKind& kind) {
  constexpr std::size_t kLargeOutputBytes = 1 << 20;
  refuse_unless_replaceable(path, kind);
  try {
    Draft(path).write(std::string(kLargeOutputBytes, ' '));
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
}

void write_output(const fs::path& path, const FileKind& kind, std::string_view content) {
  refuse_unless_replaceable(path, kind);
  const Draft draft(path);
  draft.write(content);
  throw_if_unwritten(path, replace_with(draft.file(), path));
}

fs::path with_suffix(const fs::path& path, std::string_view suffix) {
  return path.parent_path() / (path.stem() += path_from_utf8(suffix) += path.extension());
}

Draft::Draft(const fs::path& destination)
    : destination_(destination),
      folder_(folder_beside(destination)),
      earlier_(time_written(destination)) {}

void Draft::write(std::string_view content) const {
  std::ofstream out(file(), std::ios::binary);
  out << content;
  out.close();
  if (!out)
    throw std::runtime_error(cannot_write(destination_, std::generic_category().message(errno)));
}

bool Draft::save_if_free(const fs::path& name) const {
  std::error_code error;
  if (fs::exists(fs::symlink_status(name, error))) return false;
  error = rename_if_free(file(), name);
  // A name beside a link can be on another disk than the file behind the link.
  if (error == std::errc::cross_device_link) {
    const Draft copy(name);
    if (fs::copy_file(file(), copy.file(), error)) error = rename_if_free(copy.file(), name);
  }
  if (error == std::errc::file_exists) return false;
  throw_if_unwritten(name, error);
  return true;
}

fs::path Draft::save_as_new() const { return save_numbered(destination_); }

fs::path Draft::save_over_earlier(const FileKind& kind) const {
  return replace_earlier(kind) ? destination_ : save_as_new();
}

fs::path Draft::save_as_partial() const {
  if (replace_earlier({"empty", [](const fs::path&) { return false; }})) return destination_;
  copy_permissions(destination_, file());
  return save_numbered(with_suffix(destination_, ".partial"));
}

fs::path Draft::save_numbered(const fs::path& first) const {
  fs::path name = first;
  for (int n = 2; !save_if_free(name); ++n) name = with_suffix(first, fmt::format("-{}", n));
  return name;
}

bool Draft::replace_earlier(const FileKind& kind) const {
  const fs::path target = behind_links(destination_);
  if (!earlier_) return save_if_free(target);
  // Of the drafts that saw the same file, only the one that creates this folder may replace it.
  // The name holds the file's time, so a folder that a crash leaves blocks no later file.
  const fs::path turn =
      target.parent_path() /
      fmt::format(".cuquirks-{:x}-{:x}", fs::hash_value(target.filename()),
                  static_cast<std::uint64_t>(earlier_->time_since_epoch().count()));
  std::error_code ignored;
  if (!fs::create_directory(turn, ignored)) return false;
  const bool replaces =
      time_written(target) == earlier_ && why_not_replaceable(target, kind).empty();
  const std::error_code error = replaces ? replace_with(file(), target) : std::error_code();
  fs::remove(turn, ignored);
  throw_if_unwritten(destination_, error);
  return replaces;
}

}  // namespace cuquirks::os

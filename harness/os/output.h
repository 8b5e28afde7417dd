// The one way to write a file for the user. An output appears in one step, so a reader or a crash
// finds the old content or the new. It replaces only an empty file or a writable file of its own
// kind, whose permissions it keeps, and it follows a link. Its folders are created as needed.
//
// Every failure is a std::runtime_error that reads "cannot write FILE: CAUSE".
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "os/files.h"

namespace cuquirks::os {

struct FileKind {
  const char* name;  // as in "it is not a result of cuquirks"
  bool (*matches)(const std::filesystem::path& file);
};
// Whether the text is in the file's first 512 bytes, which is enough to tell most kinds.
bool has_near_start(const std::filesystem::path& file, std::string_view text);

// Call it before long work. Throws InputError if write_output would refuse, or finds no room.
void check_output(const std::filesystem::path& path, const FileKind& kind);
// Throws InputError if the file at `path` may not be replaced.
void write_output(const std::filesystem::path& path, const FileKind& kind,
                  std::string_view content);

// NAME-versus.json for NAME.json and "-versus".
std::filesystem::path with_suffix(const std::filesystem::path& path, std::string_view suffix);

// An output that is written first and named afterwards, by one of the save functions. Drafts never
// take the same name, even in different processes or on machines that share a folder.
class Draft {
 public:
  explicit Draft(const std::filesystem::path& destination);

  // Either give the content, or write it to file() yourself.
  void write(std::string_view content) const;
  [[nodiscard]] std::filesystem::path file() const { return folder() / "draft"; }
  // A hidden folder on the destination's disk, which is removed with the draft.
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_.path(); }

  // Takes exactly this name, unless something is there.
  [[nodiscard]] bool save_if_free(const std::filesystem::path& name) const;
  // Takes the first free name of NAME.json, NAME-2.json and so on, and returns it.
  [[nodiscard]] std::filesystem::path save_as_new() const;
  // As save_as_new, but replaces a file of this kind that has not changed since the draft began.
  [[nodiscard]] std::filesystem::path save_over_earlier(const FileKind& kind) const;
  // For unfinished work. Takes the destination if that destroys nothing, and otherwise a free name
  // such as NAME.partial.json, which gets the destination's permissions.
  [[nodiscard]] std::filesystem::path save_as_partial() const;

 private:
  [[nodiscard]] std::filesystem::path save_numbered(const std::filesystem::path& first) const;
  [[nodiscard]] bool replace_earlier(const FileKind& kind) const;

  std::filesystem::path destination_;
  TemporaryFolder folder_;
  std::optional<std::filesystem::file_time_type> earlier_;  // when the destination was written
};

}  // namespace cuquirks::os

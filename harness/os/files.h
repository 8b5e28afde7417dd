#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace cuquirks::os {

// Creates the folders, then replaces the file in one step: a reader, or a crash, sees the old
// content or the new. Throws std::runtime_error naming the file and the cause.
void write_atomically(const std::filesystem::path& path, std::string_view content);
// Throws as that would for content of this size, but leaves the file as it is.
void rehearse_writing(const std::filesystem::path& path, std::size_t bytes);

// A new private folder, removed with its content when the object ends.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// A lock shared by all users of this machine. The OS releases it however the process ends.
class MachineLock {
 public:
  explicit MachineLock(std::string_view name);
  ~MachineLock();
  MachineLock(const MachineLock&) = delete;
  MachineLock& operator=(const MachineLock&) = delete;
  // True once held, and also where the lock cannot be made at all.
  bool try_lock();

 private:
  struct Native;
  std::unique_ptr<Native> native_;
};

// Sixteen random hexadecimal digits, for names that other machines must not choose too.
std::string unique_token();

}  // namespace cuquirks::os

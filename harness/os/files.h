#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace cuquirks::os {

// As write_output in os/output.h, but it replaces a file of any kind. So use it only for a file
// that this process made or claimed, such as one in a TemporaryFolder.
void write_atomically(const std::filesystem::path& path, std::string_view content);

// A new private folder, removed with its content when the object ends.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const std::filesystem::path& parent, const std::string& prefix);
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

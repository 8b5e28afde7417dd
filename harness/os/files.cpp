#include "os/files.h"

#include <fmt/format.h>

#include <random>

#include "os/output.h"

namespace cuquirks::os {

std::string unique_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void write_atomically(const std::filesystem::path& path, std::string_view content) {
  write_output(path, {"a file", [](const std::filesystem::path&) { return true; }}, content);
}

TemporaryFolder::TemporaryFolder()
    : TemporaryFolder(std::filesystem::temp_directory_path(), "cuquirks-") {}

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent, const std::string& prefix)
    : path_(parent / (prefix + unique_token())) {
  using enum std::filesystem::perms;
  std::filesystem::create_directories(path_);
  // Removing rights, unlike setting them, keeps the bit by which files inherit the folder's group.
  std::error_code has_no_permissions;
  std::filesystem::permissions(path_, group_all | others_all, std::filesystem::perm_options::remove,
                               has_no_permissions);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace cuquirks::os

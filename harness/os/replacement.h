// The steps of writing an output that differ between systems. Only os/output.cpp calls them.
#pragma once

#include <filesystem>
#include <system_error>

namespace cuquirks::os {

// Both flush the draft to the disk before it gets its name.
std::error_code rename_over(const std::filesystem::path& draft, const std::filesystem::path& name);
// Fails with std::errc::file_exists if the name is taken, however briefly ago.
std::error_code rename_if_free(const std::filesystem::path& draft,
                               const std::filesystem::path& name);

// Copies as much as this user and the file system allow, and nothing unless `from` is a file.
void copy_permissions(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace cuquirks::os

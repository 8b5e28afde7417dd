// Where a run's result goes.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace cuquirks::cli {

// `out` is a file if it ends in .json, and then gets "-gpuN" if `device` is given. Otherwise it is
// a folder, and the file has a name that no other run or machine will choose.
std::filesystem::path choose_result_path(const std::filesystem::path& out,
                                         const std::string& gpu_name, std::optional<int> device);

// Throws, naming the cause, unless a whole result can be written there. Changes no existing file.
void check_writable(const std::filesystem::path& path);

}  // namespace cuquirks::cli

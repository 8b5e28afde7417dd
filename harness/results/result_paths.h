// The result files that a command line's files and folders stand for.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace cuquirks {

// Takes a message that names a file and why it was left out.
using SkipNotice = std::function<void(const std::string&)>;

// A file in a folder that should be a result, but is damaged, of a newer format or not readable.
using UnreadableNotice = std::function<void(const std::filesystem::path&, const std::string& why)>;

// Calls `read` for each file named, in that order, and for each .json or .json.gz file in and below
// each folder named, in the order of their paths. It follows links. `read` throws as read_result
// does.
//
// For a file that was named, that error passes on. A folder's other files go to `skipped`, hidden
// ones aside, and so do its unreadable results unless there is a notice for them. A folder without
// any result is an InputError.
void for_each_result_file(const std::vector<std::filesystem::path>& paths,
                          const std::function<void(const std::filesystem::path&)>& read,
                          const SkipNotice& skipped, const UnreadableNotice& unreadable = {});

}  // namespace cuquirks

// What `run`, `show` and `merge` say after a result's table.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/result/answer.h"

namespace cuquirks {

// What follows the table: the commands to type next, and then whether the machine is normal.
Document run_ending(const Result& result, const reference::Answer& answer,
                    const std::string& program, const std::filesystem::path& result_file);

// Only the answers, to follow other output. `answers[i]` is of GPU i, and like ones are given once.
Document brief_answers(const std::vector<reference::Answer>& answers);

}  // namespace cuquirks

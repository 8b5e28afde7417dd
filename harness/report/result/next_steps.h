// The commands that are worth typing after the table.
#pragma once

#include <string>
#include <vector>

#include "common/table.h"
#include "report/result/ranking.h"

namespace cuquirks {

// What a suggested command line is made of.
struct CommandWords {
  std::string program;      // as the user typed it
  std::string result_file;  // the result that the table shows
};

// The words as an indented line, quoted so that a shell takes each as one argument and as text.
std::string command_line_text(const std::vector<std::string>& words);

// At most two commands, each after its purpose; empty if the result has nothing to look into.
std::string next_steps_text(const Result& result, const Departures& departures,
                            const CommandWords& words, const Terminal& terminal);

}  // namespace cuquirks

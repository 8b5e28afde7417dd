// The commands that are worth typing after the table.
#pragma once

#include <string>
#include <vector>

#include "common/document.h"
#include "report/result/ranking.h"

namespace cuquirks {

// What a suggested command line is made of.
struct CommandWords {
  std::string program;      // as the user typed it
  std::string result_file;  // the result that the table shows
};

// The words as an indented line, quoted so that a shell takes each as one argument and as text.
TextLine command_line(const std::vector<std::string>& words);

// At most two commands, each after its purpose; empty if the result has nothing to look into.
Passage next_steps(const Result& result, const Departures& departures, const CommandWords& words);

}  // namespace cuquirks

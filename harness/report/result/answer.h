// The answer to "Is this machine normal?", in words.
#pragma once

#include <string>
#include <vector>

#include "common/document.h"
#include "compare/references.h"
#include "report/result/next_steps.h"

namespace cuquirks::reference {

struct Answer {
  Cell word;           // "Yes", "No", "Perhaps not" or "Cannot tell"
  std::string reason;  // the rest of that sentence
  Departures departures;
  std::vector<std::string> remarks;  // whole sentences
  std::string newer_driver;          // the version, if it is newer than the reference's
};

// It never throws because of a result or a reference: the answer is then "Cannot tell".
Answer is_machine_normal(const Result& result, const References& references);

// The question, which names `subject`, with its answer and the first few departures.
Passage answer_lines(const Answer& answer, const std::string& subject);

// The remarks, and on a newer driver the command that says whether it is as fast as the old one.
Passage remark_lines(const Answer& answer, const CommandWords& words);

}  // namespace cuquirks::reference

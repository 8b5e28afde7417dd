// What `run`, `show` and `merge` print about a whole result.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/result/answer.h"

namespace cuquirks {

class ResultReport {
 public:
  // The result must outlive the report.
  ResultReport(const Result& result, const reference::References& references);

  void print_table() const;
  // The commands to type next, and then whether the machine is normal.
  void print_ending(const std::string& program, const std::filesystem::path& result_file) const;

  [[nodiscard]] const reference::Answer& answer() const { return answer_; }

 private:
  const Result& result_;
  reference::Answer answer_;
};

reference::References installed_references();

// Only the answers, to follow other output. `answers[i]` is of GPU i, and like ones are given once.
void print_brief_answers(const std::vector<reference::Answer>& answers);

}  // namespace cuquirks

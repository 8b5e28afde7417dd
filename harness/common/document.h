// A report as paragraphs and tables, so that it is written once for the terminal and for Markdown.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "common/table.h"

namespace cuquirks {

// Where a terminal is too narrow, remarks go on lines of their own, then the CASE of
// CASE/EXPERIMENT does. Then a matrix continues in further tables, and any other grid moves the
// end of its last cells into their remarks.
struct Grid {
  std::vector<std::string> headings;
  std::vector<std::vector<Cell>> rows;  // the first cell names the row
  bool is_matrix = false;
  std::map<std::size_t, std::string> remarks;  // on the last cell, by row
};

struct Bullets {
  std::vector<std::string> items;
};

// One line for people to copy, which is never wrapped.
struct Verbatim {
  std::string text;
};

struct Document {
  std::vector<std::variant<Cell, Bullets, Grid, Verbatim>> blocks;  // a Cell is a paragraph

  [[nodiscard]] std::string text(const Terminal& terminal) const;
  [[nodiscard]] std::string markdown() const;
};

}  // namespace cuquirks

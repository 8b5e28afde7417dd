#include "common/document.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/format.h"

namespace cuquirks {
namespace {

constexpr std::size_t kColumnGap = 2;

Grid with_remarks_in_cells(Grid grid) {
  for (const auto& [row, remark] : grid.remarks) grid.rows.at(row).back().text += ": " + remark;
  grid.remarks.clear();
  return grid;
}

// A row of one cell runs across the columns.
Grid with_cases_as_rows(const Grid& grid) {
  Grid grouped{grid.headings, {}, grid.is_matrix};
  std::string current;
  for (std::size_t i = 0; i < grid.rows.size(); ++i) {
    std::vector<Cell> row = grid.rows[i];
    const std::string anomaly = row[0].text.substr(0, row[0].text.find('/'));
    const std::string experiment =
        row[0].text.substr(std::min(anomaly.size() + 1, row[0].text.size()));
    if (!experiment.empty()) {
      if (anomaly != std::exchange(current, anomaly)) grouped.rows.push_back({anomaly});
      row[0].text = "  " + experiment;
    }
    if (grid.remarks.contains(i)) grouped.remarks[grouped.rows.size()] = grid.remarks.at(i);
    grouped.rows.push_back(std::move(row));
  }
  return grouped;
}

// Each with the gap after it.
std::vector<std::size_t> column_widths(const Grid& grid) {
  std::vector<std::size_t> widths;
  for (std::size_t i = 0; i < grid.headings.size(); ++i) {
    std::size_t width = display_width(grid.headings[i]);
    for (const auto& row : grid.rows) {
      if (row.size() > 1) width = std::max(width, display_width(row.at(i).text));
    }
    widths.push_back(width + kColumnGap);
  }
  return widths;
}

bool fits(const Grid& grid, const Terminal& terminal) {
  const std::vector<std::size_t> widths = column_widths(grid);
  return std::accumulate(widths.begin(), widths.end(), std::size_t{0}) <=
         terminal.width + kColumnGap;
}

// A name that is cut short may be taken for another, so the last column gives way instead.
Grid with_last_cells_split(Grid grid, const Terminal& terminal) {
  const std::vector<std::size_t> widths = column_widths(grid);
  const std::size_t taken = std::accumulate(widths.begin(), widths.end() - 1, std::size_t{0});
  for (std::size_t i = 0; i < grid.rows.size(); ++i) {
    std::string& text = grid.rows[i].back().text;
    if (grid.rows[i].size() == 1 || taken + display_width(text) <= terminal.width) continue;
    const std::size_t comma = text.find(", ");
    std::string moved = comma == std::string::npos ? text : text.substr(comma + 2);
    text.resize(comma == std::string::npos ? 0 : comma);
    if (grid.remarks.contains(i)) moved += ": " + grid.remarks[i];
    grid.remarks[i] = moved;
  }
  return grid;
}

// The rows' names, and the columns from `first` up to `end`.
std::string table_text(const Grid& grid, std::size_t first, std::size_t end,
                       const Terminal& terminal) {
  const auto part_of = [&](const auto& all) {
    std::vector part{all[0]};
    for (std::size_t i = first; i < end; ++i) part.push_back(all[i]);
    return part;
  };
  Table table(part_of(grid.headings));
  for (std::size_t i = 0; i < grid.rows.size(); ++i) {
    if (grid.rows[i].size() == 1) {
      table.add_line(grid.rows[i][0]);
    } else {
      table.add_row(part_of(grid.rows[i]));
    }
    if (!grid.remarks.contains(i)) continue;
    const std::string remark = wrap(grid.remarks.at(i), terminal.width, "      ");
    for (const std::string& line : split(remark, '\n')) table.add_line({line, Colour::dim});
  }
  return table.render(terminal);
}

std::string terminal_text(const Grid& whole, const Terminal& terminal) {
  Grid grid = with_remarks_in_cells(whole);
  if (!fits(grid, terminal)) grid = whole;
  if (!fits(grid, terminal)) grid = with_cases_as_rows(whole);
  if (!fits(grid, terminal) && !grid.is_matrix) grid = with_last_cells_split(grid, terminal);

  const std::vector<std::size_t> widths = column_widths(grid);
  std::vector<std::string> tables;
  for (std::size_t first = 1, end = 1; first < widths.size(); first = end) {
    for (std::size_t used = widths[0]; end < widths.size(); ++end) {
      used += widths[end];
      if (grid.is_matrix && end > first && used > terminal.width + kColumnGap) break;
    }
    tables.push_back(table_text(grid, first, end, terminal));
  }
  return join(tables, "\n");
}

std::string terminal_text(const Cell& paragraph, const Terminal& terminal) {
  std::string out;
  for (const std::string& line : split(wrap(paragraph.text, terminal.width), '\n')) {
    out += terminal.paint(line, paragraph.colour) + '\n';
  }
  return out;
}

std::string terminal_text(const Bullets& list, const Terminal& terminal) {
  std::string out;
  for (const std::string& item : list.items) out += wrap(item, terminal.width, "- ");
  return out;
}

std::string terminal_text(const Verbatim& line, const Terminal& /*terminal*/) {
  return "  " + printable(line.text) + '\n';
}

std::string markdown_text(const Verbatim& line) { return "    " + printable(line.text) + '\n'; }

// Entities for HTML's characters, since not every renderer lets a backslash escape them.
std::string markdown_escaped(const std::string& text) {
  std::string out;
  for (const char c : printable(text)) {
    if (c == '<' || c == '>' || c == '&') {
      out += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    const bool opens_a_block = out.empty() && (c == '-' || c == '+');
    const bool is_markup = std::string_view("\\`*_[]|$~#").find(c) != std::string_view::npos;
    // An underscore after a letter cannot open emphasis, and CUDA's names are full of them.
    const bool is_in_word = c == '_' && !out.empty() && std::isalnum(out.back() & 0xff) != 0;
    if (opens_a_block || (is_markup && !is_in_word)) out += '\\';
    out += c;
  }
  return out;
}

std::string markdown_inline(const Cell& cell) {
  const std::string text = markdown_escaped(cell.text);
  const bool stands_out = cell.colour == Colour::red || cell.colour == Colour::bold;
  return stands_out && !text.empty() ? "**" + text + "**" : text;
}

std::string markdown_text(const Cell& paragraph) { return markdown_inline(paragraph) + '\n'; }

std::string markdown_text(const Bullets& list) {
  std::string out;
  for (const std::string& item : list.items) out += "- " + markdown_escaped(item) + '\n';
  return out;
}

std::string markdown_text(const Grid& grid) {
  std::string out = "|";
  for (const std::string& heading : grid.headings) out += ' ' + markdown_escaped(heading) + " |";
  out += "\n|";
  for (std::size_t i = 0; i < grid.headings.size(); ++i) out += "---|";
  for (const auto& row : with_remarks_in_cells(grid).rows) {
    out += "\n|";
    for (const Cell& cell : row) out += ' ' + markdown_inline(cell) + " |";
  }
  return out + '\n';
}

template <class Render>
std::string joined_blocks(const Document& document, Render render) {
  std::vector<std::string> parts;
  parts.reserve(document.blocks.size());
  for (const auto& block : document.blocks) parts.push_back(std::visit(render, block));
  std::erase(parts, "");
  return join(parts, "\n");
}

}  // namespace

std::string Document::text(const Terminal& terminal) const {
  return joined_blocks(*this, [&](const auto& block) { return terminal_text(block, terminal); });
}

std::string Document::markdown() const {
  return joined_blocks(*this, [](const auto& block) { return markdown_text(block); });
}

}  // namespace cuquirks

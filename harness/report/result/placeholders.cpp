#include "report/result/placeholders.h"

#include "common/format.h"
#include "report/result/display_text.h"

namespace cuquirks {
namespace {

void replace_placeholder(std::string& text, const std::string& name, const std::string& value) {
  const std::string placeholder = '{' + name + '}';
  for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos;
       at += value.size()) {
    text.replace(at, placeholder.size(), value);
  }
}

}  // namespace

std::string fill_in_text(std::string text, const ParameterValues& values) {
  for (const auto& [name, value] : values) {
    replace_placeholder(text, name, parameter_text(name, value));
  }
  return text;
}

std::vector<std::string> minimal_arguments(const Experiment& experiment,
                                           const ParameterValues& values) {
  std::string words = experiment.minimal_arguments;
  for (const auto& [name, value] : values) replace_placeholder(words, name, std::to_string(value));
  return split(words, ' ');
}

}  // namespace cuquirks

#include "run/gate_settings.h"

#include <fmt/format.h>

#include <cstdlib>

#include "common/format.h"
#include "report/comparison/row_text.h"

namespace cuquirks::run {

const os::FileKind kJunitFile{"a JUnit report of cuquirks", [](const std::filesystem::path& file) {
                                return os::has_near_start(file, "<testsuites name=\"cuquirks\"");
                              }};

void GateSettings::set_margin(const std::string& text, const char* source) {
  constexpr double kLargest = 100;
  char* end = nullptr;
  policy.margin = std::strtod(text.c_str(), &end);
  const bool is_valid = *end == '\0' && policy.margin >= 1 && policy.margin <= kLargest;
  if (!is_valid) {
    throw InputError(
        fmt::format("{} takes a ratio from 1 to {}, such as 1.1 for 10% slower, not '{}'", source,
                    kLargest, text));
  }
  margin_given = true;
}

void GateSettings::expect_driver(const std::string& version, const char* source) {
  if (version.empty() || version.find_first_not_of("0123456789.") != std::string::npos ||
      join(split(version, '.'), ".") != version) {
    throw InputError(fmt::format(
        "{} takes a driver's version or its first numbers, such as 595.45.04 or 595, not '{}'",
        source, version));
  }
  policy.expected_driver = version;
}

void GateSettings::check_junit_path() const {
  if (!junit) return;
  if (junit->empty()) throw InputError("--junit is empty");
  os::check_output(path_from_utf8(*junit), kJunitFile);
}

ExitCode GateSettings::check_drivers(const std::vector<compare::ComparedResult>& results) const {
  ExitCode code = ExitCode::done;
  for (const compare::ComparedResult& result : results) {
    const std::optional<compare::Row> row = expected_driver_row(result, policy);
    if (!row || !row->leading().fails()) continue;
    fmt::print(stderr, "cuquirks: {}\n", printable(result.name + ": " + report::detail_text(*row)));
    code = ExitCode::regression;
  }
  return code;
}

}  // namespace cuquirks::run

// The folders of cases/ and what their programs declare, as the tests of the catalogue read them.
#pragma once

#include <regex>
#include <set>

#include "common/text_file.h"
#include "results/result_file.h"
#include "tests/support/support.h"

namespace cuquirks::test {

using Names = std::set<std::string>;

inline std::string text_of(const std::filesystem::path& path) {
  std::string text = read_text_file(path, 1U << 20U);
  std::erase(text, '\r');
  return text;
}

// The first group of every match.
inline Names captures(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  Names found;
  for (std::sregex_iterator match(text.begin(), text.end(), expression), end; match != end;
       ++match) {
    found.insert(match->str(1));
  }
  return found;
}

inline std::vector<std::filesystem::path> case_paths() {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "cases")) {
    if (entry.is_directory()) paths.push_back(entry.path());
  }
  EXPECT_FALSE(paths.empty());
  return paths;
}

// These ask the built cases what they declare, which needs the CUDA toolkit but no GPU.
class DeclaredCases : public testing::Test {
 protected:
  struct Declared {
    std::filesystem::path folder;
    Case anomaly;
    Names parameters;
  };

  void SetUp() override {
    const auto built = cuquirks_program().parent_path().parent_path() / "libexec/cuquirks/cases";
    for (const std::filesystem::path& folder : case_paths()) {
      std::filesystem::path program = built / folder.filename();
      program += cuquirks_program().extension();
      if (!std::filesystem::exists(program)) continue;
      const Json description =
          Json::parse(os::run({program, {"--describe"}}, std::chrono::seconds(60)).output);
      Declared& declared =
          cases.emplace_back(Declared{folder, declared_case_from_json(description)});
      EXPECT_FALSE(declared.anomaly.experiments.empty() && description.at("costs").empty())
          << program;
      for (const Json& parameter : description.at("parameters")) {
        declared.parameters.insert(parameter.at("name").get<std::string>());
      }
    }
    if (cases.empty()) GTEST_SKIP() << "no case was built";
  }

  std::vector<Declared> cases;
};

}  // namespace cuquirks::test

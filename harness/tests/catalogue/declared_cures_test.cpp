// Keeps diagnose/declared_cures.inc current. CUQUIRKS_UPDATE_GOLDEN=1 rewrites it.
#include <fmt/format.h>

#include <map>

#include "common/format.h"
#include "os/system.h"
#include "tests/catalogue/case_folders.h"

namespace cuquirks::test {
namespace {

constexpr const char* kCuresHeading =
    R"(// Each case's cures, as {experiment, name, description}. This is generated from the cases' programs:
//   CUQUIRKS_UPDATE_GOLDEN=1 scripts/test -R DeclaredCases

)";

std::string cures_entry(const std::string& name, const Case& anomaly) {
  std::string entry = fmt::format("{{\"{}\", {{\n", name);
  for (const Experiment& experiment : anomaly.experiments) {
    for (const Arm& arm : experiment.arms) {
      if (arm.role != Role::cure) continue;
      // A variable that the provoked arm has too is part of the experiment, and not of the cure.
      std::vector<std::string> settings;
      const auto& provoked = experiment.arm(Role::provoked)->environment;
      for (const auto& [variable, value] : arm.environment) {
        if (!provoked.contains(variable) || provoked.at(variable) != value)
          settings.push_back(fmt::format("{}={}", variable, value));
      }
      const std::string text =
          arm.description + (settings.empty() ? "" : " (" + join(settings, " ") + ')');
      entry +=
          fmt::format("  {{\"{}\", \"{}\", {}}},\n", experiment.name, arm.name, Json(text).dump());
    }
  }
  return entry + "}},\n";
}

// A new case need not be listed, so that adding one takes a single folder. Diagnose mentions it
// once it is.
TEST_F(DeclaredCases, HaveTheCuresThatDiagnoseQuotes) {
  const std::filesystem::path file = source_folder() / "harness/diagnose/declared_cures.inc";
  const std::string listed = text_of(file);
  const bool updating = os::variable("CUQUIRKS_UPDATE_GOLDEN").has_value();
  std::map<std::string, std::string> entries;
  // A case that this build has left out keeps its entry, and one whose folder is gone loses it.
  for (const std::filesystem::path& folder : case_paths()) {
    const std::string name = to_utf8(folder.filename());
    const std::size_t at = listed.find(fmt::format("\n{{\"{}\", {{\n", name));
    if (at != std::string::npos)
      entries[name] = listed.substr(at + 1, listed.find("\n}},\n", at) + 4 - at);
  }
  for (const auto& [folder, anomaly, parameters] : cases) {
    const std::string name = to_utf8(folder.filename());
    if (updating || entries.contains(name)) entries[name] = cures_entry(name, anomaly);
  }
  std::string current = kCuresHeading;
  for (const auto& [name, entry] : entries) current += entry;
  if (updating) os::write_atomically(file, current);
  EXPECT_EQ(text_of(file), current) << "the first lines of " << file << " say how to update it";
}

}  // namespace
}  // namespace cuquirks::test

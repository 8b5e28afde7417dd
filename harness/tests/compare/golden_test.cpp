// Whole reports on released results. After a deliberate change, CUQUIRKS_UPDATE_GOLDEN=1 rewrites
// the files in golden/, whose diff is then the thing to review.
#include "compare/gate.h"
#include "os/system.h"
#include "report/exports.h"
#include "report/reports.h"
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

void expect_golden(const std::string& name, const std::string& text) {
  const std::filesystem::path file = source_folder() / "harness/tests/compare/golden" / name;
  if (os::variable("CUQUIRKS_UPDATE_GOLDEN")) os::write_atomically(file, text);
  EXPECT_EQ(text, read_file(file, 1 << 20)) << name;
}

compare::ComparedResult released(const std::string& name) {
  compare::ComparedResult result = compare::to_compared(
      read_result(source_folder() / "harness/tests/released/6c19477" / (name + ".json")));
  result.name = name;
  result.file = name + ".json";
  return result;
}

TEST(Golden, GateOfDriver595) {
  const std::vector baseline{released("h100")}, results{released("h100-driver-595")};
  const compare::Gate gate(baseline, results);
  expect_golden("gate-595.txt",
                report::comparison_report(gate, report::Length::brief).text({false, 100}));
  expect_golden("gate-595.csv", report::csv_text(gate));
}

TEST(Golden, TwoMachinesSideBySide) {
  const std::vector results{released("h100"), released("h200")};
  const compare::PeerComparison comparison(results);
  expect_golden("h100-h200.txt",
                report::comparison_report(comparison, report::Length::brief).text({false, 100}));
}

}  // namespace
}  // namespace cuquirks::test

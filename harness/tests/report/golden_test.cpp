// What `show`, `list` and `diagnose` print for released results and recordings.
#include "tests/support/golden.h"
#include "common/text_file.h"
#include "report/case_list.h"
#include "results/result_file.h"

namespace cuquirks::test {
namespace {

std::string fixture(const std::string& path) {
  return to_utf8(source_folder() / "harness/tests" / path);
}

// The suggested commands are left out, since they hold the paths of this checkout.
std::string output_of(const std::vector<std::string>& arguments, const char* columns) {
  const os::Completed done = run_cuquirks(
      arguments, {{"COLUMNS", columns}, {"CUQUIRKS_REFERENCES", fixture("released/22bfe11")}});
  EXPECT_EQ(done.exit.status, 0);
  std::string text = done.output;
  std::erase(text, '\r');
  for (std::size_t at = 0; (at = text.find("h100.json")) != std::string::npos;) {
    const std::size_t start = text.rfind('\n', at);
    text.erase(start, text.find('\n', at) - start);
  }
  return text;
}

TEST(Golden, TableOfARun) {
  expect_golden("report/golden/show.txt",
                output_of({"show", fixture("released/6c19477/h100.json")}, "120"));
}

TEST(Golden, TableOfAnOlderRunOnANarrowTerminal) {
  expect_golden("report/golden/show-narrow.txt",
                output_of({"show", fixture("released/22bfe11/h100.json")}, "70"));
}

TEST(Golden, ExperimentWithItsEvidence) {
  expect_golden(
      "report/golden/show-experiment.txt",
      output_of({"show", fixture("released/6c19477/h100.json"), "d2h-fifo-stall/crowded"}, "100"));
}

TEST(Golden, Costs) {
  expect_golden("report/golden/show-costs.txt",
                output_of({"show", fixture("released/6c19477/h100.json"), "api-costs"}, "100"));
}

TEST(Golden, ListOfCases) {
  const Result result = read_result(path_from_utf8(fixture("released/6c19477/h100.json")));
  const CaseProgram stall{
      .declared = result.find_case("d2h-fifo-stall"),
      .parameters = {
          {"parked_streams", "streams with a download parked behind a kernel", 6, 1, 64}}};
  const CaseProgram costs{.declared = result.find_case("api-costs"),
                          .costs = {result.costs.at(0), result.costs.at(1)}};
  expect_golden("report/golden/list.txt", case_list({stall, costs}).text({false, 100}));
}

TEST(Golden, DiagnosisThatLeadsWithAFinding) {
  const std::string trace = fixture("diagnose/recordings/d2h-fifo-stall.crowded.parked.json.gz");
  expect_golden("report/golden/diagnose-finding.txt", output_of({"diagnose", trace}, "100"));
}

TEST(Golden, DiagnosisOfIdleTime) {
  const std::string trace = fixture("diagnose/recordings/programs/cupy_no_pool.slow.json.gz");
  expect_golden("report/golden/diagnose-idle.txt", output_of({"diagnose", trace}, "100"));
}

}  // namespace
}  // namespace cuquirks::test

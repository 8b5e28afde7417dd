#include "common/format.h"
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;

class GateConclusion : public WithFiles {
 protected:
  // As one line, however the terminal wrapped them.
  std::string last_lines(Result after, std::vector<std::string> arguments = {}) {
    after.context.update(changed_facts);
    arguments.insert(arguments.end(),
                     {"--baseline", save("old.json", before), save("new.json", after)});
    const std::vector<std::string> lines = split(run_compare(arguments, "80").output, '\n');
    const auto first = lines.end() - std::min<std::ptrdiff_t>(15, std::ssize(lines));
    return join(split(join({first, lines.end()}, " "), ' '), " ");
  }

  Result before = with_costs();
  Json changed_facts{{"driver_version", "595.4"}};
};

TEST_F(GateConclusion, ReportsCallsThatRegressTogetherAsOneFinding) {
  const std::string group = last_lines(with_costs({{3, 2}, {4, 2}}));
  EXPECT_THAT(group, HasSubstr("- 2 costs got worse together"));
  EXPECT_THAT(group, HasSubstr("The gate fails: 1 regression in 2 rows. That came with the change "
                               "from driver 580.1 to 595.4."));
  EXPECT_THAT(last_lines(with_costs({{0, 2}, {4, 2}})), HasSubstr("fails: 2 regressions."));
  EXPECT_THAT(last_lines(with_costs({}, 2)), HasSubstr("fails: 1 regression in 13 rows."));
  EXPECT_THAT(last_lines(with_costs({{0, 5}}, 2)), HasSubstr("fails: 2 regressions in 13 rows."));
}

TEST_F(GateConclusion, APassSaysWhatItRuledOutAndWhatNot) {
  Result after = with_costs({{5, 1.15}});
  after.costs[0].samples = {2};
  after.costs.push_back({.case_name = "calls", .name = "new", .samples = samples_near(2)});
  changed_facts = {{"user_mode_driver_version", "595.4"}};
  const std::string text = last_lines(after);
  EXPECT_THAT(text,
              HasSubstr("The gate passes. - Ruled out: a change past the margins in 12 of 14 rows. "
                        "Within them, 1 cost is"));
  EXPECT_THAT(
      text,
      HasSubstr(
          "- Not ruled out: calls/0. - Not compared: calls/new. - Not compared: the slow calls"));
  EXPECT_THAT(text, testing::EndsWith("the new driver's kernel module."));
  EXPECT_THAT(text, testing::Not(HasSubstr("safe")));
}

TEST_F(GateConclusion, BlamesABusyHostAndNotTheDriver) {
  before = on_host(with_costs());
  const std::string text = last_lines(on_host(with_costs({{3, 1.5}}), 700));
  EXPECT_THAT(text, HasSubstr("The gate fails: 1 row disturbed. The host was busier"));
  EXPECT_THAT(text, testing::Not(HasSubstr("595.4")));
}

TEST_F(GateConclusion, DoesNotBlameTheDriverForAnotherChange) {
  changed_facts["gpu_name"] = "Another synthetic GPU";
  EXPECT_THAT(last_lines(with_costs({{3, 2}})),
              HasSubstr("differ in their GPU, so the driver may"));
  changed_facts = Json::object();
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("record no change of driver"));
}

TEST_F(GateConclusion, TellsTheDriversOfTheFirstResultsApartByTheirCuda) {
  before.context["cuda_driver_version"] = "13.0";
  changed_facts = {{"cuda_driver_version", "13.2"}};
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("CUDA 13.0 to 580.1 for CUDA 13.2."));
}

TEST_F(GateConclusion, DoesNotBlameTheDriverForOneProcess) {
  before = ordinary();
  EXPECT_THAT(last_lines(result_of({timed(30, 6000), timed(20, 20)})),
              HasSubstr("That rests on one process"));
}

}  // namespace
}  // namespace cuquirks::test

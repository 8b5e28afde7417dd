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
    return join({lines.end() - std::min<std::ptrdiff_t>(12, std::ssize(lines)), lines.end()}, " ");
  }

  Result before = with_costs();
  Json changed_facts{{"driver_version", "595.4"}};
};

TEST_F(GateConclusion, NamesWhatFailedAndCallsTheDriverUnsafe) {
  const std::string one = last_lines(with_costs({{3, 2}}));
  EXPECT_THAT(one, HasSubstr("What failed: - calls/3 got worse: cudaCall"));
  EXPECT_THAT(one, testing::EndsWith("Driver 595.4 is not a safe replacement for 580.1, unless "
                                     "those calls do not matter to your programs."));
  EXPECT_THAT(last_lines(with_costs({}, 2)), testing::EndsWith("safe replacement for 580.1."));
  EXPECT_THAT(last_lines(with_costs({}, 2)),
              testing::ContainsRegex("What failed: - whole-run got worse.* and 9 more"));
}

TEST_F(GateConclusion, BlamesOnlyTheUserModeDriverWhereTheKernelModuleStayed) {
  changed_facts = {{"user_mode_driver_version", "595.4"}};
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("User-mode driver 595.4 is not a safe"));
}

TEST_F(GateConclusion, CallsADriverSafeOnlyInWhatWasCompared) {
  EXPECT_THAT(last_lines(with_costs()),
              HasSubstr("In everything that was compared, driver 595.4 is a safe replacement"));
  EXPECT_THAT(last_lines(with_costs({{3, 2}}), {"--waive", "calls/3"}),
              HasSubstr("Apart from what was waived, driver 595.4"));
  Result lacking = with_costs();
  lacking.costs.pop_back();
  EXPECT_THAT(last_lines(lacking), HasSubstr("cannot be called safe yet"));
  before.costs[0].disturbed = "another process used the GPU";
  EXPECT_THAT(last_lines(with_costs()), HasSubstr("cannot be called safe yet"));
  before = ordinary();
  changed_facts = {{"user_mode_driver_version", "595.4"}};
  EXPECT_THAT(last_lines(ordinary()),
              HasSubstr("costs of calls were not compared. Its kernel module was not tried."));
}

TEST_F(GateConclusion, DoesNotBlameTheDriverForAnotherChange) {
  changed_facts["gpu_name"] = "Another synthetic GPU";
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("the driver may not be the cause"));
  changed_facts.erase("driver_version");
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("the machines differ in their GPU."));
  changed_facts = Json::object();
  EXPECT_THAT(last_lines(with_costs({{3, 2}})), HasSubstr("record no change of driver"));
}

}  // namespace
}  // namespace cuquirks::test

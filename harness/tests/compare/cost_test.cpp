#include "compare/cost_change.h"
#include "compare/pairing.h"
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class CostGate : public WithFiles {
 protected:
  os::Completed gate(const Result& after, std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.end(),
                     {"--baseline", save("old.json", before), save("new.json", after)});
    return run_compare(arguments);
  }

  Json first_cost(const Result& after) {
    return parse_json(gate(after, {"--json"}).output)["costs"][0];
  }

  Result before = with_costs();
};

TEST_F(CostGate, FailsOnASlowerCallAndNamesItInEveryFormat) {
  const Result after = with_costs({{3, 1.5}});
  for (const char* format : {"--json", "--csv", "--markdown", "--margin=1.25"}) {
    const os::Completed run = gate(after, {format, "--junit", path("gate.xml")});
    EXPECT_EQ(run.exit.status, 3);
    EXPECT_THAT(run.output, testing::AllOf(HasSubstr("calls/3"), HasSubstr("cudaCall")));
  }
  const std::string junit = read_file(path_from_utf8(path("gate.xml")), 1 << 20);
  EXPECT_THAT(junit, HasSubstr(R"(tests="13" failures="1")"));
  EXPECT_THAT(junit, HasSubstr(R"(name="calls/3"><failure message="worse: cudaCall)"));
  EXPECT_EQ(gate(after, {"--waive", "calls/3"}).exit.status, 0);
  EXPECT_EQ(gate(after, {"--margin", "1.6"}).exit.status, 0);
  EXPECT_EQ(gate(after, {"--margin", "0.5"}).exit.status, 2);
  EXPECT_EQ(gate(after, {"--margin", "nan"}).exit.status, 2);
}

TEST_F(CostGate, SaysWhatTheSlowerCallIsGivenAndKeepsItsNameInJson) {
  Result after = with_costs({{0, 1.5}});
  after.costs[0].call_detail = "on pinned memory";
  EXPECT_THAT(gate(after).output,
              HasSubstr("got worse: " + after.costs[0].call + " on pinned memory, "));
  EXPECT_EQ(first_cost(after)["call"], after.costs[0].call);
}

TEST_F(CostGate, ListsWhatStaysWithinTheMargins) {
  before = with_costs({{2, 0.1}});
  const os::Completed run = gate(with_costs({{0, 1.2}, {1, 0.5}, {2, 0.2}, {3, 1.1}}));
  EXPECT_EQ(run.exit.status, 0);
  for (const char* row : {"calls/0 .* slower\n", "calls/1 .* faster\n",
                          "calls/2 .* slower, by under", "calls/3 .* slower, within drift"}) {
    EXPECT_THAT(run.output, ContainsRegex(row));
  }
  EXPECT_THAT(run.output,
              HasSubstr("Costs: 2 slower, 1 faster, 8 same, 1 within the host's drift."));
  EXPECT_THAT(run.output, HasSubstr("in half of the costs"));
}

TEST_F(CostGate, NeverCallsNoiseTheSame) {
  Result after = with_costs();
  for (std::size_t i = 0; i < 6; ++i) after.costs[0].samples[i] *= 2.3;
  EXPECT_EQ(first_cost(after)["trend"], "too noisy to tell");
  EXPECT_THAT(gate(after, {"--junit", path("gate.xml")}).output,
              HasSubstr("passes: no regression in 12 comparisons, 1 cost too noisy"));
  EXPECT_THAT(read_file(path_from_utf8(path("gate.xml")), 1 << 20),
              ContainsRegex("<skipped message=.*too noisy to tell"));

  after.costs[0].samples = {6};
  EXPECT_EQ(gate(after).exit.status, 3);
}

TEST_F(CostGate, AllowsMoreDriftWhereTheHostsLoadMatters) {
  before.costs[0].host_memory_bound = true;
  EXPECT_EQ(first_cost(with_costs({{0, 1.4}}))["trend"], "too noisy to tell");
  EXPECT_EQ(gate(with_costs({{0, 1.4}})).exit.status, 0);
  EXPECT_EQ(gate(with_costs({{0, 1.7}})).exit.status, 3);

  before = with_costs();
  for (std::size_t i = 0; i < 12; ++i)
    before.costs[0].samples[i] = 2 + 0.04 * static_cast<double>(i);
  EXPECT_NEAR(first_cost(with_costs())["drift"], 1.35, 0.01);
}

TEST_F(CostGate, PairsTheSamplesOfAVersusRun) {
  for (std::size_t i = 0; i < 12; ++i) before.costs[0].samples[i] = 2 + static_cast<double>(i);
  Result after = before;
  for (double& us : after.costs[0].samples) us *= 1.1;
  EXPECT_EQ(first_cost(after)["sure"], false);
  before.context["pair_id"] = after.context["pair_id"] = "abc";
  EXPECT_EQ(first_cost(after)["sure"], true);
  EXPECT_EQ(first_cost(after)["ratio_low"], 1.1);
}

TEST_F(CostGate, SeveralBaselineRunsShowTheRealDrift) {
  const std::string after = save("new.json", with_costs({{0, 1.12}}));
  const auto against = [&](const std::string& folder) {
    return parse_json(
        run_compare({"--json", "--baseline", path(folder), after}).output)["costs"][0];
  };
  save("steady/0.json", with_costs());
  EXPECT_EQ(against("steady")["sure"], false);
  for (const char* name : {"1", "2", "3", "4"})
    save(std::string("steady/") + name + ".json", with_costs());
  EXPECT_EQ(against("steady")["sure"], true);

  save("restless/0.json", with_costs({{0, 0.85}}));
  save("restless/1.json", with_costs({{0, 1.2}}));
  EXPECT_GT(against("restless")["drift"], 1.17);
  EXPECT_EQ(against("restless")["trend"], "too noisy to tell");
}

TEST_F(CostGate, ASlowOrFailedBaselineRunHidesNothing) {
  const std::string after = save("new.json", with_costs({{0, 2}}));
  save("old/good.json", with_costs({}, 1, {{"date", "2026-01"}}));
  Result failed = with_costs({}, 1, {{"date", "2026-02"}}),
         disturbed = with_costs({}, 2, {{"date", "2026-02"}});
  failed.costs[0].error = "it hung";
  for (Cost& cost : disturbed.costs) cost.disturbed = "the GPU is busy";
  for (const Result& newer :
       {with_costs({{0, 2.5}}, 1, {{"date", "2026-02"}}), failed, disturbed}) {
    save("old/newer.json", newer);
    EXPECT_THAT(run_compare({"--baseline", path("old"), after}).output,
                HasSubstr("The gate fails: 1 regression."));
  }
  EXPECT_THAT(gate(disturbed).output,
              HasSubstr("FAILS, 12 costs, from calls/0 to calls/11: now disturbed"));
}

TEST_F(CostGate, FailsACallThatIsFarSlowerInMostProcesses) {
  Result after = with_costs({{0, 1.03}});
  for (std::size_t i = 0; i < 9; ++i) after.costs[0].samples[i] *= 10;
  EXPECT_THAT(gate(after).output, HasSubstr("The gate fails: 1 regression."));
}

TEST_F(CostGate, PoolsNoRunsOfAnotherDriver) {
  const auto run_on = [](const char* driver, const char* date, double speed) {
    return compare::to_compared(
        with_costs({}, speed, {{"host_name", "a"}, {"driver_version", driver}, {"date", date}}));
  };
  const auto baseline = compare::as_baseline(
      {run_on("570", "2026-01", 3), run_on("580", "2026-02", 1), run_on("580", "2026-03", 1)});
  ASSERT_EQ(baseline.size(), 1U);
  EXPECT_EQ(baseline[0].runs, 2U);
  EXPECT_THAT(baseline[0].costs[0].samples,
              testing::AllOf(testing::SizeIs(24), testing::Each(testing::Lt(2.1))));
}

TEST_F(CostGate, CannotBePassedByNotMeasuringACost) {
  Result failing = with_costs(), skipping = with_costs(), revised = with_costs(),
         lacking = with_costs();
  failing.costs[0].samples.clear();
  failing.costs[0].error = "it crashed";
  skipping.costs[0].samples.clear();
  skipping.costs[0].skipped = "needs a pool";
  revised.costs[0].version = 2;
  lacking.costs.erase(lacking.costs.begin());
  for (const Result& after : {failing, skipping, revised, lacking}) {
    EXPECT_THAT(gate(after).output, HasSubstr("The gate fails: 1 cost no longer comparable."));
    EXPECT_EQ(gate(after, {"--waive", "calls/0"}).exit.status, 0);
  }
}

TEST_F(CostGate, FailsWhenEverythingShiftsByLessThanEachCallsFloor) {
  before = with_costs({}, 0.05);
  const os::Completed run = gate(with_costs({}, 0.05 * 1.4));
  EXPECT_EQ(run.exit.status, 3);
  EXPECT_THAT(run.output, HasSubstr("(whole-run): FAILS"));
  EXPECT_EQ(gate(with_costs({}, 0.05 * 1.4), {"--waive", "whole-run"}).exit.status, 0);
  EXPECT_EQ(gate(with_costs({}, 0.05 * 1.4), {"--margin", "1.5"}).exit.status, 0);
  EXPECT_EQ(gate(with_costs({}, 0.05 * 1.15)).exit.status, 0);
}

Result with_every_time_scaled(Result result, double factor) {
  const auto scale = [&](std::vector<double>& samples) {
    for (double& us : samples) us *= factor;
  };
  for (Case& anomaly : result.cases) {
    for (Experiment& experiment : anomaly.experiments) {
      if (experiment.threshold.counts_violations) continue;
      for (Arm& arm : experiment.arms) {
        scale(arm.samples);
        for (SweepPoint& point : arm.sweep) {
          scale(point.control);
          scale(point.samples);
        }
      }
    }
  }
  for (Cost& cost : result.costs) scale(cost.samples);
  return result;
}

TEST_F(CostGate, FailsEveryTimeScaledUpAndPassesItScaledDown) {
  const std::filesystem::path released = source_folder() / "harness/tests/released/22bfe11";
  for (const Result& result : {read_result(released / "h100.json"),
                               read_result(released / "h200.json"), ordinary(), with_costs()}) {
    before = result;
    EXPECT_THAT(gate(with_every_time_scaled(result, 1.9)).output, HasSubstr("(whole-run): FAILS"));
    const os::Completed faster = gate(with_every_time_scaled(result, 0.5));
    EXPECT_EQ(faster.exit.status, 0) << faster.output;
  }
}

TEST_F(CostGate, SaysWhatAReleasedBaselineLacks) {
  before = ordinary();
  Result after = ordinary();
  after.costs = with_costs().costs;
  const os::Completed run = gate(after);
  EXPECT_EQ(run.exit.status, 0);
  EXPECT_THAT(run.output, HasSubstr("the baseline has none of these 12 costs"));
  EXPECT_THAT(run.output, Not(HasSubstr("calls/0")));
}

TEST_F(CostGate, NamesTheUserModeDriver) {
  before.context["user_mode_driver_version"] = "580.1";
  const std::string output =
      gate(with_costs({}, 1, {{"user_mode_driver_version", "595.4"}})).output;
  EXPECT_THAT(output, HasSubstr("kernel module 580.1"));
  EXPECT_THAT(output, ContainsRegex("user-mode driver +580.1 +595.4"));
}

TEST_F(CostGate, FindsTheNodeOfAFleetWithASlowCall) {
  for (const std::string node : {"a", "b", "c", "d", "e"}) {
    save("fleet/" + node + ".json", with_costs({{5, node == "d" ? 2 : 1}}, 1, place(node, 0)));
  }
  EXPECT_THAT(run_compare({path("fleet")}).output, HasSubstr("d: calls/5 worse"));
  EXPECT_THAT(run_compare({"--baseline", path("fleet/a.json"), path("fleet")}).output,
              HasSubstr("d: calls/5 worse"));
}

}  // namespace
}  // namespace cuquirks::test

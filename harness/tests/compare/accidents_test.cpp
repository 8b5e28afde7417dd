// The ways in which the gate could pass or fail for a reason other than the machine.
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;

class GateAccident : public WithFiles {
 protected:
  os::Completed gate(const Result& before, const Result& after,
                     std::vector<std::string> arguments = {}) {
    arguments.insert(arguments.end(),
                     {"--baseline", save("old.json", before), save("new.json", after)});
    return run_compare(arguments);
  }

  static Result regressed() { return result_of({timed(30, 3000), timed(20, 600)}); }

  static Result with_cure(double control_us, double provoked_us, const Arm& cure) {
    Experiment experiment = timed(control_us, provoked_us);
    experiment.arms.push_back(cure);
    experiment.arms.back().name = "remedy";
    experiment.arms.back().role = Role::cure;
    return result_of({experiment});
  }
};

TEST_F(GateAccident, AResultThatCannotBeReadFailsInEveryFormat) {
  const std::string good = result_text(ordinary()), old = save("old.json", ordinary());
  Json newer = parse_json(good);
  newer["format_version"] = 99;
  write("all/good.json", good);
  for (const std::string& damaged :
       {good.substr(0, good.size() / 2), std::string(), newer.dump()}) {
    write("all/node2.json", damaged);
    for (const char* format : {"--json", "--csv", "--markdown"}) {
      const os::Completed run =
          run_compare({"--baseline", old, path("all"), format, "--junit", path("gate.xml")});
      EXPECT_EQ(run.exit.status, 3);
      EXPECT_THAT(run.output,
                  testing::ContainsRegex(format == std::string("--markdown") ? "FAILS, could not"
                                                                             : "failed"));
    }
    EXPECT_THAT(read_file(path_from_utf8(path("gate.xml")), 1 << 20),
                HasSubstr("<failure message=\"could not be read"));
    EXPECT_EQ(run_compare({"--baseline", path("all"), old}).exit.status, 3);
    EXPECT_EQ(run_compare({"--baseline", old, path("all"), "--waive", "node2"}).exit.status, 0);
  }
}

TEST_F(GateAccident, AnotherToolsJsonIsOnlyNamed) {
  save("all/good.json", ordinary());
  write("all/package.json", R"({"name": "x"})");
  write("all/plan.json", R"({"format_version": "1.2", "resources": []})");
  write("all/tsconfig.json", R"({"strict": true, /* a comment */})");
  write("all/lines.json", "[1]\n[2]\n");
  const os::Completed run = run_compare({"--baseline", save("old.json", ordinary()), path("all")});
  EXPECT_EQ(run.exit.status, 0) << run.output;
  EXPECT_THAT(run.output, HasSubstr("tsconfig.json"));
}

#ifndef _WIN32
TEST_F(GateAccident, FollowsLinkedFoldersOnce) {
  save("all/good.json", ordinary());
  save("elsewhere/bad.json", regressed());
  std::filesystem::create_directory_symlink(path("elsewhere"), path("all/link"));
  std::filesystem::create_directory_symlink(path("all"), path("elsewhere/circle"));
  const os::Completed run = run_compare({"--baseline", save("old.json", ordinary()), path("all")});
  EXPECT_EQ(run.exit.status, 3);
  EXPECT_THAT(run.output, HasSubstr("2 new results"));
}
#endif

TEST_F(GateAccident, AResultIsNeverItsOwnBaseline) {
  Result bad = regressed();
  bad.context.update({{"host_name", "a"}, {"date", "2026-02"}});
  const std::string old = save("all/old.json", ordinary({{"host_name", "a"}, {"date", "2026-01"}}));
  const std::string fresh = save("all/new.json", bad);
  EXPECT_EQ(run_compare({"--baseline", path("all"), fresh}).exit.status, 3);
  EXPECT_EQ(run_compare({"--baseline", old, path("all")}).exit.status, 3);
  EXPECT_THAT(run_compare({"--baseline", path("all"), path("all/")}).output,
              HasSubstr("cannot be its own baseline"));
  EXPECT_THAT(run_compare({"--baseline", fresh, fresh}).output, HasSubstr("compared with itself"));
}

TEST_F(GateAccident, AnInterruptedBaselineVouchesOnlyForWhatItHas) {
  Result partial = result_of({timed(30, 3000)});
  const os::Completed finished = gate(partial, regressed());
  EXPECT_EQ(finished.exit.status, 0);
  EXPECT_THAT(finished.output, HasSubstr("Not compared: second/claim."));
  partial.context["complete"] = false;
  EXPECT_EQ(gate(partial, regressed()).exit.status, 3);
  EXPECT_EQ(gate(partial, regressed(), {"--waive", "second"}).exit.status, 0);
}

TEST_F(GateAccident, AnErrorInTheNewestBaselineLeavesTheOlderVerdict) {
  save("old/1.json", ordinary({{"date", "2026-01"}}));
  save("old/2.json",
       result_of({timed(30, 3000), undecided(Verdict::error)}, {{"date", "2026-02"}}));
  EXPECT_EQ(run_compare({"--baseline", path("old"), save("new.json", regressed())}).exit.status, 3);
}

TEST_F(GateAccident, ACureThatBreaksFailsAndOneThatCannotBeTriedIsNamed) {
  const Result before = with_cure(30, 3000, {.samples = samples_near(30)});
  for (const Arm& broken :
       {Arm{.error = "an illegal memory access"}, Arm{.skipped = "error 805", .mps_failed = true},
        Arm{.samples = samples_near(2000)}}) {
    EXPECT_EQ(gate(before, with_cure(30, 3000, broken)).exit.status, 3);
  }
  const os::Completed untried = gate(before, with_cure(30, 3000, {.skipped = "needs MPS"}));
  EXPECT_EQ(untried.exit.status, 0);
  EXPECT_THAT(untried.output, HasSubstr("cure remedy now skipped: needs MPS"));
}

TEST_F(GateAccident, ALabelThatFlipsWithoutTheEffectIsNoRegression) {
  const os::Completed open = gate(result_of({timed(20, 28)}), result_of({timed(20, 30)}));
  EXPECT_EQ(open.exit.status, 0) << open.output;
  EXPECT_THAT(gate(result_of({timed(20, 28)}), result_of({timed(20, 30)}), {"--csv"}).output,
              HasSubstr("inconclusive"));
  // It removes 92% of the effect and then 89%, so it "works" and then only "helps".
  EXPECT_EQ(gate(with_cure(30, 1030, {.samples = samples_near(110)}),
                 with_cure(30, 1030, {.samples = samples_near(140)}))
                .exit.status,
            0);
}

TEST_F(GateAccident, ABlockerThatTheHarnessLengthenedStaysComparable) {
  const auto with_blocker = [](int us, double provoked_us, bool requested) {
    Experiment experiment = timed(30, provoked_us);
    experiment.parameters["kernel_us"] = us;
    if (!requested) experiment.requested_parameters["kernel_us"] = 1000;
    return result_of({experiment});
  };
  const Result before = with_blocker(1000, 1000, true);
  EXPECT_THAT(gate(before, with_blocker(4000, 4000, false)).output, HasSubstr("1 cleared"));
  EXPECT_THAT(gate(with_blocker(4000, 4000, false), before).output, HasSubstr("1 cleared"));
  EXPECT_THAT(gate(before, with_blocker(4000, 12000, false)).output, HasSubstr("FAILS, worse"));
  EXPECT_THAT(gate(before, with_blocker(4000, 4000, true)).output, HasSubstr("other parameters"));

  Result released = with_blocker(4000, 4000, true);
  released.cases[0].experiments[0].warnings = {"kernel_us was raised to 4000, since it had ended"};
  EXPECT_EQ(gate(released, before).exit.status, 0);
}

TEST_F(GateAccident, AWaivedNewVersionStillShowsItsChangedVerdict) {
  Result revised = regressed();
  revised.cases[1].version = 2;
  const os::Completed run = gate(ordinary(), revised, {"--waive", "second", "--json"});
  EXPECT_EQ(run.exit.status, 0);
  EXPECT_THAT(run.output, testing::ContainsRegex("version 2; absent .* present"));
}

TEST_F(GateAccident, JunitKeepsNamesAsTextAndReplacesNoForeignFile) {
  const std::string result = save("new.json", ordinary({{"label", "<a href=\"x\">&\x1b"}}));
  EXPECT_EQ(run_compare({result, "--junit", path("report.xml")}).exit.status, 0);
  const std::string junit = read_file(path_from_utf8(path("report.xml")), 1 << 20);
  EXPECT_THAT(junit, HasSubstr("&lt;a href=&quot;x&quot;&gt;&amp;"));
  EXPECT_THAT(junit, testing::Not(HasSubstr("\x1b")));
  EXPECT_THAT(run_compare({result, "--junit", result}).output, HasSubstr("is not a JUnit report"));
  EXPECT_EQ(run_compare({result, "--junit", path("report.xml")}).exit.status, 0);
  const std::string foreign =
      R"(<testsuites name="pytest"><testsuite name="cuquirks"/></testsuites>)";
  os::write_atomically(path_from_utf8(path("report.xml")), foreign);
  EXPECT_EQ(run_compare({result, "--junit", path("report.xml")}).exit.status, 2);
  EXPECT_EQ(read_file(path_from_utf8(path("report.xml")), 1 << 20), foreign);
}

}  // namespace
}  // namespace cuquirks::test

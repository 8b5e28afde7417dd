// What repro.cu holds, and what it does when built against fake_cuda/.
#include "bundle/repro.h"
#include "tests/bundle/widget.h"

namespace cuquirks::test {
namespace {

TEST_F(BundleTest, ReproHoldsTheCaseVerbatimAndIncludesNoFileOfOurs) {
  bundle();
  const std::string source = kWidgetSource;
  EXPECT_THAT(bundled("repro.cu"), AllOf(HasSubstr(source.substr(source.find("using namespace"))),
                                         Not(HasSubstr("#include \"")), Not(HasSubstr("#pragma"))));
}

TEST(NvccLine, NamesTheMeasuredArchitectureOrElseThatOfTheSource) {
  const std::string source = "//   nvcc -std=c++17 widget.cu -arch=native -lm && ./a.out\n";
  EXPECT_EQ(bundle::nvcc_line("repro", "-O2 -arch=sm_90", source),
            "nvcc -std=c++17 -O2 -arch=sm_90 repro.cu -o repro -lm");
  EXPECT_EQ(bundle::nvcc_line("minimal", "", source),
            "nvcc -std=c++17 minimal.cu -o minimal -arch=native -lm");
}

TEST_F(BundleTest, ASourceSavedOnWindowsGivesTheSameRepro) {
  bundle();
  source_ = "\xEF\xBB\xBF";
  for (const char c : std::string(kWidgetSource)) source_ += c == '\n' ? "\r\n" : std::string(1, c);
  bundle();
  EXPECT_EQ(bundled("repro.cu", "widget-stall-2"), bundled("repro.cu"));
}

TEST_F(BuildingTest, ReproExitsDifferentlyForReproducedAbsentAndError) {
  bundle();
  ASSERT_NO_FATAL_FAILURE(build("out/widget-stall/repro.cu"));
  EXPECT_THAT(run_built(), ExitsSaying(1, "observed: 30.00x, from 10.00 to 300.00 us\nreproduced"));
  EXPECT_THAT(run_built({}, {{"WIDGET_VOID", "1"}}), ExitsSaying(1, "observed: 30.00x"));
  EXPECT_THAT(run_built({}, {{"WIDGET_MENDED", "1"}}), ExitsSaying(0, "absent"));
  EXPECT_THAT(run_built({}, {{"FAKE_NO_DEVICE", "1"}}), ExitsSaying(125, "cudaErrorNoDevice"));
  EXPECT_THAT(run_built({"delay_us=11"}), ExitsSaying(0, "absent"));
  EXPECT_THAT(run_built({"provoked"}), ExitsSaying(0, "300.000 is the median"));
  EXPECT_THAT(run_built({"mended"}), ExitsSaying(0, "10.000 is the median"));
  EXPECT_THAT(run_built({"--help"}), ExitsSaying(125, "there is no arm --help"));
}

TEST_F(BuildingTest, ReproGivesEachArmItsOwnProcessAndVariables) {
  stall().name = "first-use";
  bundle({"widget/first-use"});
  ASSERT_NO_FATAL_FAILURE(build("out/widget-first-use/repro.cu"));
  EXPECT_THAT(run_built(), ExitsSaying(1, "observed: 30.00x"));
  EXPECT_THAT(run_built({}, {{"FAKE_NO_DEVICE", "1"}}), ExitsSaying(125, "cudaErrorNoDevice"));
}

TEST_F(BuildingTest, ReproCountsViolations) {
  stall().name = "order";
  bundle({"widget/order"});
  ASSERT_NO_FATAL_FAILURE(build("out/widget-order/repro.cu"));
  EXPECT_THAT(run_built(), ExitsSaying(1, "observed: 20 violations"));
  EXPECT_THAT(run_built({}, {{"WIDGET_MENDED", "1"}}), ExitsSaying(0, "absent"));
}

TEST_F(BuildingTest, ReproKeepsAnyWayOfWritingACase) {
  save("cases/own.h", "#pragma once\n#include \"own.h\"\nstruct Own { int one = 1; };\n");
  save("cases/twice.inc", "+ 5\n");
  source_ = replaced(kWidgetSource, "double quick() { return 10; }", R"(#  include "own.h"
#include "own.h"
#include <case/sample.h>
double quick() {
  return Own().one * 0
#include "twice.inc"
#include "twice.inc"
      ;
})");
  source_ = replaced(source_, "\"stall\"", "std::string(\"stall\").c_str()");
  source_ = replaced(source_, "? 10 : delay_us;", "? 10 : Param::all().front()->value;");
  bundle();
  std::filesystem::remove_all(path("cases"));
  ASSERT_NO_FATAL_FAILURE(build("out/widget-stall/repro.cu"));
  EXPECT_THAT(run_built(), ExitsSaying(1, "observed: 30.00x"));
}

}  // namespace
}  // namespace cuquirks::test

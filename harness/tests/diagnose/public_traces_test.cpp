// Other people's traces, in ../shared/traces. The counts are those of its README.
#include "report/diagnosis/report.h"
#include "tests/diagnose/scene.h"
#include "tests/trace/files.h"
#include "trace/read_trace.h"

namespace cuquirks::test {
namespace {

class PublicTraces : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::is_directory(folder_)) GTEST_SKIP() << to_utf8(folder_) << " is absent";
  }

  [[nodiscard]] trace::Timeline read(const char* name) const {
    return trace::read_trace(folder_ / name);
  }

  // Kernels, copies, memsets, calls, streams, devices, and the kernels' time in microseconds.
  void expect(const char* name, const std::string& counts, const std::string& findings = "") const {
    const trace::Timeline timeline = read(name);
    Json values = Json::array();
    Json report = diagnose::report_json(timeline, {});
    report["events"].erase("migrations");
    for (const Json& value : report["events"]) values.push_back(value);
    EXPECT_EQ(dump_json(values), counts) << name;
    EXPECT_EQ(findings_in(timeline), findings) << name;
    for (const diagnose::Finding& finding : diagnose::diagnose(timeline).findings) {
      EXPECT_EQ(finding.recoverable, 0) << name;
    }
  }

 private:
  std::filesystem::path folder_ = source_folder().parent_path() / "shared" / "traces";
};

TEST_F(PublicTraces, OfPyTorch) {
  expect("kineto-2023-alexnet.json.gz", "[79,16,3,361,2,1,10692.0]");
  expect("kineto-2024-event-sync.json.gz", "[3,0,3,39,3,1,369.0]");
}

TEST_F(PublicTraces, LargeOnesOfPyTorch) {
  expect("kineto-2021-resnet50.json.gz", "[8868,12,378,12085,1,1,594868.0]");
  expect("kineto-2024-nccl.json.gz", "[2700,960,114,8740,2,1,162532.34]");
}

TEST_F(PublicTraces, InCsv) {
  expect("nsys-llm-decode_cuda_gpu_trace.csv", "[1902,488,194,0,1,1,37403.824]");
  expect("nvprof-concurrent-kernels.csv", "[9,1,0,0,9,1,85865.961]");
  EXPECT_THAT([&] { std::ignore = read("nsys-llm-batch_cuda_gpu_kern_sum.csv"); },
              RefusesInput("--report cuda_gpu_trace"));
}

#ifdef CUQUIRKS_HAS_SQLITE
TEST_F(PublicTraces, InSqlite) {
  expect("nsys-2022.2-saxpy-mpi.sqlite", "[5,15,0,57,1,1,88573.48]");
  expect("nsys-2024.5-cloverleaf.sqlite", "[1312,279,0,3048,1,1,294404.54]");
  // The number and the sum of each process's "Command Buffer Full" rows of at least 100 us.
  expect("nsys-2026.2-h100-2gpu.sqlite", "[3442,904,22,5796,2,2,44829.522]",
         "launch-queue-full certain 87 455341; launch-queue-full certain 84 455017");
}
#endif

}  // namespace
}  // namespace cuquirks::test

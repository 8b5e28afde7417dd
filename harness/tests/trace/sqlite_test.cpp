#ifdef CUQUIRKS_HAS_SQLITE

#include "diagnose/stall_window.h"
#include "report/diagnosis/report.h"
#include "tests/diagnose/scene.h"
#include "tests/trace/database_file.h"
#include "tests/trace/files.h"
#include "trace/read_trace.h"

namespace cuquirks::test {
namespace {

TEST(NsightExport, IsReadByColumnNames) {
  const DatabaseFile database(sample("nsight.sql"));
  const trace::Timeline timeline = trace::read_trace(database.path());
  EXPECT_EQ(timeline.count(trace::Kind::call), 5U) << "one is listed twice";
  ASSERT_EQ(findings_in(timeline), "d2h-fifo-stall likely 1 2912");
  const trace::EventIndex victim = diagnose::diagnose(timeline).stalls[0].victim;
  EXPECT_EQ(timeline.events[victim].process, 100U);
  EXPECT_EQ(timeline.events[victim].host_memory, trace::HostMemory::pageable);
  EXPECT_EQ(diagnose::enclosing_range(timeline, victim), "next frame");
}

TEST(NsightExport, FollowsAWaitToItsStream) {
  const DatabaseFile database(sample("nsight.sql") +
                              "UPDATE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION SET streamId = 14;");
  EXPECT_EQ(findings_in(trace::read_trace(database.path())), "");
}

// Process 100 runs a kernel from 1 to 20 ms.
const std::string kOneKernel = R"(
  CREATE TABLE StringIds(id, value);
  INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel'), (2, 'cudaGraphLaunch'), (3, 'cudaFree');
  CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
  INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (0, 5000, (100 << 24) + 100, 1, 1);
  CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(start, end, deviceId, streamId, correlationId, globalPid);
  INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1e6, 20e6, 0, 13, 1, 100 << 24);)";

TEST(NsightExport, KeepsItsOwnClockAndSaysWhetherItIsOfWsl) {
  const DatabaseFile database(kOneKernel + R"(
    UPDATE CUPTI_ACTIVITY_KIND_RUNTIME SET start = start + 60e9, end = end + 60e9;
    UPDATE CUPTI_ACTIVITY_KIND_KERNEL SET start = start + 60e9, end = end + 60e9;
    CREATE TABLE TARGET_INFO_SYSTEM_ENV(name, value);
    INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('SoftwareReleaseVersion', '6.6.0-microsoft-standard-WSL2');)");
  const trace::Timeline timeline = trace::read_trace(database.path());
  EXPECT_TRUE(timeline.on_wsl);
  const Json report = diagnose::report_json(timeline, diagnose::diagnose(timeline));
  EXPECT_EQ(report["idle"][0]["from_us"].get<double>(), 60'001'000);
  EXPECT_FALSE(trace::read_trace(DatabaseFile(kOneKernel).path()).on_wsl);
}

TEST(NsightExport, WithoutCudaQuotesOnlyItsWarnings) {
  const DatabaseFile database(R"(
    CREATE TABLE StringIds(id, value);
    CREATE TABLE DIAGNOSTIC_EVENT(severity, text);
    INSERT INTO DIAGNOSTIC_EVENT VALUES (2, 'Not started.'), (1, 'Started.'), (2, 'Not started.');)");
  EXPECT_THAT(
      [&] { std::ignore = trace::read_trace(database.path()); },
      RefusesInput("call.\nThe profiler warned: \"Not started.\"\nCapture it again with `nsys"));
}

TEST(NsightExport, HasMigrationsInNoStream) {
  const DatabaseFile database(kOneKernel + R"(
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(start, end, deviceId, streamId, globalPid, copyKind, migrationCause);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (2e6, 3e6, 0, 0, 100 << 24, 11, 2), (8e6, 9e6, 0, 0, 100 << 24, 11, 1);
    CREATE TABLE CUDA_UM_GPU_PAGE_FAULT_EVENTS(start, end, globalPid, deviceId);
    INSERT INTO CUDA_UM_GPU_PAGE_FAULT_EVENTS VALUES (1.5e6, 3e6, 100 << 24, 0);)");
  const trace::Timeline timeline = trace::read_trace(database.path());
  EXPECT_EQ(timeline.count(trace::Kind::copy), 0U);
  EXPECT_EQ(timeline.count(trace::Kind::migration), 2U);
  EXPECT_EQ(findings_in(timeline), "managed-memory-faults certain 1 1500");
}

TEST(NsightExport, HasAWholeGraphAsWork) {
  const DatabaseFile database(kOneKernel + R"(
    INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (21e6, 21.1e6, (100 << 24) + 100, 2, 2), (22e6, 41e6, (100 << 24) + 100, 3, 3);
    CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, deviceId, streamId, correlationId, globalPid);
    INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (21.2e6, 40e6, 0, 13, 2, 100 << 24);)");
  EXPECT_EQ(findings_in(trace::read_trace(database.path())), "free-synchronizes likely 1 18000");
}

TEST(NsightExport, GivesAProcessTheGpuThatItSaw) {
  const DatabaseFile database(kOneKernel + R"(
    CREATE TABLE TARGET_INFO_GPU(id, cuDevice, name);
    INSERT INTO TARGET_INFO_GPU VALUES (0, 0, 'first'), (1, 1, 'second');
    CREATE TABLE TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid);
    INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (1, 0, 100), (0, 0, 200);)");
  EXPECT_EQ(diagnose::diagnose(trace::read_trace(database.path())).idle.at(0).device.name,
            "second");
}

TEST(NsightExport, IsLeftAsItWas) {
  const DatabaseFile database(sample("nsight.sql"));
  const std::string before = read_file(database.path(), 1 << 20);
  trace::read_trace(database.path());
  EXPECT_TRUE(read_file(database.path(), 1 << 20) == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(database.path().parent_path()), {}),
            1);
}

TEST(NsightExport, IsRefusedWithTheCause) {
  const auto refuses = [](const std::string& sql, const std::string& cause, unsigned cut_to = 0) {
    const DatabaseFile database(sql);
    if (cut_to > 0) std::filesystem::resize_file(database.path(), cut_to);
    EXPECT_THAT([&] { trace::read_trace(database.path()); }, RefusesInput(cause));
  };
  refuses("CREATE TABLE people(name);", "not an export of Nsight Systems");
  refuses("CREATE TABLE StringTable(_id_, value);", "nvprof --import-profile");
  refuses(sample("nsight.sql"), "truncated", 10'000);
  refuses(sample("nsight.sql") + "UPDATE NVTX_EVENTS SET end = 9e18;", "out of range");
  refuses(
      "CREATE TABLE StringIds(id, value); CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS "
      "WITH RECURSIVE c(start) AS (SELECT 1 UNION ALL SELECT start FROM c) SELECT * FROM c;",
      "no CUDA activity");
}

}  // namespace
}  // namespace cuquirks::test

#endif

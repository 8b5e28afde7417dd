#include <fstream>
#include <list>
#include <set>

#include "common/format.h"
#include "common/json.h"
#include "common/text_file.h"
#include "record/spool_reader.h"
#include "record/spool_writer.h"
#include "tests/support/support.h"
#include "tests/support/waiting.h"
#include "trace/read_trace.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Record : public testing::Test {
 protected:
  // The fake writes its own spool, so any file will do as the recorder.
  os::Completed record(const std::vector<std::string>& steps, os::Environment environment = {}) {
    std::vector<std::string> arguments{"record", "--out", to_utf8(out_), "--", program_, "--do"};
    arguments.insert(arguments.end(), steps.begin(), steps.end());
    environment.emplace("CUQUIRKS_RECORDER", FAKE_CUDA_PROGRAM);
    return run_cuquirks(arguments, environment);
  }

  os::TemporaryFolder folder_;
  std::filesystem::path out_ = folder_.path() / path_from_utf8("new földer") / "trace.json";
  std::string program_ = FAKE_CUDA_PROGRAM;
};

TEST_F(Record, WritesATraceThatIsJsonAndThatDiagnoseReads) {
  const os::Completed done = record({"launch"});
  EXPECT_EQ(done.exit.status, 0);
  EXPECT_THAT(done.output, HasSubstr("1 kernel, 0 copies, 0 memsets and 1 call of 1 process"));
  EXPECT_TRUE(parse_json(read_file(out_, 1 << 20)).is_array());

  const trace::Timeline timeline = trace::read_trace(out_);
  ASSERT_EQ(timeline.events.size(), 2U);
  EXPECT_EQ(timeline.name(timeline.events[0]), "cudaLaunchKernel");
  EXPECT_EQ(timeline.events[1].start - timeline.events[0].start, 5000);
  EXPECT_EQ(timeline.events[1].channel, 13);
  EXPECT_EQ(timeline.devices.at(0).name, "Invented GPU");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(out_.parent_path()), {}), 1);
}

TEST_F(Record, PassesArgumentsAndOutputThroughUnchanged) {
  EXPECT_THAT(record({"[a,b]", "", "--", "--out", "run", "a \"b\" ü"}).output,
              HasSubstr("<[a,b]><><--><--out><run><a \"b\" ü>"));
}

TEST_F(Record, FollowsChildProcesses) {
  EXPECT_THAT(record({"launch", "child"}).output, HasSubstr("3 calls of 2 processes"));
}

TEST_F(Record, KeepsWhatADyingProgramWroteAndReturnsItsStatus) {
  const os::Completed done = record({"launch", "launch", "die"});
  EXPECT_EQ(done.exit.status, 42);
  EXPECT_THAT(done.output, HasSubstr("its last records may be missing"));
  EXPECT_EQ(trace::read_trace(out_).count(trace::Kind::kernel), 2U);
}

TEST_F(Record, ReportsDroppedRecords) {
  EXPECT_THAT(record({"drop", "launch", "drop"}).output, HasSubstr("dropped 80 records"));
  EXPECT_EQ(trace::read_trace(out_).dropped_records, 80U);
}

TEST_F(Record, RefusesBeforeTheProgramStarts) {
  const auto expect_refusal = [&](int status, const char* cause, const os::Environment& with = {}) {
    const os::Completed done = record({"started"}, with);
    EXPECT_EQ(done.exit.status, status) << cause;
    EXPECT_THAT(done.output, AllOf(HasSubstr(cause), Not(HasSubstr("<started>"))));
  };
  expect_refusal(1, "another profiler", {{"CUDA_INJECTION64_PATH", "other"}});
  expect_refusal(1, "CUQUIRKS_RECORDER does not name a file", {{"CUQUIRKS_RECORDER", "none"}});
  program_ = "no-such-program";
  expect_refusal(2, "there is no program 'no-such-program' on PATH");
  program_ = to_utf8(folder_.path() / "not-executable.exe");
  os::write_atomically(path_from_utf8(program_), "text");
  expect_refusal(2, "cannot start");
  program_ = FAKE_CUDA_PROGRAM;
  out_ = folder_.path();
  expect_refusal(2, "not a regular file");
  EXPECT_THAT(run_cuquirks({"record", "--"}).output, HasSubstr("the command goes after '--'"));
  EXPECT_THAT(run_cuquirks({"record", "ls", "-l"}).output, HasSubstr("goes after '--'"));
}

TEST_F(Record, ReplacesOnlyAnEmptyFileOrAWritableTrace) {
  namespace fs = std::filesystem;
  os::write_atomically(out_, "");
  EXPECT_EQ(record({"launch"}).exit.status, 0);
  EXPECT_EQ(record({"launch", "launch"}).exit.status, 0);
  EXPECT_EQ(trace::read_trace(out_).count(trace::Kind::kernel), 2U);

  const auto expect_refusal = [&](const char* cause) {
    const std::uintmax_t size = fs::file_size(out_);
    const os::Completed done = record({"started"});
    EXPECT_EQ(done.exit.status, 2) << cause;
    EXPECT_THAT(done.output, AllOf(HasSubstr(cause), Not(HasSubstr("<started>"))));
    EXPECT_EQ(fs::file_size(out_), size);
  };
  fs::permissions(out_, fs::perms::owner_read);
  expect_refusal("it is read-only");
  fs::permissions(out_, fs::perms::owner_all);
  os::write_atomically(out_, R"({"name": "a package"})");
  expect_refusal("is not a trace");
  out_ = folder_.path() / fs::path(FAKE_CUDA_PROGRAM).filename();
  fs::copy_file(FAKE_CUDA_PROGRAM, out_);
  program_ = to_utf8(out_);
  expect_refusal("is not a trace");
}

TEST_F(Record, AFailedRunKeepsItsPartBesideAnEarlierTrace) {
  record({"launch", "launch"});
  for (const char* name : {"trace.partial.json", "trace.partial-2.json"}) {
    const os::Completed done = record({"launch", "die"});
    EXPECT_EQ(done.exit.status, 42);
    EXPECT_THAT(done.output, AllOf(HasSubstr(name), HasSubstr("trace.json as it was")));
    EXPECT_EQ(trace::read_trace(out_.parent_path() / name).count(trace::Kind::kernel), 1U);
  }
  program_ = EXIT_HOOK;  // It succeeds, but never starts CUDA.
  EXPECT_THAT(record({}).output, HasSubstr("trace.partial-3.json"));
  EXPECT_EQ(trace::read_trace(out_).count(trace::Kind::kernel), 2U);
}

// Under mpirun, every rank has the same folder and the same options.
TEST_F(Record, CommandsThatEndTogetherLeaveATraceEach) {
  namespace fs = std::filesystem;
  constexpr std::size_t kRanks = 32;
  const fs::path usual_folder = fs::current_path();
  // Under Wine these paths lack a drive, and the temporary folder is on another one.
  const fs::path cuquirks = fs::absolute(cuquirks_program());
  program_ = to_utf8(fs::absolute(path_from_utf8(program_)));
  for (const std::string command : {"record --", "record --out trace.json --"}) {
    SCOPED_TRACE(command);
    const os::TemporaryFolder folder;
    std::vector<std::string> arguments = split(command, ' ');
    arguments.insert(arguments.end(), {program_, "--do", "wait"});
    std::list<os::Process> ranks;
    fs::current_path(folder.path());
    for (std::size_t rank = 0; rank < kRanks; ++rank) {
      arguments.emplace_back("launch");
      ranks.emplace_back(os::Launch{cuquirks, arguments, {{"CUQUIRKS_RECORDER", program_}}});
    }
    fs::current_path(usual_folder);
    std::string line;
    for (os::Process& rank : ranks)
      ASSERT_EQ(rank.read_line(line, kPatience), os::Process::Read::line);
    for (os::Process& rank : ranks) rank.close_input();
    for (os::Process& rank : ranks) EXPECT_EQ(os::finish(rank, kPatience).exit.status, 0);

    std::set<std::size_t> kernel_counts;
    for (const auto& file : fs::directory_iterator(folder.path())) {
      kernel_counts.insert(trace::read_trace(file).count(trace::Kind::kernel));
    }
    EXPECT_EQ(kernel_counts.size(), kRanks);
  }
}

TEST_F(Record, ShowDoesNotWriteATraceOverAResult) {
  const std::string result = to_utf8(folder_.path() / "result.json");
  std::filesystem::copy_file(source_folder() / "results/h100.json", path_from_utf8(result));
  const os::Completed done = run_cuquirks({"show", result, "free-synchronizes", "--trace", result});
  EXPECT_EQ(done.exit.status, 2);
  EXPECT_THAT(done.output, HasSubstr("is not a trace"));
}

TEST_F(Record, ShowReplacesItsOwnTimelineButNoRecording) {
  const std::filesystem::path trace = folder_.path() / "timeline.json";
  const auto show = [&] {
    return run_cuquirks({"show", to_utf8(source_folder() / "results/h100.json"),
                         "free-synchronizes", "--trace", to_utf8(trace)})
        .exit.status;
  };
  EXPECT_EQ(show(), 0);
  EXPECT_EQ(show(), 0);
  os::write_atomically(trace, R"([{"ph":"M","name":"cuquirks_recording","pid":0,"args":{}}])");
  EXPECT_EQ(show(), 2);
}

TEST(ExitHook, RunsAlsoInAProgramWithAStaticCRuntime) {
  const os::Completed done = os::run({.program = EXIT_HOOK}, std::chrono::seconds(60));
  EXPECT_EQ(done.exit.status, 0);
  EXPECT_THAT(done.output, HasSubstr("the hook ran"));
}

class Spool : public testing::Test {
 protected:
  trace::Timeline read() {
    writer_.flush();
    trace::Timeline timeline;
    process_ = record::read_spool(path_, [&](const trace::Event& event, std::string_view name) {
      timeline.add(event, name);
    });
    return timeline;
  }

  void add_call(const char* name, std::uint32_t correlation) {
    writer_.add({.type = spool::Type::call,
                 .name = writer_.name(name),
                 .start = 100 * correlation,
                 .end = 100 * correlation + 9,
                 .correlation = correlation});
  }

  void SetUp() override { writer_.add({.type = spool::Type::process, .id = 7}); }

  os::TemporaryFolder folder_;
  std::filesystem::path path_ = folder_.path() / "one.spool";
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::fopen(path_.string().c_str(), "wb"),
                                                        std::fclose};
  spool::Writer writer_{file_.get()};
  record::RecordedProcess process_;
};

TEST_F(Spool, AWaitForAnotherGpusStreamBelongsToThatGpu) {
  constexpr std::uint8_t kNonBlocking = 2;
  writer_.add({.type = spool::Type::context, .device = 1, .context = 2, .stream = 20});
  writer_.add({.type = spool::Type::stream, .detail = kNonBlocking, .context = 2, .stream = 21});
  writer_.add({.type = spool::Type::sync,
               .detail = static_cast<std::uint8_t>(spool::Sync::stream_sync),
               .context = 1,
               .stream = 21});
  const trace::Event wait = read().events.at(0);
  EXPECT_EQ(std::tuple(wait.device, wait.context, wait.stream), std::tuple(1, 2, 21));
}

TEST_F(Spool, RangesPairUpInAnyOrderAndAnOpenOneLastsToTheEnd) {
  writer_.add({.type = spool::Type::range_end, .start = 50, .id = 1});
  writer_.add({.type = spool::Type::range_start, .name = writer_.name("a"), .start = 20, .id = 1});
  writer_.add({.type = spool::Type::range_start, .name = writer_.name("b"), .start = 30, .id = 2});
  add_call("cudaFree_v3020", 9);
  const trace::Timeline timeline = read();
  ASSERT_EQ(timeline.events.size(), 3U);
  EXPECT_EQ(timeline.name(timeline.events[0]), "a");
  EXPECT_EQ(timeline.events[0].duration(), 30);
  EXPECT_EQ(timeline.name(timeline.events[2]), "b");
  EXPECT_EQ(timeline.events[2].end, 909);
}

TEST_F(Spool, NamesStayRightAfterTheWriterHasForgottenThem) {
  add_call("cudaFree", 1);
  for (int i = 0; i < 600; ++i) writer_.name(std::to_string(i) + std::string(20000, 'x'));
  add_call("cudaFree", 2);
  const trace::Timeline timeline = read();
  ASSERT_EQ(timeline.events.size(), 2U);
  EXPECT_EQ(timeline.name(timeline.events[1]), "cudaFree");
}

TEST_F(Spool, AFileThatEndsAnywhereGivesItsWholeEntries) {
  add_call("cudaFree", 1);
  add_call("cudaMalloc", 2);
  writer_.flush();
  const std::string whole = read_file(path_, 1 << 20);
  file_.reset();
  const std::size_t first_call_end = 3 * sizeof(spool::Entry) + std::string("cudaFree").size();
  for (std::size_t size = 0; size < whole.size(); size += 4) {
    std::ofstream(path_, std::ios::binary) << whole.substr(0, size);
    std::size_t events = 0;
    record::read_spool(path_, [&](const trace::Event&, std::string_view) { ++events; });
    EXPECT_EQ(events, size >= first_call_end ? 1U : 0U) << size;
  }
}

}  // namespace
}  // namespace cuquirks::test

// JSON that other tools wrote or rewrote.
#include "report/diagnosis/report.h"
#include "tests/diagnose/scene.h"
#include "tests/trace/files.h"
#include "trace/chrome_writer.h"

namespace cuquirks::test {
namespace {

TEST(RewrittenRecording, IsTheSameInAnyOrderOfKeys) {
  Scene scene = parked_download(4);
  scene.timeline.streams.back().priority = -1;
  scene.timeline.dropped_records = 3;
  const std::string written = to_chrome_json(scene.timeline);
  const trace::Timeline sorted = read_text(nlohmann::json::parse(written).dump());
  EXPECT_EQ(sorted.source, "cuquirks recording");
  EXPECT_EQ(to_chrome_json(sorted), written);
}

TEST(TraceOfPyTorch, CountsFromItsFirstEventOfAnyCategory) {
  const trace::Timeline timeline = read_text(
      R"([{"ph": "X", "cat": "kernel", "name": "k", "ts": 1700000000000500, "dur": 1},
          {"ph": "X", "cat": "Trace", "name": "Profiler", "ts": 1700000000000100, "dur": 900}])");
  EXPECT_EQ(timeline.origin, 1'700'000'000'000'100'000);
  EXPECT_EQ(read_text(to_chrome_json(parked_download().timeline)).origin, 0);
}

TEST(TraceOfTensorFlow, IsNamed) {
  expect_refusal(
      R"({"traceEvents": [{"args": {"name": "/device:GPU:0"}, "name": "process_name", "ph": "M"}]})",
      "TensorFlow");
}

TEST(TraceOfAnAmdGpu, IsOneThatNoRuleCouldLookAt) {
  const trace::Timeline timeline =
      read_text(replaced(sample("kineto.json"), "\"name\": \"cuda", "\"name\": \"hip"));
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(timeline);
  EXPECT_TRUE(diagnosis.findings.empty());
  EXPECT_THAT(diagnose::report_document(timeline, diagnosis).text({}),
              testing::HasSubstr("Could not look: any rule (the trace is of an AMD GPU"));
}

TEST(NamesInATrace, BecomeValidTextWithoutControlCharacters) {
  const trace::Timeline timeline = read_text(
      "[{\"ph\": \"X\", \"cat\": \"kernel\", \"ts\": 1, \"dur\": 1, "
      "\"name\": \"caf\xE9 \x9B\\u001b[2J\\u009b\\\"\\u00e9\"}]");
  EXPECT_EQ(timeline.name(timeline.events.at(0)), "caf\xEF\xBF\xBD \xEF\xBF\xBD [2J \"\xC3\xA9");
}

}  // namespace
}  // namespace cuquirks::test

#include "tests/diagnose/scene.h"
#include "tests/trace/files.h"
#include "trace/chrome_writer.h"
#include "trace/formats/decimal.h"
#include "trace/timeline_json.h"

namespace cuquirks::test {
namespace {

TEST(Kineto, KeepsNanosecondsSince1970AndGivesWorkItsProcess) {
  const trace::Timeline timeline = read_text(sample("kineto.json"));
  EXPECT_EQ(timeline.events.at(0).start, 1'700'000'000'000'008'001);
  EXPECT_EQ(timeline.name(timeline.events.at(1)), "spiné \"1\"");
  EXPECT_EQ(timeline.events.at(1).process, 100U);
  EXPECT_EQ(timeline.devices.at(0).multiprocessors, 100);
  EXPECT_EQ(findings_in(timeline), "d2h-fifo-stall likely 1 2912");
}

TEST(Kineto, FollowsAWaitToItsStream) {
  const std::string json = replaced(sample("kineto.json"), "\"stream\": 15", "\"stream\": 14");
  EXPECT_EQ(findings_in(read_text(json)), "");
}

TEST(Kineto, ReadsTheSameWhereverAPieceEnds) {
  const std::string json = sample("kineto.json");
  const std::vector<trace::Event> events = read_text(json).events;
  const std::size_t from = json.find("spin");
  for (std::size_t cut = from; cut < from + 80; ++cut) {
    const std::string padding = "{\"" + std::string(trace::kPieceBytes - cut - 5, 'x') + "\":0,";
    EXPECT_TRUE(read_text(padding + json.substr(1)).events == events) << cut;
  }
  EXPECT_TRUE(read_text(gzipped(json.substr(0, 99)) + gzipped(json.substr(99))).events == events);
}

trace::Timeline with_every_field() {
  Scene scene = parked_download(4);
  scene.timeline.events.back().copy_channel = true;
  trace::Event& kernel = scene.kernel(14, {30, 35, 40}, "a \"name\"\n\\ é");
  kernel.in_graph = true;
  kernel.registers = 32;
  kernel.bytes = 512;
  scene.record(9, 13, 50);
  scene.on_thread(trace::Kind::range, "frame", -5, 60);
  scene.on_thread(trace::Kind::overhead, "Buffer Flush", 61, 62);
  scene.timeline.dropped_records = 3;
  return std::move(scene.timeline);
}

TEST(Recording, ReadsBackAsWritten) {
  const trace::Timeline written = with_every_field();
  const trace::Timeline read = read_text(to_chrome_json(written));
  EXPECT_EQ(dump_json(timeline_to_json(read)), dump_json(timeline_to_json(written)));
  EXPECT_EQ(read.dropped_records, 3U);
  EXPECT_TRUE(trace::timeline_from_json(timeline_to_json(written)).events == written.events);
}

TEST(Recording, OfANewerFormatIsRefusedByName) {
  expect_refusal(replaced(to_chrome_json({}), "\"format_version\":1", "\"format_version\":2"),
                 "format_version 2");
}

TEST(JsonTrace, IsRefusedWhereverItIsCut) {
  for (const std::string& whole : {sample("kineto.json"), gzipped(sample("kineto.json")),
                                   to_chrome_json(with_every_field())}) {
    for (std::size_t size = 2; size + 1 < whole.size(); size += 41) {
      expect_refusal(whole.substr(0, size), "truncated");
    }
  }
}

TEST(JsonTrace, IsRefusedWithTheCause) {
  expect_refusal(" \n", "is empty");
  expect_refusal(R"({"benchmarks": []})", "no \"traceEvents\"");
  expect_refusal(R"({"traceEvents": [1]})", "an event is not an object");
  expect_refusal(R"({"traceEvents" [])", "not valid JSON (at byte 15)");
  expect_refusal(R"({"traceEvents": []} {})", "more text after");
  expect_refusal(R"([{"ph": "X", "cat": "kernel", "ts": 1e99, "dur": 1}])", "usable \"ts\"");
  expect_refusal(R"([{"ph": "X", "cat": "kernel", "ts": 3e15, "dur": 3e15}])", "out of range");
  expect_refusal("\x1F\x8B not gzip at all", "damaged gzip");
}

TEST(Limits, RefuseDeepNestingLongValuesAndPackingBombs) {
  expect_refusal("{\"a\":" + std::string(100'000, '['), "limit of 64 levels");
  const std::string endless(trace::kMaxTokenBytes + 2 * trace::kPieceBytes, 'x');
  expect_refusal("{\"" + endless, "limit of 16 MiB");
  expect_refusal(endless, "limit of 16 MiB");

  const std::string megabyte = gzipped(std::string(1 << 20, ' '));
  std::string bomb;
  for (int i = 0; i < 1000; ++i) bomb += megabyte;
  std::istringstream stream(bomb);
  trace::Input input(stream);
  const auto read_all = [&] {
    do input.skip(input.unread().size());
    while (input.more());
  };
  EXPECT_THAT(read_all, RefusesInput("300 times its size"));
}

TEST(Decimal, IsExactOrRefused) {
  EXPECT_EQ(trace::parse_decimal("-1.5e3", 3), -1'500'000);
  EXPECT_EQ(trace::parse_decimal("0.0015", 3), 2);
  EXPECT_EQ(trace::parse_decimal("1700000000000008.0014999999999", 3), 1'700'000'000'000'008'001);
  for (const char* text : {"", "-", ".", "1e", "1.2.3", "0x10", "nan", "5e18", "1e99999"}) {
    EXPECT_FALSE(trace::parse_decimal(text)) << text;
  }
}

}  // namespace
}  // namespace cuquirks::test

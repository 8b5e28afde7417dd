// Traces as text and as files, for the readers' tests. The samples are synthetic.
#pragma once

#include <zlib.h>

#include <sstream>
#include <string>

#include "common/text_file.h"
#include "tests/support/support.h"
#include "trace/chrome_writer.h"
#include "trace/formats/formats.h"

namespace cuquirks::test {

inline trace::Timeline read_text(const std::string& text) {
  std::istringstream stream(text);
  trace::Input input(stream);
  return trace::read_text_trace(input);
}

// A whole recording.
inline std::string to_chrome_json(const trace::Timeline& timeline) {
  std::string out(trace::kChromeOpening);
  trace::ChromeWriter writer(out);
  writer.add(timeline.coverage);
  writer.add_dropped(timeline.dropped_records);
  for (const trace::Device& device : timeline.devices) writer.add(device);
  for (const trace::Stream& stream : timeline.streams) writer.add(stream);
  for (const trace::Event& event : timeline.events) writer.add(event, timeline.name(event));
  return out.append(trace::kChromeClosing);
}

inline void expect_refusal(const std::string& text, const std::string& cause) {
  EXPECT_THAT([&] { read_text(text); }, RefusesInput(cause)) << text.substr(0, 200);
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

inline std::string gzipped(std::string text) {
  z_stream state{};
  deflateInit2(&state, Z_BEST_SPEED + 3, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&state, static_cast<uLong>(text.size())), '\0');
  state.next_in = reinterpret_cast<Bytef*>(text.data());
  state.avail_in = static_cast<uInt>(text.size());
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = static_cast<uInt>(packed.size());
  deflate(&state, Z_FINISH);
  packed.resize(state.total_out);
  deflateEnd(&state);
  return packed;
}

inline std::filesystem::path trace_tests_folder() {
  return source_folder() / "harness/tests/trace";
}

// Each has a copy on stream 14 that waits behind stream 13's parked download.
inline std::string sample(const std::string& name) {
  return replaced(read_file(trace_tests_folder() / "synthetic" / name, 1 << 20) + '\r', "\r", "");
}

}  // namespace cuquirks::test

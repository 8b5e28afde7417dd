// Our recordings: Chrome trace JSON, which opens in Perfetto.
//
// A recording is kChromeOpening, any number of lines of one event each, then kChromeClosing.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "trace/timeline.h"

namespace cuquirks::trace {

inline constexpr std::string_view kChromeOpening =
    "[{\"ph\":\"M\",\"name\":\"cuquirks_recording\",\"pid\":0,\"args\":{\"format_version\":1}},\n";
inline constexpr std::string_view kChromeClosing =
    "{\"ph\":\"M\",\"name\":\"cuquirks_end\",\"pid\":0,\"args\":{}}]\n";

// Appends lines to a string, which its owner may write out and clear between calls.
class ChromeWriter {
 public:
  // `origin` is subtracted from every time: viewers lose precision on times since 1970.
  explicit ChromeWriter(std::string& out, Nanoseconds origin = 0) : out_(out), origin_(origin) {}

  void add(const Event& event, std::string_view name);  // ignores event.name
  void add(const Device& device);
  void add(const Stream& stream);
  void add(const Coverage& coverage);
  void add_dropped(std::uint64_t records);  // the reader sums these
  void name_process(std::uint32_t process, std::string_view name);

 private:
  std::uint32_t track_of(const Event& event);

  std::string& out_;
  Nanoseconds origin_;
  std::set<std::tuple<std::uint32_t, std::uint32_t>> named_tracks_;
};

}  // namespace cuquirks::trace

#include "trace/chrome_writer.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/json.h"

namespace cuquirks::trace {
namespace {

// The categories and argument names are Kineto's where it has one, so one reader serves both.
constexpr std::array kCategoryOfKind{"kernel",       "gpu_memcpy", "gpu_memset",
                                     "cuda_runtime", "cuda_sync",  "user_annotation",
                                     "overhead",     "page_fault", "migration"};

void append_quoted(std::string& out, std::string_view text) {
  const bool plain = std::all_of(text.begin(), text.end(), [](char c) {
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
  });
  if (plain) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += dump_json(text);
  }
}

void append_microseconds(std::string& out, std::string_view key, Nanoseconds time) {
  out += key;
  if (time < 0) out += '-';
  const Nanoseconds size = time < 0 ? -time : time;
  fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}.{:03}"), size / 1000, size % 1000);
}

void append_number(std::string& out, std::string_view key, std::int64_t value) {
  const fmt::format_int digits(value);
  out.append(key).append(digits.data(), digits.size());
}

void append_metadata(std::string& out, const char* name, std::uint32_t process,
                     std::uint32_t thread, const Json& arguments) {
  out += dump_json(
      {{"ph", "M"}, {"name", name}, {"pid", process}, {"tid", thread}, {"args", arguments}});
  out += ",\n";
}

void append_arguments(std::string& out, const Event& event) {
  const auto number = [&](std::string_view key, std::int64_t value, std::int64_t unset) {
    if (value != unset) append_number(out, key, value);
  };
  const auto word = [&](std::string_view key, auto value) {
    if (value != decltype(value){}) out.append(key).append(name_of(value)).append(1, '"');
  };
  const auto triple = [&](std::string_view key, const auto& sizes) {
    if (sizes[0] == 0) return;
    append_number(out, key, sizes[0]);
    append_number(out, ",", sizes[1]);
    append_number(out, ",", sizes[2]);
    out += ']';
  };
  append_number(out, R"(,"args":{"correlation":)", event.correlation);
  number(R"(,"device":)", event.device, kUnknown);
  number(R"(,"context":)", event.context, kUnknown);
  number(R"(,"stream":)", event.stream, kUnknown);
  number(event.copy_channel ? R"(,"copy_channel":)" : R"(,"channel":)", event.channel, kUnknown);
  number(event.kind == Kind::kernel ? R"(,"shared memory":)" : R"(,"bytes":)",
         static_cast<std::int64_t>(event.bytes), 0);
  word(R"(,"direction":")", event.direction);
  word(R"(,"host_memory":")", event.host_memory);
  word(R"(,"sync":")", event.sync);
  number(R"(,"cuda_event":)", event.cuda_event, 0);
  triple(R"(,"grid":[)", event.grid);
  triple(R"(,"block":[)", event.block);
  number(R"(,"registers per thread":)", event.registers, 0);
  number(R"(,"in_graph":)", event.in_graph ? 1 : 0, 0);
  out += '}';
}

std::string_view name_for_viewers(const Event& event) {
  if (event.kind == Kind::copy) return name_of(event.direction);
  return event.kind == Kind::sync ? name_of(event.sync) : name_of(event.kind);
}

}  // namespace

// Viewers draw one row for each thread number, so streams get numbers that no thread has.
std::uint32_t ChromeWriter::track_of(const Event& event) {
  if (event.kind == Kind::page_fault || event.kind == Kind::migration) {
    const std::uint32_t track = 0x6FFF'FF00U + static_cast<std::uint32_t>(event.kind) * 8 +
                                static_cast<std::uint32_t>(event.direction);
    if (named_tracks_.emplace(event.process, track).second) {
      append_metadata(out_, "thread_name", event.process, track, {{"name", "managed memory"}});
    }
    return track;
  }
  if (!event.on_gpu() && event.kind != Kind::sync) return event.thread;
  const std::uint32_t track = 0x7000'0000U |
                              (static_cast<std::uint32_t>(event.device) & 0xFFU) << 20 |
                              (static_cast<std::uint32_t>(event.stream) & 0xF'FFFFU);
  const std::uint32_t chosen = event.kind == Kind::sync ? 0x6FFF'FFFFU : track;
  if (named_tracks_.emplace(event.process, chosen).second) {
    append_metadata(out_, "thread_name", event.process, chosen,
                    {{"name", event.kind == Kind::sync
                                  ? "synchronisation"
                                  : fmt::format("GPU {} stream {}", event.device, event.stream)}});
  }
  return chosen;
}

void ChromeWriter::add(const Event& event, std::string_view name) {
  const std::uint32_t track = track_of(event);
  // Sync records overlap without nesting, which viewers refuse in slices but not in instants.
  out_ += event.kind == Kind::sync ? R"({"ph":"i","cat":")" : R"({"ph":"X","cat":")";
  out_.append(kCategoryOfKind.at(static_cast<std::size_t>(event.kind))).append(R"(","name":)");
  append_quoted(out_, name.empty() ? name_for_viewers(event) : name);
  append_number(out_, R"(,"pid":)", event.process);
  append_number(out_, R"(,"tid":)", track);
  append_microseconds(out_, R"(,"ts":)", event.start - origin_);
  append_microseconds(out_, R"(,"dur":)", event.duration());
  append_arguments(out_, event);
  out_ += "},\n";
}

void ChromeWriter::add(const Device& device) {
  append_metadata(out_, "cuquirks_device", device.process, 0,
                  {{"id", device.id},
                   {"name", device.name},
                   {"numSms", device.multiprocessors},
                   {"maxThreadsPerMultiprocessor", device.threads_per_multiprocessor},
                   {"uuid", device.uuid}});
}

void ChromeWriter::add(const Stream& stream) {
  append_metadata(
      out_, "cuquirks_stream", stream.process, 0,
      {{"stream", stream.id}, {"type", name_of(stream.type)}, {"priority", stream.priority}});
}

void ChromeWriter::add(const Coverage& coverage) {
  append_metadata(out_, "cuquirks_coverage", 0, 0,
                  {{"calls", coverage.calls},
                   {"syncs", coverage.syncs},
                   {"overhead", coverage.overhead},
                   {"managed_memory", coverage.managed_memory}});
}

void ChromeWriter::add_dropped(std::uint64_t records) {
  if (records > 0) append_metadata(out_, "cuquirks_dropped", 0, 0, {{"records", records}});
}

void ChromeWriter::name_process(std::uint32_t process, std::string_view name) {
  append_metadata(out_, "process_name", process, 0, {{"name", name}});
}

}  // namespace cuquirks::trace

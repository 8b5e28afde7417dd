// Chrome trace JSON, as PyTorch's profiler (Kineto) and chrome_writer.h write it.
#include <algorithm>
#include <set>

#include "common/format.h"
#include "trace/formats/decimal.h"
#include "trace/formats/formats.h"
#include "trace/formats/json_scanner.h"

namespace cuquirks::trace {
namespace {

constexpr std::pair<std::string_view, Kind> kKindOfCategory[] = {
    {"cuda_runtime", Kind::call},     {"kernel", Kind::kernel},
    {"cpu_op", Kind::range},          {"gpu_memcpy", Kind::copy},
    {"gpu_memset", Kind::memset},     {"cuda_driver", Kind::call},
    {"cuda_sync", Kind::sync},        {"user_annotation", Kind::range},
    {"overhead", Kind::overhead},     {"Runtime", Kind::call},
    {"Kernel", Kind::kernel},         {"Operator", Kind::range},
    {"Memcpy", Kind::copy},           {"Memset", Kind::memset},
    {"page_fault", Kind::page_fault}, {"migration", Kind::migration}};

constexpr std::pair<std::string_view, Sync> kSyncOfKinetoName[] = {
    {"Stream Wait Event", Sync::stream_wait},
    {"Event Sync", Sync::event_sync},
    {"Stream Sync", Sync::stream_sync},
    {"Context Sync", Sync::device_sync}};

template <class Value, std::size_t size>
std::optional<Value> look_up(const std::pair<std::string_view, Value> (&table)[size],
                             std::string_view key) {
  for (const auto& [known, value] : table) {
    if (known == key) return value;
  }
  return std::nullopt;
}

template <class Enum>
Enum enumerator_named(std::string_view name, Enum last) {
  for (auto i = static_cast<int>(last); i > 0; --i) {
    if (name == name_of(static_cast<Enum>(i))) return static_cast<Enum>(i);
  }
  return Enum{};
}

class ChromeReader {
 public:
  explicit ChromeReader(Input& input) : json_(input) {}

  Timeline read() {
    read_document();
    timeline_.source = ours_ ? "cuquirks recording" : "PyTorch profiler trace";
    timeline_.of_pytorch_profiler = !ours_;
    if (of_tensorflow_ && timeline_.events.empty()) {
      throw InputError(
          "is a trace of TensorFlow's or JAX's profiler, which cuquirks cannot read. Record the "
          "program with `cuquirks record -- COMMAND` or with Nsight Systems");
    }
    if (!ours_) complete_kineto();
    // Kineto counts from a distant epoch, so its viewers count from the file's first event.
    if (!ours_ && first_shown_ != INT64_MAX) timeline_.origin = first_shown_;
    return std::move(timeline_);
  }

 private:
  // Members come in any order, so an entry is collected first and understood afterwards.
  struct Entry {
    Event event;
    std::optional<Kind> kind;
    std::optional<Nanoseconds> start, duration;
    char phase = 0;
    std::int32_t awaited_stream = kUnknown;
    std::int64_t awaited_record = 0;
  };

  void read_document() {
    if (json_.peek() == '[') {
      json_.each_item([&] { read_entry(); });
    } else {
      bool has_events = false;
      json_.each_member([&](std::string_view key) {
        if (key == "traceEvents" && json_.peek() == '[') {
          has_events = true;
          json_.each_item([&] { read_entry(); });
        } else if (key == "deviceProperties" && json_.peek() == '[') {
          json_.each_item([&] { read_device_properties(); });
        } else {
          json_.skip();
        }
      });
      if (!has_events) throw InputError("is JSON, but not a trace: it has no \"traceEvents\"");
    }
    if (!json_.at_end()) json_.fail("has more text after the JSON");
  }

  // Identifiers wrap: Kineto writes "no stream" as -1 or as 4294967295.
  template <class Integer>
  void number(Integer& to) {
    to = static_cast<Integer>(parse_decimal(json_.text()).value_or(to));
  }

  template <class Integer>
  void triple(std::array<Integer, 3>& to) {
    if (json_.peek() != '[') return json_.skip();
    std::size_t next = 0;
    json_.each_item([&] { next < to.size() ? number(to[next++]) : json_.skip(); });
  }

  void read_entry() {
    if (json_.peek() != '{') json_.fail("is JSON, but not a trace: an event is not an object");
    Entry entry;
    name_.clear();
    metadata_.clear();
    json_.each_member([&](std::string_view key) {
      if (key == "ph") {
        const std::string_view phase = json_.text();
        entry.phase = phase.empty() ? '\0' : phase[0];
      } else if (key == "cat") {
        entry.kind = look_up(kKindOfCategory, json_.text());
      } else if (key == "name") {
        name_ = json_.text();
      } else if (key == "pid") {
        number(entry.event.process);
      } else if (key == "tid") {
        std::string_view thread = json_.text();
        if (thread.starts_with("stream ")) thread.remove_prefix(7);
        entry.event.thread = static_cast<std::uint32_t>(parse_decimal(thread).value_or(0));
      } else if (key == "ts") {
        entry.start = parse_decimal(json_.text(), 3);
      } else if (key == "dur") {
        entry.duration = parse_decimal(json_.text(), 3);
      } else if (key != "args" || json_.peek() != '{') {
        json_.skip();
      } else {
        json_.each_member([&](std::string_view argument) { read_argument(argument, entry); });
      }
    });
    if (entry.phase == 'M') take_metadata(entry.event);
    if (entry.start && (entry.phase == 'X' || entry.phase == 'i')) {
      first_shown_ = std::min(first_shown_, *entry.start);
    }
    if (entry.kind && (entry.phase == 'X' || entry.kind == Kind::sync)) keep(entry);
  }

  void read_argument(std::string_view key, Entry& entry) {
    Event& event = entry.event;
    if (key == "correlation") return number(event.correlation);
    if (key == "device") return number(event.device);
    if (key == "context") return number(event.context);
    if (key == "stream") return number(event.stream);
    if (key == "bytes" || key == "shared memory") return number(event.bytes);
    if (key == "grid") return triple(event.grid);
    if (key == "block") return triple(event.block);
    if (key == "registers per thread") return number(event.registers);
    if (key == "cuda_event") return number(event.cuda_event);
    if (key == "in_graph" || key == "graph id") return number(event.in_graph);
    if (key == "wait_on_stream") return number(entry.awaited_stream);
    if (key == "wait_on_cuda_event_record_corr_id") return number(entry.awaited_record);
    if (key == "channel" || key == "copy_channel") {
      event.copy_channel = key != "channel";
      number(event.channel);
    } else if (key == "channel_type") {
      event.copy_channel = json_.text() == "2";
    } else if (key == "direction") {
      event.direction = enumerator_named(json_.text(), Direction::on_host);
    } else if (key == "host_memory") {
      event.host_memory = enumerator_named(json_.text(), HostMemory::managed);
    } else if (key == "sync") {
      event.sync = enumerator_named(json_.text(), Sync::device_sync);
    } else if (entry.phase == 'M' || entry.phase == 0) {
      read_metadata_member(key);
    } else {
      json_.skip();
    }
  }

  void read_metadata_member(std::string_view key) {
    constexpr std::size_t kMostMembers = 32;
    if (metadata_.size() >= kMostMembers) return json_.skip();
    metadata_.emplace_back(key, json_.text());
  }

  void keep(Entry& entry) {
    if (!entry.start || !entry.duration) {
      if (entry.kind == Kind::range || entry.kind == Kind::sync) return;  // never closed
      json_.fail("has an event without a usable \"ts\" or \"dur\"");
    }
    Event& event = entry.event;
    event.kind = *entry.kind;
    event.start = *entry.start;
    event.end = *entry.start + *entry.duration;
    if (!ours_) translate_kineto(entry);
    if (event.kind != Kind::call && event.kind != Kind::range && event.kind != Kind::overhead)
      event.thread = 0;
    std::string_view name = event.kind == Kind::call ? without_version(name_) : name_;
    if (event.kind == Kind::copy || event.kind == Kind::memset || event.kind == Kind::sync ||
        name == name_of(event.kind)) {
      name = {};
    }
    add_checked(timeline_, event, name);
  }

  void translate_kineto(Entry& entry) {
    Event& event = entry.event;
    if (event.on_gpu()) {
      if (event.device == kUnknown) event.device = static_cast<std::int32_t>(event.process);
      if (event.stream == kUnknown) event.stream = static_cast<std::int32_t>(event.thread);
    }
    if (event.kind == Kind::copy) {
      event.direction = direction_in(name_);
      event.host_memory = host_memory_in(name_);
    }
    if (event.kind != Kind::sync) return;
    event.sync = look_up(kSyncOfKinetoName, name_).value_or(Sync::none);
    if (event.sync != Sync::stream_wait || entry.awaited_record <= 0) return;
    // Kineto names the record only in the wait. Its correlation serves as the event's identity.
    event.cuda_event = static_cast<std::uint32_t>(entry.awaited_record);
    Event record = event;
    record.sync = Sync::event_record;
    record.stream = entry.awaited_stream;
    record.correlation = event.cuda_event;
    record.thread = 0;
    record.end = record.start;
    add_checked(timeline_, record);
  }

  [[nodiscard]] std::string_view metadata_text(std::string_view key) const {
    for (const auto& [known, value] : metadata_) {
      if (known == key) return value;
    }
    return {};
  }

  template <class Integer = std::int32_t>
  [[nodiscard]] Integer metadata_number(std::string_view key) const {
    return static_cast<Integer>(parse_decimal(metadata_text(key)).value_or(0));
  }

  void read_device_properties() {
    if (json_.peek() != '{') return json_.skip();
    metadata_.clear();
    json_.each_member([&](std::string_view key) { read_metadata_member(key); });
    take_device(0);
  }

  void take_device(std::uint32_t process) {
    if (!described_devices_.emplace(process, metadata_number("id")).second) return;
    timeline_.devices.push_back({metadata_number("id"), printable(metadata_text("name")),
                                 metadata_number("numSms"),
                                 metadata_number("maxThreadsPerMultiprocessor"), process,
                                 std::string(metadata_text("uuid"))});
  }

  void take_metadata(const Event& entry) {
    if (name_ == "process_name") {
      const std::string_view name = metadata_text("name");
      of_tensorflow_ |= contains(name, "/gpu:") || contains(name, "/device:GPU:");
    } else if (name_ == "cuquirks_recording") {
      ours_ = true;
      if (const auto version = metadata_number<std::int64_t>("format_version"); version > 1) {
        throw InputError("is a recording of format_version " + std::to_string(version) +
                         ", which needs a newer cuquirks");
      }
    } else if (name_ == "cuquirks_device") {
      take_device(entry.process);
    } else if (name_ == "cuquirks_stream") {
      timeline_.streams.push_back(
          {entry.process, entry.stream,
           enumerator_named(metadata_text("type"), StreamType::non_blocking),
           metadata_number("priority")});
    } else if (name_ == "cuquirks_coverage") {
      const auto covers = [&](std::string_view key) { return metadata_text(key) == "true"; };
      timeline_.coverage = {covers("calls"), covers("syncs"), covers("overhead"),
                            covers("managed_memory")};
    } else if (name_ == "cuquirks_dropped") {
      timeline_.dropped_records += metadata_number<std::uint64_t>("records");
    }
  }

  // Kineto files GPU work under the device's number. Its process is that of the call with its
  // correlation: the latest before it, if traces of several processes were merged.
  void complete_kineto() {
    std::vector<std::tuple<std::uint32_t, Nanoseconds, std::uint32_t>> calls;
    for (const Event& event : timeline_.events) {
      if (event.kind == Kind::call)
        calls.emplace_back(event.correlation, event.start, event.process);
      timeline_.coverage.syncs |= event.kind == Kind::sync;
      timeline_.coverage.overhead |= event.kind == Kind::overhead;
    }
    timeline_.coverage.calls = !calls.empty();
    std::sort(calls.begin(), calls.end());
    for (Event& event : timeline_.events) {
      if (event.kind == Kind::call || event.kind == Kind::range) continue;
      if (event.kind == Kind::overhead && static_cast<std::int32_t>(event.process) > 0) continue;
      auto call = std::upper_bound(calls.begin(), calls.end(),
                                   std::tuple(event.correlation, event.start, UINT32_MAX));
      if (call != calls.begin()) --call;
      event.process = calls.empty() ? 0 : std::get<2>(*call);
    }
  }

  JsonScanner json_;
  Timeline timeline_;
  std::string name_;
  std::set<std::pair<std::uint32_t, std::int32_t>> described_devices_;
  std::vector<std::pair<std::string, std::string>> metadata_;  // of the current entry
  Nanoseconds first_shown_ = INT64_MAX;
  bool ours_ = false;
  bool of_tensorflow_ = false;
};

}  // namespace

Timeline read_chrome_json(Input& input) { return ChromeReader(input).read(); }

}  // namespace cuquirks::trace

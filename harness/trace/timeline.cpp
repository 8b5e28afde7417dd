#include "trace/timeline.h"

#include <algorithm>

#include "common/format.h"

namespace cuquirks::trace {

const char* name_of(Kind kind) {
  constexpr std::array kNames{"kernel", "copy",     "memset",     "call",     "sync",
                              "range",  "overhead", "page_fault", "migration"};
  return kNames.at(static_cast<std::size_t>(kind));
}

const char* name_of(Direction direction) {
  constexpr std::array kNames{"unknown", "upload", "download", "on_device", "peer", "on_host"};
  return kNames.at(static_cast<std::size_t>(direction));
}

const char* name_of(HostMemory memory) {
  constexpr std::array kNames{"unknown", "pageable", "pinned", "managed"};
  return kNames.at(static_cast<std::size_t>(memory));
}

const char* name_of(Sync sync) {
  constexpr std::array kNames{"none",       "event_record", "stream_wait",
                              "event_sync", "stream_sync",  "device_sync"};
  return kNames.at(static_cast<std::size_t>(sync));
}

const char* name_of(StreamType type) {
  constexpr std::array kNames{"unknown", "legacy", "blocking", "non_blocking"};
  return kNames.at(static_cast<std::size_t>(type));
}

Names::Names(const Names& other) {
  for (const std::string& text : other.texts_) intern(text);
}

Names& Names::operator=(Names other) noexcept {
  texts_.swap(other.texts_);
  ids_.swap(other.ids_);
  return *this;
}

NameId Names::intern(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
  std::string text = printable(name);
  if (const auto found = ids_.find(text); found != ids_.end()) return found->second;
  const auto id = static_cast<NameId>(texts_.size());
  ids_.emplace(texts_.emplace_back(std::move(text)), id);
  return id;
}

Event& Timeline::add(Event event, std::string_view name) {
  event.name = name.empty() ? 0 : names.intern(name);
  return events.emplace_back(event);
}

std::size_t Timeline::count(Kind kind) const {
  return static_cast<std::size_t>(std::count_if(
      events.begin(), events.end(), [&](const Event& event) { return event.kind == kind; }));
}

Timeline Timeline::without_events() const {
  return {source, {},     {},      devices, streams, coverage, dropped_records, of_pytorch_profiler,
          on_wsl, origin, warnings};
}

Timeline Timeline::between(Nanoseconds from, Nanoseconds until) const {
  Timeline part = without_events();
  for (const Event& event : events) {
    if (event.end >= from && event.start <= until) part.add(event, name(event));
  }
  std::stable_sort(part.events.begin(), part.events.end(),
                   [](const Event& a, const Event& b) { return a.start < b.start; });
  return part;
}

std::string_view without_version(std::string_view call_name) {
  for (;;) {  // the driver has cuMemFree_v2, and the runtime cudaGetDeviceProperties_v2_v12000
    const std::size_t last = call_name.find_last_not_of("0123456789");
    if (last == std::string_view::npos || last + 1 == call_name.size() ||
        !call_name.substr(0, last + 1).ends_with("_v")) {
      return call_name;
    }
    call_name = call_name.substr(0, last - 1);
  }
}

Direction direction_from_cupti(int copy_kind) {
  switch (copy_kind) {
    case 1:
    case 3: return Direction::upload;
    case 2:
    case 4: return Direction::download;
    case 5:
    case 6:
    case 7:
    case 8: return Direction::on_device;
    case 9: return Direction::on_host;
    case 10: return Direction::peer;
    default: return Direction::unknown;
  }
}

HostMemory host_memory_from_cupti(Direction direction, int source_kind, int destination_kind) {
  if (direction != Direction::upload && direction != Direction::download) {
    return HostMemory::unknown;
  }
  switch (direction == Direction::upload ? source_kind : destination_kind) {
    case 1: return HostMemory::pageable;
    case 2: return HostMemory::pinned;
    case 5:
    case 7: return HostMemory::managed;
    default: return HostMemory::unknown;
  }
}

}  // namespace cuquirks::trace

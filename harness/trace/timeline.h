// What a profiler saw, in one shape for every source. Rules, evidence and figures all read this.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace cuquirks::trace {

using Nanoseconds = std::int64_t;
using NameId = std::uint32_t;      // 0 is the empty name
using EventIndex = std::uint32_t;  // into Timeline::events

inline constexpr std::int32_t kUnknown = -1;
inline constexpr EventIndex kNoEvent = UINT32_MAX;

// The name of a migration that cudaMemPrefetchAsync asked for.
inline constexpr const char* kRequestedPrefetch = "prefetch";
// The name of a kernel that stands for a whole CUDA graph, whose nodes were not traced.
inline constexpr const char* kWholeGraph = "CUDA graph";

enum class Kind : std::uint8_t {
  kernel,
  copy,
  memset,
  call,        // of the CUDA runtime or driver, named without a version suffix: cudaMemcpyAsync
  sync,        // says which stream or CUDA event the call with the same correlation was about
  range,       // an NVTX range or a framework's operator, on a host thread
  overhead,    // the profiler's or the driver's own work, named by its kind: "Driver Compiler"
  page_fault,  // on managed memory: a group of a GPU's faults, or the host's if it has no device
  migration,   // of managed memory, in `direction`; named by its cause if known: "prefetch"
};
enum class Direction : std::uint8_t { unknown, upload, download, on_device, peer, on_host };
// Of a copy's host side.
enum class HostMemory : std::uint8_t { unknown, pageable, pinned, managed };
enum class Sync : std::uint8_t {
  none,
  event_record,  // cuda_event is recorded in stream
  stream_wait,   // stream waits for the latest record of cuda_event
  event_sync,    // the host waits for cuda_event
  stream_sync,   // the host waits for stream
  device_sync,
};
enum class StreamType : std::uint8_t { unknown, legacy, blocking, non_blocking };

const char* name_of(Kind kind);
const char* name_of(Direction direction);
const char* name_of(HostMemory memory);
const char* name_of(Sync sync);
const char* name_of(StreamType type);

// Plain data, so that a recorder can queue it. Fields that do not apply keep their defaults.
struct Event {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
  std::uint64_t bytes = 0;  // copied or set; for a kernel, a block's shared memory
  NameId name = 0;          // copies, memsets and sync records need none
  std::uint32_t process = 0;
  std::uint32_t thread = 0;       // of a call, range or overhead
  std::uint32_t correlation = 0;  // ties a call to its work, within one process; 0 is none
  std::int32_t device = kUnknown;
  std::int32_t context = kUnknown;
  std::int32_t stream = kUnknown;
  std::int32_t channel = kUnknown;  // the hardware queue: CUPTI's channelID
  std::uint32_t cuda_event = 0;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint16_t, 3> block{};
  std::uint16_t registers = 0;  // per thread
  Kind kind = Kind::call;
  Direction direction = Direction::unknown;
  HostMemory host_memory = HostMemory::unknown;
  Sync sync = Sync::none;
  bool copy_channel = false;  // `channel` is an asynchronous copy channel, not a compute one
  bool in_graph = false;      // work of a CUDA graph, whose edges no trace shows

  [[nodiscard]] Nanoseconds duration() const { return end - start; }
  [[nodiscard]] bool on_gpu() const { return kind <= Kind::memset; }
  bool operator==(const Event&) const = default;
};

// Limits are 0 where the source does not give them.
struct Device {
  std::int32_t id = 0;
  std::string name;
  int multiprocessors = 0;
  int threads_per_multiprocessor = 0;
  // Processes may number the GPUs differently. This is the one whose `id` it is, or 0 for all.
  std::uint32_t process = 0;
  std::string uuid;  // any text that is the same for one GPU in every process; empty if unknown
  bool operator==(const Device&) const = default;
};

struct Stream {
  std::uint32_t process = 0;
  std::int32_t id = 0;
  StreamType type = StreamType::unknown;
  std::int32_t priority = 0;  // as in CUDA: lower numbers go first
  bool operator==(const Stream&) const = default;
};

// What the source recorded, whether or not any of it occurred. This tells "nothing found" from
// "could not look".
struct Coverage {
  bool calls = false;
  bool syncs = false;  // both event_record and stream_wait
  bool overhead = false;
  bool managed_memory = false;  // page faults and migrations
  bool operator==(const Coverage&) const = default;
};

// Each distinct name, stored once, as inert text.
class Names {
 public:
  Names() { intern(""); }
  Names(const Names& other);
  Names(Names&&) noexcept = default;
  Names& operator=(Names other) noexcept;
  ~Names() = default;

  NameId intern(std::string_view name);
  [[nodiscard]] const std::string& operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;  // a deque never moves them, so the keys below stay valid
  std::unordered_map<std::string_view, NameId> ids_;
};

struct Timeline {
  std::string source;         // "Nsight Systems SQLite export"
  std::vector<Event> events;  // in any order
  Names names;
  std::vector<Device> devices;
  std::vector<Stream> streams;  // those whose type is known
  Coverage coverage;
  std::uint64_t dropped_records = 0;
  bool of_pytorch_profiler = false;
  bool on_wsl = false;                // Linux under Windows, as far as the source says
  Nanoseconds origin = 0;             // the time that a viewer of the trace shows as zero
  std::vector<std::string> warnings;  // the profiler's own, about the capture

  Event& add(Event event, std::string_view name = {});
  [[nodiscard]] const std::string& name(const Event& event) const { return names[event.name]; }
  [[nodiscard]] std::size_t count(Kind kind) const;
  // Everything but the events and their names.
  [[nodiscard]] Timeline without_events() const;
  // The events that touch this span, by start time.
  [[nodiscard]] Timeline between(Nanoseconds from, Nanoseconds until) const;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

// "cudaMemcpy" for CUPTI's "cudaMemcpy_v3020". A per-thread-stream suffix (_ptsz) stays.
std::string_view without_version(std::string_view call_name);

// From CUPTI's CUpti_ActivityMemcpyKind and CUpti_ActivityMemoryKind, by number.
Direction direction_from_cupti(int copy_kind);
HostMemory host_memory_from_cupti(Direction direction, int source_kind, int destination_kind);

}  // namespace cuquirks::trace

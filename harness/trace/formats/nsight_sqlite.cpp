// Nsight Systems' SQLite export. Tables and columns come and go between versions, so every one is
// optional and selected by name.
#include "common/errors.h"
#include "trace/formats/formats.h"

#ifdef CUQUIRKS_HAS_SQLITE

#include <algorithm>
#include <map>
#include <unordered_map>

#include "common/format.h"
#include "trace/calls.h"
#include "trace/formats/database.h"

namespace cuquirks::trace {
namespace {

// A global ID packs hardware, virtual machine, process and thread, the last two in 24 bits each.
void place(Event& event, std::int64_t global_id) {
  event.process = static_cast<std::uint32_t>(global_id >> 24) & 0xFF'FFFFU;
  event.thread = static_cast<std::uint32_t>(global_id) & 0xFF'FFFFU;
}

bool by_correlation(const Event& a, const Event& b) {
  return std::tie(a.process, a.correlation) < std::tie(b.process, b.correlation);
}

class NsightReader {
 public:
  explicit NsightReader(const std::filesystem::path& path) : database_(path) {}

  Timeline read() {
    if (database_.has("StringTable")) {
      throw InputError(
          "is a database of nvprof or the Visual Profiler, which cuquirks cannot read. Convert it, "
          "then diagnose the CSV file:\n"
          "  nvprof --import-profile FILE --print-gpu-trace --csv --log-file trace.csv");
    }
    if (!database_.has("StringIds")) {
      throw InputError("is an SQLite database, but not an export of Nsight Systems");
    }
    timeline_.source = "Nsight Systems SQLite export";
    for (Rows row = database_.select("StringIds", {"id", "value"}); row.next();) {
      const std::int64_t id = row.number();
      names_[id] = timeline_.names.intern(row.text());
    }
    read_calls();
    read_syncs();
    read_kernels();
    read_copies_and_memsets();
    read_page_faults();
    read_ranges_and_overhead();
    read_devices();
    read_streams();
    read_circumstances();
    return std::move(timeline_);
  }

 private:
  NameId name(std::int64_t id) const {
    const auto found = names_.find(id);
    return found == names_.end() ? 0 : found->second;
  }

  // Calls `finish(event, row)` for each row, with the row at the first of `more` columns.
  template <class Finish>
  void read_table(const char* table, Kind kind, const std::vector<std::string>& more,
                  Finish finish) {
    const bool on_host = kind == Kind::call || kind == Kind::range || kind == Kind::overhead;
    std::vector<std::string> columns{"start|timestamp", "end", on_host ? "globalTid" : "globalPid",
                                     "correlationId"};
    if (!on_host) columns.insert(columns.end(), {"deviceId", "contextId", "streamId"});
    columns.insert(columns.end(), more.begin(), more.end());
    for (Rows row = database_.select(table, columns); row.next();) {
      Event event;
      event.kind = kind;
      event.start = row.number();
      event.end = row.number(event.start);
      place(event, row.number());
      row.get(event.correlation);
      if (!on_host) row.get(event.device, event.context, event.stream);
      if (finish(event, row)) add_checked(timeline_, event);
    }
  }

  void read_calls() {
    std::unordered_map<std::int64_t, NameId> plain_names;
    read_table("CUPTI_ACTIVITY_KIND_RUNTIME", Kind::call, {"nameId"}, [&](Event& event, Rows& row) {
      const auto [plain, is_new] = plain_names.try_emplace(row.number());
      if (is_new) {
        plain->second =
            timeline_.names.intern(without_version(timeline_.names[name(plain->first)]));
      }
      event.name = plain->second;
      return true;
    });
    // Some versions list a call twice, with and without its version.
    std::vector<Event>& calls = timeline_.events;
    if (!std::is_sorted(calls.begin(), calls.end(), by_correlation)) {
      std::stable_sort(calls.begin(), calls.end(), by_correlation);
    }
    const auto same_call = [](const Event& a, const Event& b) {
      return a.correlation != 0 && a.name == b.name && !by_correlation(a, b);
    };
    calls.erase(std::unique(calls.begin(), calls.end(), same_call), calls.end());
    timeline_.coverage.calls = !calls.empty();
  }

  // The numbers in syncType changed meaning between versions; the name of the call did not.
  void read_syncs() {
    const auto calls = static_cast<std::ptrdiff_t>(timeline_.events.size());
    read_table("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", Kind::sync, {"eventId"},
               [&](Event& event, Rows& row) {
                 const auto first = timeline_.events.begin();
                 const auto call = std::lower_bound(first, first + calls, event, by_correlation);
                 if (call == first + calls || by_correlation(event, *call)) return false;
                 event.sync = sync_of_call(timeline_.name(*call));
                 row.get(event.cuda_event);
                 return event.sync != Sync::none;
               });
    read_table("CUPTI_ACTIVITY_KIND_CUDA_EVENT", Kind::sync, {"eventId"},
               [&](Event& event, Rows& row) {
                 const auto first = timeline_.events.begin();
                 const auto call = std::lower_bound(first, first + calls, event, by_correlation);
                 if (call == first + calls || by_correlation(event, *call)) return false;
                 event.start = event.end = call->start;
                 event.sync = Sync::event_record;
                 row.get(event.cuda_event);
                 return timeline_.coverage.syncs = true;
               });
  }

  void read_kernels() {
    read_table("CUPTI_ACTIVITY_KIND_KERNEL", Kind::kernel,
               {"demangledName|shortName", "gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ",
                "registersPerThread", "graphNodeId", "staticSharedMemory", "dynamicSharedMemory"},
               [&](Event& event, Rows& row) {
                 event.name = name(row.number());
                 std::uint64_t dynamic_bytes = 0;
                 row.get(event.grid[0], event.grid[1], event.grid[2], event.block[0],
                         event.block[1], event.block[2], event.registers, event.in_graph,
                         event.bytes, dynamic_bytes);
                 event.bytes += dynamic_bytes;
                 return true;
               });
    // Unless asked for its nodes, Nsight Systems gives a whole graph as one row.
    read_table("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", Kind::kernel, {}, [&](Event& event, Rows&) {
      event.name = timeline_.names.intern(kWholeGraph);
      return event.in_graph = true;
    });
  }

  // Copy kinds 11 to 13 are the driver's migrations of managed memory, which are in no stream.
  bool as_migration(Event& event, int copy_kind, int cause) {
    constexpr std::array kDirections{Direction::upload, Direction::download, Direction::peer};
    constexpr std::array kCauses{"", kRequestedPrefetch, "coherence", "speculative", "eviction"};
    event.kind = Kind::migration;
    event.stream = kUnknown;
    event.direction = kDirections.at(static_cast<std::size_t>(copy_kind - 11));
    if (const auto known = static_cast<std::size_t>(cause); known < kCauses.size()) {
      event.name = timeline_.names.intern(kCauses.at(known));
    }
    return timeline_.coverage.managed_memory = true;
  }

  void read_page_faults() {
    for (const char* table : {"CUDA_UM_GPU_PAGE_FAULT_EVENTS", "CUDA_UM_CPU_PAGE_FAULT_EVENTS"}) {
      read_table(table, Kind::page_fault, {},
                 [&](Event&, Rows&) { return timeline_.coverage.managed_memory = true; });
    }
  }

  void read_copies_and_memsets() {
    read_table("CUPTI_ACTIVITY_KIND_MEMCPY", Kind::copy,
               {"bytes", "graphNodeId", "copyKind", "srcKind", "dstKind", "migrationCause"},
               [&](Event& event, Rows& row) {
                 std::int16_t kind = 0, source = -1, destination = -1, cause = 0;
                 row.get(event.bytes, event.in_graph, kind, source, destination, cause);
                 if (kind >= 11 && kind <= 13) return as_migration(event, kind, cause);
                 event.direction = direction_from_cupti(kind);
                 // Nsight numbers the kinds of memory from 0, and CUPTI from 1.
                 event.host_memory =
                     host_memory_from_cupti(event.direction, source + 1, destination + 1);
                 return true;
               });
    read_table("CUPTI_ACTIVITY_KIND_MEMSET", Kind::memset, {"bytes", "graphNodeId"},
               [](Event& event, Rows& row) {
                 row.get(event.bytes, event.in_graph);
                 return true;
               });
  }

  void read_ranges_and_overhead() {
    read_table("NVTX_EVENTS", Kind::range, {"textId", "text"}, [&](Event& event, Rows& row) {
      event.name = name(row.number(-1));
      if (event.name == 0) event.name = timeline_.names.intern(row.text());
      return event.end > event.start;  // not a mark, nor the name of a thread or domain
    });
    for (const char* table : {"PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"}) {
      timeline_.coverage.overhead |= database_.has(table);
      read_table(table, Kind::overhead, {"nameId"}, [&](Event& event, Rows& row) {
        event.name = name(row.number());
        return true;
      });
    }
  }

  // Work is filed under its process's number for the GPU, which CUDA_VISIBLE_DEVICES changes.
  // TARGET_INFO_CUDA_DEVICE maps that to the machine's number. Older exports have only cuDevice.
  void read_devices() {
    std::map<std::int64_t, Device> gpus;
    for (Rows row = database_.select("TARGET_INFO_GPU",
                                     {"id", "cuDevice|id", "smCount", "maxWarpsPerSm", "name"});
         row.next();) {
      Device& device = gpus[row.number(std::ssize(gpus))];
      std::uint16_t warps = 0;
      row.get(device.id, device.multiprocessors, warps);
      device.threads_per_multiprocessor = warps * 32;
      device.name = printable(row.text());
    }
    for (Rows row = database_.select("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId", "pid", "uuid"});
         row.next();) {
      const std::int64_t gpu = row.number(kUnknown);
      Device device = gpus.contains(gpu) ? gpus.at(gpu) : Device{};
      row.get(device.id, device.process);
      device.uuid = row.text();  // only a MIG instance is sure to have one
      if (gpu != kUnknown) device.uuid += " of GPU " + std::to_string(gpu);
      timeline_.devices.push_back(std::move(device));
    }
    if (!timeline_.devices.empty()) return;
    for (auto& [id, device] : gpus) timeline_.devices.push_back(std::move(device));
  }

  void read_streams() {
    for (Rows row = database_.select("TARGET_INFO_CUDA_STREAM",
                                     {"processId", "streamId", "priority", "flag"});
         row.next();) {
      Stream& stream = timeline_.streams.emplace_back();
      row.get(stream.process, stream.id, stream.priority);
      constexpr std::array kTypeOfFlag{StreamType::unknown, StreamType::blocking,
                                       StreamType::non_blocking, StreamType::legacy};
      stream.type = kTypeOfFlag.at(static_cast<std::size_t>(row.number() & 3));
    }
    for (const char* table : {"TARGET_INFO_CUDA_NULL_STREAM", "TARGET_INFO_CUDA_CONTEXT_INFO"}) {
      for (Rows row = database_.select(table, {"processId", "nullStreamId|streamId"});
           row.next();) {
        Stream& stream = timeline_.streams.emplace_back(Stream{.type = StreamType::legacy});
        row.get(stream.process, stream.id);
      }
    }
  }

  void read_circumstances() {
    for (Rows row = database_.select("TARGET_INFO_SYSTEM_ENV", {"value"}); row.next();) {
      // The release of every WSL2 kernel has this in it.
      timeline_.on_wsl |= contains(row.text(), "-microsoft-standard");
    }
    constexpr std::int64_t kWarning = 2, kError = 3;
    constexpr std::size_t kMostWarnings = 5;
    std::vector<std::string>& warnings = timeline_.warnings;
    for (Rows row = database_.select("DIAGNOSTIC_EVENT", {"severity", "text"});
         warnings.size() < kMostWarnings && row.next();) {
      const std::int64_t severity = row.number();
      if (severity != kWarning && severity != kError) continue;
      std::string text = shorten(printable(row.text()), 300);
      if (std::find(warnings.begin(), warnings.end(), text) == warnings.end()) {
        warnings.push_back(std::move(text));
      }
    }
  }

  Database database_;
  Timeline timeline_;
  std::unordered_map<std::int64_t, NameId> names_;
};

}  // namespace

Timeline read_nsight_sqlite(const std::filesystem::path& path) { return NsightReader(path).read(); }

}  // namespace cuquirks::trace

#else

cuquirks::trace::Timeline cuquirks::trace::read_nsight_sqlite(const std::filesystem::path&) {
  throw InputError(
      "is an SQLite database, but this cuquirks was built without SQLite. Install its "
      "development files (libsqlite3-dev) and build again");
}

#endif

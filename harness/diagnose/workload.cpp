#include "diagnose/workload.h"

#include <algorithm>
#include <array>
#include <unordered_set>

namespace cuquirks::diagnose {

double Workload::gigabytes_per_second(const Event& copy) const {
  const auto found = copies.find({copy.direction, copy.bytes});
  if (found == copies.end() || found->second.time == 0) return 0;
  return static_cast<double>(copy.bytes) * static_cast<double>(found->second.count) /
         static_cast<double>(found->second.time);
}

bool Workload::makes_round_trips(const Event& copy) const {
  const auto repeated = [&](Direction direction) {
    const auto found = copies.find({direction, copy.bytes});
    return found != copies.end() && found->second.count >= kLeastRepeats;
  };
  const bool crosses = copy.direction == Direction::upload || copy.direction == Direction::download;
  return crosses && copy.bytes > 0 && repeated(Direction::upload) && repeated(Direction::download);
}

Workload workload_of(const Process& process, const ProcessGpu& gpu) {
  const Schedule& schedule = process.schedule;
  const IntervalSet& span = process.spans.at(gpu.device.id);
  const auto in_span = [&](const Event& event) {
    return !span.touching({event.start, event.end + 1}).empty();
  };
  Workload workload;
  std::unordered_set<NameId> families;
  for (const WorkIndex index : gpu.by_start) {
    const Event& event = schedule.event_of(index);
    if (!in_span(event)) continue;
    ++workload.operations;
    workload.operation_time += std::min(event.duration(), INT64_MAX - workload.operation_time);
    if (event.kind == Kind::kernel) {
      ++workload.launches;
      families.insert(process.names.family(event));
    } else if (event.kind == Kind::copy) {
      CopyTotal& total = workload.copies[{event.direction, event.bytes}];
      ++total.count;
      total.time += std::min(event.duration(), INT64_MAX - total.time);
    }
  }
  workload.different_kernels = families.size();
  for (const EventIndex index : schedule.calls) {
    const Event& call = schedule.event(index);
    const CallKind kind = process.names.call_kind(call);
    if (kind == CallKind::load_code && in_span(call)) ++workload.code_loads;
    if (kind == CallKind::read_timer && in_span(call)) ++workload.timer_readings;
    if (kind == CallKind::free && in_span(call)) ++workload.frees;
  }
  return workload;
}

Framework main_framework(const Timeline& timeline, const NameClasses& names) {
  if (timeline.of_pytorch_profiler) return Framework::pytorch;
  std::array<std::size_t, static_cast<std::size_t>(Framework::numba) + 1> counts{};
  for (const Event& event : timeline.events) {
    ++counts.at(static_cast<std::size_t>(names.framework(event)));
  }
  counts.front() = 0;
  return static_cast<Framework>(std::max_element(counts.begin(), counts.end()) - counts.begin());
}

}  // namespace cuquirks::diagnose

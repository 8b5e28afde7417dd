#include "diagnose/marked_steps.h"

#include <map>
#include <string>
#include <utility>

namespace cuquirks::diagnose {

std::vector<EventIndex> step_ranges(const Schedule& schedule, const NameClasses& names) {
  std::map<NameId, std::vector<Interval>> families;
  for (const EventIndex index : schedule.ranges) {
    const Event& range = schedule.event(index);
    if (!names.is_operator(range))
      families[names.family(range)].push_back({range.start, range.end, index});
  }
  std::vector<EventIndex> best;
  std::pair<bool, std::size_t> best_rank{true, SIZE_MAX};
  for (auto& [family, times] : families) {
    // A name that says so wins over the phases within a step, and the epochs around it.
    const std::string& name = schedule.timeline.names[family];
    const bool named = contains(name, "step") || contains(name, "Step") || contains(name, "iter") ||
                       contains(name, "Iter");
    const IntervalSet ranges(std::move(times));
    const std::pair rank{!named, ranges.all().size()};
    if (rank.second < 2 || rank >= best_rank) continue;
    const WorkIndex first = schedule.first_issued_from(ranges.all().front().from);
    WorkIndex last = first;
    std::size_t issued = 0;
    for (const Interval& range : ranges.all()) {
      const WorkIndex from = schedule.first_issued_from(range.from, last);
      last = schedule.first_issued_from(range.until, from);
      issued += last - from;
    }
    const std::size_t meanwhile = last - first;
    if (issued * 5 < meanwhile * 4 || issued * 2 < schedule.work.size()) continue;
    best_rank = rank;
    best.clear();
    for (const Interval& range : ranges.all()) best.push_back(range.id);
  }
  return best;
}

std::vector<MarkedStep> measure_steps(const Process& process, const ProcessGpu& gpu,
                                      const std::vector<EventIndex>& ranges,
                                      const IntervalSet& computing) {
  const Schedule& schedule = process.schedule;
  const IntervalSet& span = process.spans.at(gpu.device.id);
  std::vector<MarkedStep> steps;
  Nanoseconds from = ranges.empty() ? 0 : schedule.event(ranges.front()).start;
  WorkIndex next = 0;
  for (const EventIndex index : ranges) {
    const Event& range = schedule.event(index);
    MarkedStep step{index, std::max(from, span.all().front().from)};
    Interval time{from, from};
    next = schedule.first_issued_from(range.start, next);
    for (const WorkIndex end = schedule.first_issued_from(range.end, next); next < end; ++next) {
      const Event& work = schedule.event_of(next);
      if (work.device != gpu.device.id) continue;
      time.until = std::max(time.until, work.end);
      if (work.kind == Kind::kernel && span.overlap({work.start, work.end + 1}) > 0) ++step.kernels;
    }
    from = time.until;
    step.time = span.overlap(time);
    for (const Interval& window : span.touching(time))
      step.computing += computing.overlap(window.within(time));
    if (step.kernels > 0) steps.push_back(step);
  }
  return steps;
}

}  // namespace cuquirks::diagnose

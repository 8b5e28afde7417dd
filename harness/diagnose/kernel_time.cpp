#include "diagnose/kernel_time.h"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "diagnose/rule.h"

namespace cuquirks::diagnose {
namespace {

// Widths are in thousandths of the GPU. Below half, a better grid could double the speed.
constexpr std::int64_t kWholeWidth = 1000, kNarrowWidth = 500;
// A shorter kernel is mostly its launch, whatever its grid, unless small grids fill this much of
// the span: then the launches keep up.
constexpr Nanoseconds kLeastNarrowKernel = 20'000, kFilledPercent = 80;
constexpr Nanoseconds kNotePercent = 10;  // of the span
constexpr std::size_t kNoteKinds = 4;

// The most that a kernel can use of the GPU. Each multiprocessor takes whole blocks, holds at most
// 32 of them, and needs a warp for each of its four schedulers. An unknown GPU is taken to be
// small.
std::int64_t width_of(const Event& kernel, const Device& device) {
  const double blocks = 1.0 * kernel.grid[0] * kernel.grid[1] * kernel.grid[2];
  const double threads = 1.0 * kernel.block[0] * kernel.block[1] * kernel.block[2];
  if (blocks == 0 || threads == 0) return kWholeWidth;
  const double each = blocks / (device.multiprocessors > 0 ? device.multiprocessors : 16);
  return static_cast<std::int64_t>(kWholeWidth *
                                   std::min({1.0, each, std::min(each, 32.0) * threads / 128}));
}

class KernelCounter {
 public:
  KernelCounter(const Process& process, const ProcessGpu& gpu, std::span<const Stall> stalls)
      : process_(process),
        schedule_(process.schedule),
        gpu_(gpu),
        span_(process.spans.at(gpu.device.id)) {
    for (const Stall& stall : stalls) explained_.insert(stall.victim);
    measure_widths();
    counts_short_kernels_ = narrow_.length() > span_.length() / 100 * kFilledPercent;
  }

  BusyTime count() {
    for (const WorkIndex index : gpu_.by_start) {
      const Work& work = schedule_.work[index];
      if (process_.names.computes(schedule_.event(work))) count(work);
    }
    const Nanoseconds least_time = span_.length() / 100 * kNotePercent;
    // A small grid is not the fault where it runs alone because another kernel cannot join it.
    KernelNote& grids = all_.at(static_cast<std::size_t>(NoteKind::small_grid)).note;
    if (grids.time - narrow_while_waiting_ <= least_time) grids.time = 0;
    const auto longer = [](const KernelNote& a, const KernelNote& b) { return a.time > b.time; };
    BusyTime busy;
    for (const OpenNote& open : all_) {
      if (open.note.time > least_time) busy.notes.push_back(open.note);
    }
    std::stable_sort(busy.notes.begin(), busy.notes.end(), longer);
    for (auto& [name, open] : by_name_) {
      KernelTime& kernel = busy.kernels.emplace_back(open.total);
      for (const KernelNote& common : busy.notes) {
        const KernelNote& own = open.notes.at(static_cast<std::size_t>(common.kind)).note;
        // A few odd launches do not describe a kernel, unless they are what the note is about.
        const bool typical = static_cast<double>(own.time) >= kernel.nanoseconds / 2;
        if ((typical || own.example == common.example) && longer(own, kernel.note))
          kernel.note = own;
      }
    }
    std::sort(busy.kernels.begin(), busy.kernels.end(), [](auto& a, auto& b) {
      return std::tie(a.nanoseconds, b.name) > std::tie(b.nanoseconds, a.name);
    });
    return busy;
  }

 private:
  struct OpenNote {
    KernelNote note;
    Nanoseconds counted_until = INT64_MIN;
  };
  using OpenNotes = std::array<OpenNote, kNoteKinds>;
  struct OpenKernel {
    KernelTime total;
    OpenNotes notes;
  };

  // Small grids that run side by side can fill a GPU, so this adds up their widths.
  void measure_widths() {
    using Running = std::pair<Nanoseconds, std::int64_t>;  // its end and its width
    std::priority_queue<Running, std::vector<Running>, std::greater<>> running;
    std::int64_t width = 0;
    Nanoseconds now = INT64_MIN;
    const auto advance = [&](Nanoseconds until) {
      for (; !running.empty(); running.pop()) {
        const Nanoseconds end = std::min(until, running.top().first);
        if (width < kNarrowWidth)
          span_.split(
              {now, end}, [&](const Interval& part) { narrow_.add(part); }, [](const Interval&) {});
        now = end;
        if (running.top().first > until) break;
        width -= running.top().second;
      }
      now = until;
    };
    for (const WorkIndex index : gpu_.by_start) {
      const Event& kernel = schedule_.event_of(index);
      if (kernel.kind != Kind::kernel) continue;
      advance(kernel.start);
      const std::int64_t own = width_of(kernel, gpu_.device);
      running.emplace(kernel.end, own);
      width += own;
      double& load = stream_loads_[kernel.stream];
      load += static_cast<double>(kernel.duration()) * static_cast<double>(own);
      largest_load_ = std::max(largest_load_, load);
    }
    advance(INT64_MAX);
  }

  // The kernel of another stream that left too little room for this one, if that cost anything.
  [[nodiscard]] EventIndex took_the_room_of(const Work& work) const {
    const Event& kernel = schedule_.event(work);
    if (work.wait() < std::max(kLeastStall, kernel.duration())) return kNoEvent;
    // Streams that each keep the GPU full take turns, and lose nothing. So on a full GPU, only the
    // wait of a stream with much less work counts.
    const double load = stream_loads_.at(kernel.stream);
    const bool light = load <= largest_load_ / 4;
    if ((!light && !is_cooperative(work)) || explained_.contains(work.event)) return kNoEvent;
    const bool full = process_.occupancy.mostly_full(kernel.device, work.ready, work.start);
    const Nanoseconds middle = work.ready + work.wait() / 2;
    const auto ran_meanwhile = [&](const Work& other) {
      const Event& theirs = schedule_.event(other);
      return theirs.kind == Kind::kernel && theirs.device == kernel.device &&
             theirs.stream != kernel.stream && theirs.start <= middle && theirs.end > middle &&
             (!full || load <= stream_loads_.at(theirs.stream) / 4);
    };
    WorkIndex culprit = kNoWork;
    if (full) {
      culprit = schedule_.last_started(INT64_MIN, middle, ran_meanwhile);
    } else if (is_cooperative(work)) {
      // It starts when the other's last block has left, which can be just before that one's end.
      const Nanoseconds near_start = promptly(work.wait());
      culprit =
          schedule_.last_ended(work.start - near_start, work.start + near_start, ran_meanwhile);
    }
    return culprit == kNoWork ? kNoEvent : schedule_.work[culprit].event;
  }

  // All blocks of such a grid must fit at once, so even a small kernel can be in its way.
  [[nodiscard]] bool is_cooperative(const Work& work) const {
    return work.call != kNoEvent &&
           has_trait(schedule_.timeline.name(schedule_.event(work.call)), CallTrait::cooperative);
  }

  // `note` holds for one launch, during the part of `limits` that lies in `times`.
  void add_note(OpenKernel& open, KernelNote note, const IntervalSet& times,
                const Interval& limits) {
    note.example_time = times.overlap(limits);
    if (note.example_time == 0) return;
    for (OpenNotes* notes : {&open.notes, &all_}) {
      auto& [sum, counted_until] = notes->at(static_cast<std::size_t>(note.kind));
      const Nanoseconds time =
          sum.time + times.overlap({std::max(limits.from, counted_until), limits.until});
      counted_until = std::max(counted_until, limits.until);
      if (note.example_time > sum.example_time) sum = note;
      sum.time = time;
    }
  }

  void count(const Work& work) {
    const Event& kernel = schedule_.event(work);
    if (span_.touching({kernel.start, kernel.end + 1}).empty()) return;
    const Interval running{kernel.start, kernel.end}, waiting{work.ready, work.start};
    OpenKernel& open = by_name_[kernel.name];
    open.total.name = kernel.name;
    open.total.nanoseconds += static_cast<double>(span_.overlap(running));
    ++open.total.count;

    if (counts_short_kernels_ || kernel.duration() >= kLeastNarrowKernel) {
      add_note(open, {NoteKind::small_grid, work.event}, narrow_, running);
    }
    if (const auto product = process_.names.plain_product(kernel); product != PlainProduct::no) {
      add_note(open, {NoteKind::no_tensor_cores, work.event, product}, span_, running);
    }
    if (const EventIndex culprit = took_the_room_of(work); culprit != kNoEvent) {
      add_note(open, {NoteKind::waited_for_room, work.event, {}, culprit, is_cooperative(work)},
               span_, waiting);
      narrow_while_waiting_ +=
          std::min(narrow_.overlap(waiting), span_.length() - narrow_while_waiting_);
    }
  }

  const Process& process_;
  const Schedule& schedule_;
  const ProcessGpu& gpu_;
  const IntervalSet& span_;
  std::unordered_set<EventIndex> explained_;
  IntervalSet narrow_;  // within the span, all that was running left most of the GPU unused
  std::unordered_map<std::int32_t, double> stream_loads_;  // time multiplied by width
  Nanoseconds narrow_while_waiting_ = 0;
  double largest_load_ = 0;
  bool counts_short_kernels_ = false;
  std::unordered_map<NameId, OpenKernel> by_name_;
  OpenNotes all_;
};

}  // namespace

const char* name_of(NoteKind kind) {
  constexpr std::array<const char*, kNoteKinds> kNames{"", "small-grid", "no-tensor-cores",
                                                       "waited-for-room"};
  return kNames.at(static_cast<std::size_t>(kind));
}

BusyTime measure_kernels(const Process& process, const ProcessGpu& gpu,
                         std::span<const Stall> stalls) {
  return KernelCounter(process, gpu, stalls).count();
}

}  // namespace cuquirks::diagnose

#include "diagnose/event_text.h"

#include <fmt/format.h>

#include <charconv>

#include "common/format.h"

namespace cuquirks::diagnose {
namespace {

// "a::b" for "_ZN1a1bI...". Profilers leave a name mangled when it is too long for their demangler,
// as CUTLASS's are. Its qualified name is all that is needed here, and that is easy to read off.
std::string qualified_name_in(std::string_view mangled) {
  std::vector<std::string> parts;
  const bool nested = mangled.starts_with("_ZN");
  mangled.remove_prefix(std::min(mangled.find_first_not_of("_ZNLK"), mangled.size()));
  while (nested || parts.empty()) {
    std::size_t length = 0;
    const auto [end, error] =
        std::from_chars(mangled.data(), mangled.data() + mangled.size(), length);
    if (error != std::errc{}) break;
    mangled.remove_prefix(static_cast<std::size_t>(end - mangled.data()));
    if (length > mangled.size()) break;
    parts.emplace_back(mangled.substr(0, length));
    mangled.remove_prefix(length);
  }
  return printable(join(parts, "::"));
}

}  // namespace

std::string format_time(Nanoseconds time) { return format_us(in_us(time)); }

std::string short_name(std::string_view kernel_name) {
  const std::string qualified = kernel_name.starts_with("_Z") ? qualified_name_in(kernel_name) : "";
  if (!qualified.empty()) kernel_name = qualified;
  if (kernel_name.find_first_of("<([:") == std::string_view::npos) return shorten(kernel_name, 60);
  std::string outside_brackets;
  int depth = 0;
  for (const char c : kernel_name) {
    if (c == '<' || c == '(' || c == '[') ++depth;
    if (depth == 0) outside_brackets += c;
    if ((c == '>' || c == ')' || c == ']') && depth > 0) --depth;
  }
  std::size_t before = outside_brackets.find_last_of(": ");
  // Libraries call many kernels just "kernel" or "Kernel2", and leave the rest to the namespace.
  if (before != std::string::npos && before >= 2 && outside_brackets[before] == ':' &&
      outside_brackets.size() - before <= 8 &&
      outside_brackets.find("ernel", before) == before + 2) {
    before = outside_brackets.find_last_of(": ", before - 2);
  }
  const std::string last = outside_brackets.substr(before == std::string::npos ? 0 : before + 1);
  return shorten(last.empty() ? kernel_name : last, 60);
}

std::string grid_text(const Event& kernel) {
  const double blocks = 1.0 * kernel.grid[0] * kernel.grid[1] * kernel.grid[2];
  const double threads = 1.0 * kernel.block[0] * kernel.block[1] * kernel.block[2];
  return blocks == 0 || threads == 0 ? "" : fmt::format("<<<{:.0f},{:.0f}>>>", blocks, threads);
}

std::string noun_for(const Timeline& timeline, EventIndex event) {
  const Event& of = timeline.events[event];
  const std::string& name = timeline.name(of);
  if (name == trace::kWholeGraph) return name;
  if (of.kind == Kind::page_fault) return "page fault";
  if (of.kind == Kind::migration) return format_bytes(static_cast<double>(of.bytes)) + " migration";
  if (of.kind == Kind::kernel) return name.empty() ? "kernel" : "kernel " + short_name(name);
  if (!of.on_gpu()) return name.empty() ? name_of(of.kind) : shorten(name, 60);
  const bool crosses_bus = of.direction == Direction::upload || of.direction == Direction::download;
  const std::string noun = crosses_bus ? name_of(of.direction) : name_of(of.kind);
  return of.bytes == 0 ? noun : format_bytes(static_cast<double>(of.bytes)) + ' ' + noun;
}

std::string owned_noun_for(const Timeline& timeline, EventIndex event) {
  return fmt::format("stream {}'s {}", timeline.events[event].stream, noun_for(timeline, event));
}

std::string victim_waited(const Timeline& timeline, const Stall& stall) {
  const Event& victim = timeline.events[stall.victim];
  const std::string noun = noun_for(timeline, stall.victim);
  const std::string time = format_time(stall.duration());
  return victim.on_gpu() ? fmt::format("the {} on stream {} waited {}", noun, victim.stream, time)
                         : fmt::format("{} blocked its thread for {}", noun, time);
}

std::string queued_behind(const Timeline& timeline, const Stall& stall) {
  const Event& victim = timeline.events[stall.victim];
  const Event& culprit = timeline.events[stall.culprit];
  std::string text = victim_waited(timeline, stall);
  if (victim.channel != kUnknown && victim.channel == culprit.channel) {
    text +=
        fmt::format(" on {} channel {},", victim.copy_channel ? "copy" : "compute", victim.channel);
  }
  text += " behind " + owned_noun_for(timeline, stall.culprit);
  if (stall.root == kNoEvent) return text;
  return text + ", which waited for " +
         (timeline.events[stall.root].stream == culprit.stream
              ? "the " + noun_for(timeline, stall.root) + " ahead of it"
              : owned_noun_for(timeline, stall.root));
}

}  // namespace cuquirks::diagnose

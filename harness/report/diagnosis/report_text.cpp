#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/format.h"
#include "diagnose/event_text.h"
#include "diagnose/remedies.h"
#include "diagnose/stall_window.h"
#include "report/diagnosis/idle_text.h"
#include "report/diagnosis/kernel_text.h"
#include "report/diagnosis/report.h"
#include "report/diagnosis/report_parts.h"

namespace cuquirks::diagnose {
namespace {

constexpr std::size_t kShownGpus = 8;
constexpr std::size_t kShownKernels = 3;
constexpr std::size_t kShownFootnotes = 5;

std::string more_in_json(std::size_t all, std::size_t shown, std::string_view noun) {
  return all <= shown ? "" : fmt::format("--json lists {}.\n", counted(all - shown, noun));
}

class TextReport {
 public:
  TextReport(const Timeline& timeline, const Diagnosis& diagnosis, const Terminal& terminal)
      : timeline_(timeline), diagnosis_(diagnosis), terminal_(terminal), totals_(timeline) {}

  [[nodiscard]] std::string text() const {
    const Lead lead = lead_of(diagnosis_);
    std::string text = wrap(summary_text(timeline_, diagnosis_), terminal_.width);
    text += lead.finding != nullptr ? findings() + gpus() : gpus() + findings();
    return text + '\n' + start_up() + footnotes() + contents() + coverage();
  }

 private:
  [[nodiscard]] std::string line(std::string_view label, std::string_view text) const {
    return wrap(text, terminal_.width, fmt::format("   {:<9}", label));
  }

  [[nodiscard]] std::string remedy_lines(const Remedy& remedy) const {
    std::string text;
    for (const std::string& cure : remedy.texts(diagnosis_.framework)) text += line("cure", cure);
    return remedy.has_case() ? text + line("confirm", remedy.confirming_command()) : text;
  }

  // The idlest first.
  [[nodiscard]] std::string gpus() const {
    std::vector<const IdleTime*> all;
    all.reserve(diagnosis_.idle.size());
    for (const IdleTime& gpu : diagnosis_.idle) all.push_back(&gpu);
    std::stable_sort(all.begin(), all.end(), [](auto* a, auto* b) { return a->idle > b->idle; });
    std::string text;
    for (std::size_t i = 0; i < std::min(all.size(), kShownGpus); ++i) text += gpu_text(*all[i]);
    return text + more_in_json(all.size(), kShownGpus, "more GPU");
  }

  [[nodiscard]] std::string gpu_text(const IdleTime& gpu) const {
    const Nanoseconds span = gpu.span.length();
    const auto row = [&](const char* name, Nanoseconds time, Colour colour) {
      return fmt::format("{} {:>8} {:>6}\n", terminal_.paint(fmt::format(" {:<14}", name), colour),
                         format_time(time), format_share(time, span));
    };
    std::string text =
        '\n' +
        wrap(fmt::format("{}{}: a span of {}, from {}", gpu_label(diagnosis_, gpu),
                         gpu.device.name.empty() ? "" : " (" + shorten(gpu.device.name, 60) + ')',
                         format_time(span), moment_text(timeline_, gpu.span.all().front().from)),
             terminal_.width);
    text += row("computing", span - gpu.idle, Colour::green) + kernel_lines(gpu);
    for (const IdleCause& cause : gpu.causes) {
      text += row(name_of(cause.cause), cause.time, Colour::bold);
      if (stands_out(gpu, cause)) text += cause_lines(gpu, cause);
    }
    for (const std::string& step : step_lines(timeline_, gpu))
      text += wrap(step, terminal_.width, " step           ");
    return text;
  }

  [[nodiscard]] std::string kernel_lines(const IdleTime& gpu) const {
    double all = 0;
    for (const KernelTime& kernel : gpu.busy.kernels) all += kernel.nanoseconds;
    std::string text;
    for (const KernelTime& kernel :
         std::span(gpu.busy.kernels).first(std::min(kShownKernels, gpu.busy.kernels.size()))) {
      text += line("kernel", fmt::format("{}: {} in {}, {} of kernel time",
                                         kernel_label(timeline_.names[kernel.name]),
                                         format_us(kernel.nanoseconds / 1e3),
                                         counted(kernel.count, "launch", "launches"),
                                         format_share(kernel.nanoseconds, all)));
    }
    for (const KernelNote& note : gpu.busy.notes) {
      text += line("note", note_sentence(timeline_, gpu, note)) + remedy_lines(remedy_for(note));
    }
    // The kernels are worth a closer look only where they take most of the time.
    const bool matter = gpu.idle < gpu.span.length() / 2 && !gpu.busy.kernels.empty();
    return matter
               ? text + line("inside", "Nsight Compute (ncu) shows how well a kernel uses the GPU")
               : text;
  }

  [[nodiscard]] std::string cause_lines(const IdleTime& gpu, const IdleCause& cause) const {
    std::string text;
    if (cause.cause == Cause::launch_bound) text += line("in", gaps_text(cause));
    for (const std::string& item : main_items(timeline_, gpu, cause)) text += line("from", item);
    if (cause.cause == Cause::launch_bound && gpu.tracing > 0) {
      text += line("tracing",
                   fmt::format("up to {} of this ({}) may be the tracing's own",
                               format_time(gpu.tracing), format_share(gpu.tracing, cause.time)));
    }
    return text + remedy_lines(remedy_for(timeline_, gpu, cause));
  }

  [[nodiscard]] std::string start_up() const {
    const auto longest =
        std::max_element(diagnosis_.idle.begin(), diagnosis_.idle.end(), [](auto& a, auto& b) {
          return a.before_span + a.after_span < b.before_span + b.after_span;
        });
    const std::string text =
        longest == diagnosis_.idle.end() ? "" : start_up_text(timeline_, *longest);
    if (text.empty()) return "";
    return wrap(
        text + (diagnosis_.idle.size() > 1 ? " (" + gpu_label(diagnosis_, *longest) + ")." : "."),
        terminal_.width, "Start-up and exit: ");
  }

  [[nodiscard]] std::string findings() const {
    std::string text;
    std::size_t rank = 0;
    for (const Finding& finding : diagnosis_.findings) {
      if (is_minor(finding) || ++rank > kDetailedFindings) continue;
      text += fmt::format("\n{}. {}", rank, finding_text(finding));
    }
    return text + more_in_json(rank, kDetailedFindings, "more finding");
  }

  [[nodiscard]] std::string waits_text(const Finding& finding) const {
    const Stall& stall = finding.worst;
    std::string text = counted(finding.count, "wait");
    text = finding.lost < stall.duration() ? text + ", whose time counts in another finding"
                                           : format_time(finding.lost) + " in " + text;
    if (totals_.processes.size() > 1) {
      text += fmt::format(", process {}", timeline_.events[stall.victim].process);
    }
    return totals_.devices.size() > 1 ? fmt::format("{}, device {}", text, stall.device) : text;
  }

  [[nodiscard]] std::string finding_text(const Finding& finding) const {
    const Stall& stall = finding.worst;
    std::string text = fmt::format(
        "{} ({}, {})\n", terminal_.paint(stall.anomaly->title, Colour::bold),
        stall.anomaly->case_name,
        terminal_.paint(name_of(stall.confidence),
                        stall.confidence == Confidence::certain ? Colour::red : Colour::yellow));
    text += line(
        "gain",
        fmt::format("up to {}, or {} of the span{}", format_time(finding.recoverable),
                    format_share(finding.recoverable, finding.span),
                    finding.slows_work ? " (an upper bound: all of the delay is counted)" : ""));
    text += line("waited", waits_text(finding)) + line("worst", sentence(timeline_, stall));
    for (const auto& [role, index] : parties_of(stall)) text += line(role, party_text(index));
    return text + remedy_lines(*stall.anomaly);
  }

  [[nodiscard]] std::string party_text(EventIndex index) const {
    const Event& event = timeline_.events[index];
    const std::string range = enclosing_range(timeline_, index);
    const std::string place = event.on_gpu()      ? fmt::format(", stream {}", event.stream)
                              : event.thread != 0 ? fmt::format(", thread {}", event.thread)
                                                  : "";
    return fmt::format("{}{}, {:.3f} to {:.3f} ms{}", noun_for(timeline_, index), place,
                       in_us(event.start - timeline_.origin) / 1e3,
                       in_us(event.end - timeline_.origin) / 1e3,
                       range.empty() ? "" : ", in \"" + shorten(range, 80) + '"');
  }

  [[nodiscard]] std::string footnotes() const {
    std::vector<std::string> notes;
    std::size_t all = 0;
    for (const Finding& finding : diagnosis_.findings) {
      if (!is_minor(finding) || ++all > kShownFootnotes) continue;
      const std::string gain = !finding.in_span ? "in start-up or exit"
                               : finding.recoverable == 0
                                   ? "nothing to recover"
                                   : format_time(finding.recoverable) + " to recover";
      const EventIndex culprit = finding.worst.culprit;
      notes.push_back(
          fmt::format("{} ({}{}; {})", finding.worst.anomaly->case_name, waits_text(finding),
                      culprit == kNoEvent ? "" : ", behind " + noun_for(timeline_, culprit), gain));
    }
    if (all > kShownFootnotes) notes.push_back(fmt::format("and {} more", all - kShownFootnotes));
    return notes.empty() ? "" : wrap(join(notes, ", ") + '.', terminal_.width, "Minor waits: ");
  }

  [[nodiscard]] std::string contents() const {
    const std::size_t migrations = timeline_.count(Kind::migration);
    std::string text = fmt::format("{}: {}, {}, {} and {}, in {} on {}", timeline_.source,
                                   counted(timeline_.count(Kind::kernel), "kernel"),
                                   counted(timeline_.count(Kind::copy), "copy", "copies"),
                                   counted(timeline_.count(Kind::memset), "memset"),
                                   counted(timeline_.count(Kind::call), "API call"),
                                   counted(totals_.streams.size(), "stream"),
                                   counted(totals_.devices.size(), "device"));
    if (migrations > 0) text += ", and " + counted(migrations, "migration") + " of managed memory";
    if (diagnosis_.range) {
      text += ". Only ranges that match \"" + printable(*diagnosis_.range) + "\" were analysed";
    }
    text = wrap(text + '.', terminal_.width);
    for (const std::string& note : notes_on(timeline_, diagnosis_))
      text += wrap(note, terminal_.width);
    return text;
  }

  [[nodiscard]] std::string coverage() const {
    std::vector<std::string> clean = rule_names();
    std::map<std::string, std::vector<std::string>> rules_by_reason;
    for (const Finding& finding : diagnosis_.findings)
      std::erase(clean, finding.worst.anomaly->case_name);
    for (const Unchecked& rule : diagnosis_.unchecked) {
      std::erase(clean, rule.case_name);
      rules_by_reason[rule.reason].emplace_back(rule.case_name);
    }
    std::string text =
        clean.empty() ? "" : wrap(join(clean, ", "), terminal_.width, "No sign of: ");
    for (const auto& [reason, rules] : rules_by_reason) {
      const bool all = rules.size() == rule_names().size();
      text += wrap(fmt::format("{} ({})", all ? "any rule" : join(rules, ", "), reason),
                   terminal_.width, "Could not look: ");
    }
    return text;
  }

  const Timeline& timeline_;
  const Diagnosis& diagnosis_;
  const Terminal& terminal_;
  TraceTotals totals_;
};

}  // namespace

std::string report_text(const Timeline& timeline, const Diagnosis& diagnosis,
                        const Terminal& terminal) {
  return TextReport(timeline, diagnosis, terminal).text();
}

}  // namespace cuquirks::diagnose

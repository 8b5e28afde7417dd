#include <fmt/format.h>

#include <set>

#include "common/format.h"
#include "report/exports.h"

namespace cuquirks::report {
namespace {

std::string xml_escaped(const std::string& raw) {
  const std::map<char, const char*> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}};
  std::string out;
  for (const char c : printable(raw))
    out += entities.contains(c) ? entities.at(c) : std::string(1, c);
  return out;
}

class JunitSuite {
 public:
  enum class Status { passed, skipped, failure, error };

  explicit JunitSuite(const std::string& name) : name_(xml_escaped(name)) {}

  void add(const std::string& name, Status status, const std::string& message) {
    constexpr std::array kElements{"system-out", "skipped", "failure", "error"};
    ++counts_[status];
    ++tests_;
    const std::string text = xml_escaped(message);
    cases_ +=
        fmt::format("    <testcase classname=\"{0}\" name=\"{1}\"><{2}{3}>{4}</{2}></testcase>\n",
                    name_, xml_escaped(name), kElements.at(static_cast<std::size_t>(status)),
                    status == Status::passed ? "" : " message=\"" + text + '"', text);
  }

  void add(const std::string& name, GateOutcome outcome, bool compared,
           const std::string& message) {
    if (outcome == GateOutcome::waived) return add(name, Status::skipped, "waived, " + message);
    add(name,
        outcome == GateOutcome::failed ? Status::failure
        : compared                     ? Status::passed
                                       : Status::skipped,
        message);
  }

  std::string text() {
    return fmt::format(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n{}  "
        "</testsuite>\n",
        name_, tests_, counts_[Status::failure], counts_[Status::error], counts_[Status::skipped],
        cases_);
  }

 private:
  std::string name_, cases_;
  std::size_t tests_ = 0;
  std::map<Status, std::size_t> counts_;
};

std::string junit_document(const std::string& suites) {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"cuquirks\">\n" + suites +
         "</testsuites>\n";
}

}  // namespace

std::string junit_text(const PeerComparison& comparison) {
  using Status = JunitSuite::Status;
  std::string suites;
  for (const ComparedResult* result : comparison.results) {
    JunitSuite suite(result->name);
    for (const ComparedExperiment& measured : result->experiments) {
      suite.add(
          measured.name,
          measured.decided()                   ? Status::passed
          : measured.verdict == Verdict::error ? Status::error
                                               : Status::skipped,
          name_of(measured.verdict) + (measured.reason.empty() ? "" : ": " + measured.reason));
    }
    for (const ComparedCost& cost : result->costs) {
      if (cost.unmeasured.empty()) {
        suite.add(cost.name, Status::passed, format_us(median(cost.samples)));
      } else {
        suite.add(cost.name, cost.unmeasured.starts_with("error") ? Status::error : Status::skipped,
                  cost.unmeasured);
      }
    }
    suites += suite.text();
  }
  return junit_document(suites);
}

std::string junit_text(const Gate& gate) {
  std::string suites;
  for (const GatedGpu& gpu : gate.gpus) {
    JunitSuite suite(gpu.either().name);
    std::set<const Check*> too_noisy;
    for (const CostCheck& check : gpu.cost_checks) {
      if (check.cost.trend == CostTrend::too_noisy) too_noisy.insert(&check);
    }
    for (const Check* check : gpu.all_checks()) {
      if (too_noisy.contains(check) && check->outcome == GateOutcome::passed) {
        suite.add(check->experiment, JunitSuite::Status::skipped, check->detail);
        continue;
      }
      suite.add(check->experiment, check->outcome, check->change != Change::not_comparable,
                name_of(check->change) + (check->detail.empty() ? "" : ": " + check->detail));
    }
    if (gpu.before == nullptr || gpu.after == nullptr) {
      suite.add("result", gpu.outcome, false,
                gpu.after == nullptr ? "no new result" : "not in the baseline");
    }
    suites += suite.text();
  }
  for (const Check& file : gate.unreadable) {
    JunitSuite suite(file.experiment);
    suite.add("result", file.outcome, false, "could not be read: " + file.detail);
    suites += suite.text();
  }
  return junit_document(suites);
}

}  // namespace cuquirks::report

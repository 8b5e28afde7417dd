// How a result compares with its reference. docs/running.md gives the rules.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "report/result/ranking.h"

namespace cuquirks::reference {

// Why an experiment counts neither as like the reference nor as different from it.
enum class LeftOut {
  inconclusive,
  skipped,
  not_in_reference,
  other_version,
  other_parameters,
  near_threshold,
  depends_on_host,
};

// A time here, divided by the reference's.
struct RelativeTimes {
  double typical = 1;
  std::string slowest_cost;  // CASE/COST; empty unless one lags far behind the typical ratio
  double slowest = 1;
};

struct Assessment {
  Departures departures;
  std::size_t alike = 0;   // experiments whose verdict and onset are the reference's
  std::size_t errors = 0;  // of experiments and costs
  std::map<LeftOut, std::size_t> left_out;
  std::vector<std::string> unchecked_wrong_data;  // those left out that show wrong data here
  std::vector<std::string> usual_wrong_data;      // the experiments that show it on both machines
  std::size_t reference_verdicts = 0;  // `present` and `absent`, whether or not this run has them
  std::optional<RelativeTimes> times;  // empty if too few times can be compared
};

// Throws InputError if either result is too large to compare.
Assessment assess(const Result& result, const Result& reference);

}  // namespace cuquirks::reference

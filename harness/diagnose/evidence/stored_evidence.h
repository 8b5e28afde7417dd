// An experiment's evidence, as docs/evidence.md lays it out in a result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.h"
#include "trace/timeline.h"

namespace cuquirks::evidence {

struct Wait {
  trace::Nanoseconds from = 0, until = 0;
  trace::EventIndex victim = trace::kNoEvent, culprit = trace::kNoEvent, root = trace::kNoEvent;

  [[nodiscard]] trace::Nanoseconds duration() const { return until - from; }
};

struct ArmEvidence {
  std::string name;
  Role role = Role::control;
  std::string missing;
  double sample = 0;
  trace::Nanoseconds duration = 0;
  int left_out = 0;
  std::optional<Wait> wait;
  trace::Timeline timeline;
  std::vector<int> counts;  // for each event, how many were joined into it
};

struct Evidence {
  std::string sentence;
  bool shows_effect = false;
  std::string missing;
  std::vector<ArmEvidence> arms;
};

Json evidence_to_json(const Evidence& evidence);
// Empty if the experiment has none. Throws InputError, saying which value is wrong.
std::optional<Evidence> evidence_of(const Experiment& experiment);

// The experiment of that name, or all for "". Throws InputError if there is none.
std::vector<const Experiment*> experiments_named(const Case& anomaly, const std::string& name);

}  // namespace cuquirks::evidence

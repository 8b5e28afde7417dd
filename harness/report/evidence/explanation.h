// What `cuquirks show RESULT CASE` says, and the same evidence for trace viewers.
#pragma once

#include <string>

#include "common/document.h"
#include "results/result.h"

namespace cuquirks {

// Both take one experiment's name, or "" for all. They throw InputError for a name that the case
// lacks, and for evidence that is malformed.
Document explain(const Result& result, const Case& anomaly, const std::string& experiment);

// Chrome trace JSON, with one process for each arm. Throws InputError if no arm has a timeline.
std::string evidence_as_chrome_trace(const Case& anomaly, const std::string& experiment);

}  // namespace cuquirks

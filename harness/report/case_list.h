// What `cuquirks list` prints.
#pragma once

#include <vector>

#include "common/document.h"
#include "results/case_program.h"

namespace cuquirks {

Document case_list(const std::vector<CaseProgram>& programs);
Json case_list_json(const std::vector<CaseProgram>& programs);

}  // namespace cuquirks

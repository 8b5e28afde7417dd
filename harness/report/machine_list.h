// What `cuquirks info` prints.
#pragma once

#include "common/document.h"
#include "common/json.h"

namespace cuquirks {

// `machines` is an array that has the facts of each, as a result's context does.
Document machine_list(const Json& machines);

}  // namespace cuquirks

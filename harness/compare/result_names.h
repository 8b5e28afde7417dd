// Short names by which people can find a result, or its GPU.
#pragma once

#include <string>
#include <vector>

#include "compare/compared_result.h"

namespace cuquirks::compare {

// Gives each the first of these that no other has: its host, "host/gpu3", "host/PCI bus ID", its
// label, its file's name, that with its folder's, its path.
void give_names(std::vector<ComparedResult>& results);

}  // namespace cuquirks::compare

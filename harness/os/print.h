// Reports on standard output.
#pragma once

#include <fmt/format.h>

#include "common/document.h"
#include "os/system.h"

namespace cuquirks::os {

inline void print(const Document& document) { fmt::print("{}", document.text(terminal())); }

// Leaves an empty line below what was printed before.
inline void print_below(const Document& document) { fmt::print("\n{}", document.text(terminal())); }

}  // namespace cuquirks::os

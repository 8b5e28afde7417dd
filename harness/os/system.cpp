#include "os/system.h"

#include "case/detail/cpus.h"
#include "case/sleep.h"

namespace cuquirks::os {

int usable_cpus() { return quirk::this_host::usable_cpus(); }

double sleep_resolution_us() { return quirk::this_host::sleep_resolution_us(); }

std::optional<std::string> variable(const std::string& name) {
  const auto variables = environment();
  const auto found = variables.find(name);
  if (found == variables.end()) return std::nullopt;
  return found->second;
}

}  // namespace cuquirks::os

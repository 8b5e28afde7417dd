#include "os/cpu_time.h"

#include <cmath>

#include "os/windows/win32.h"

namespace cuquirks::os {

std::optional<CpuTime> cpu_time() {
  FILETIME idle;
  FILETIME kernel;  // includes the idle time
  FILETIME user;
  if (!GetSystemTimes(&idle, &kernel, &user)) return std::nullopt;
  const auto ticks = [](FILETIME time) {
    return std::ldexp(time.dwHighDateTime, 32) + time.dwLowDateTime;
  };
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return CpuTime{ticks(idle), ticks(kernel) + ticks(user),
                 static_cast<int>(system.dwNumberOfProcessors)};
}

}  // namespace cuquirks::os

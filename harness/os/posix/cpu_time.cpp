#include "os/cpu_time.h"

#include <sched.h>

#include <array>
#include <fstream>
#include <numeric>
#include <sstream>

namespace cuquirks::os {

std::optional<CpuTime> cpu_time() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::nullopt;
  CpuTime time;
  std::ifstream statistics("/proc/stat");
  std::string line;
  std::getline(statistics, line);  // the sum over all CPUs
  while (std::getline(statistics, line) && line.starts_with("cpu")) {
    std::istringstream fields(line.substr(3));
    std::size_t cpu = 0;
    std::array<double, 8> ticks{};  // user, nice, system, idle, iowait, irq, softirq, steal
    fields >> cpu;
    for (double& count : ticks) fields >> count;
    if (!CPU_ISSET(cpu, &allowed)) continue;
    time.idle += ticks[1] + ticks[3] + ticks[4];  // work of low priority gives way
    time.total += std::accumulate(ticks.begin(), ticks.end(), 0.0);
    ++time.cpus;
  }
  return time.cpus > 0 ? std::optional(time) : std::nullopt;
}

}  // namespace cuquirks::os

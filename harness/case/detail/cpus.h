// How many CPUs this process can keep busy at once. Needs no CUDA.
#pragma once

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

#ifdef _WIN32
#include "../windows_api.h"
#else
#include <sched.h>
#endif

namespace quirk::this_host {

#ifdef _WIN32

inline std::optional<int> cpus_in_affinity() {
  DWORD_PTR own = 0, system = 0;
  // Both masks are zero where the process spans several processor groups.
  if (!GetProcessAffinityMask(GetCurrentProcess(), &own, &system) || own == 0) return std::nullopt;
  return static_cast<int>(std::bitset<64>(own).count());
}

// A container's limit is a hard cap on its job, in ten-thousandths of the whole machine.
inline std::optional<double> cpu_quota() {
  JOBOBJECT_CPU_RATE_CONTROL_INFORMATION rate{};
  constexpr DWORD capped =
      JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  if (!QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &rate, sizeof rate,
                                 nullptr) ||
      (rate.ControlFlags & capped) != capped) {
    return std::nullopt;
  }
  return rate.CpuRate / 1e4 * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

#else

inline std::optional<int> cpus_in_affinity() {
  cpu_set_t allowed[16];  // one set has room for only 1,024 CPUs
  if (sched_getaffinity(0, sizeof allowed, allowed) != 0) return std::nullopt;
  return CPU_COUNT_S(sizeof allowed, allowed);
}

// The CPUs' worth of time that one control group allows. No limit reads "max" in version 2, and -1
// in version 1.
inline std::optional<double> quota_of_group(const std::string& folder) {
  double quota_us = 0, period_us = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota_us >> period_us)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota_us;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period_us;
  }
  return quota_us > 0 && period_us > 0 ? std::optional(quota_us / period_us) : std::nullopt;
}

// The least quota of this process's control group and those above it. Going up also serves a
// container that sees the host's name for its group, but has that group mounted as the top one.
inline std::optional<double> cpu_quota(const std::string& root = "") {
  std::optional<double> least;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool version_1 = (',' + controllers + ',').find(",cpu,") != std::string::npos;
    if (!version_1 && !controllers.empty()) continue;
    const std::string mount = root + (version_1 ? "/sys/fs/cgroup/cpu" : "/sys/fs/cgroup");
    for (size_t end = path.size(); end != std::string::npos; end = path.rfind('/')) {
      path.resize(end);
      const std::optional<double> quota = quota_of_group(mount + path);
      if (quota && (!least || *quota < *least)) least = quota;
    }
  }
  return least;
}

#endif

// Threads beyond the quota would be stopped for the rest of each period, so it is rounded down.
// CUQUIRKS_USABLE_CPUS is for a limit that cannot be seen from inside, as in some sandboxes.
inline int usable_cpus() {
  if (const char* text = std::getenv("CUQUIRKS_USABLE_CPUS")) {
    if (int stated = 0; std::istringstream(text) >> stated && stated > 0) return stated;
  }
  const int allowed =
      cpus_in_affinity().value_or(static_cast<int>(std::thread::hardware_concurrency()));
  const double usable = std::min<double>(allowed, cpu_quota().value_or(allowed));
  return std::max(1, static_cast<int>(usable));
}

}  // namespace quirk::this_host

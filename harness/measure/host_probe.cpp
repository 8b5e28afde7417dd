#include "measure/host_probe.h"

#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <future>
#include <thread>

#include "measure/time_sheet.h"

namespace cuquirks {
namespace {

using ProbeClock = std::chrono::steady_clock;

// The work is the C library's, so that the figures do not depend on how this program was compiled.
template <class Work>
double median_of_three_us(Work seconds_taken) {
  return std::round(median({seconds_taken(), seconds_taken(), seconds_taken()}) * 1e8) / 100;
}

// This is more than a core's own caches hold, so it depends on what all cores share.
double seconds_to_copy(std::vector<char>& memory) {
  constexpr std::size_t kBytes = 4 << 20;
  memory.resize(2 * kBytes, 1);
  const auto start = ProbeClock::now();
  std::memcpy(memory.data(), memory.data() + kBytes, kBytes);
  return seconds_since(start);
}

// The pause lets the sleeping thread's CPU go idle, as it does while a thread waits for the GPU.
double seconds_to_wake_up() {
  std::promise<ProbeClock::time_point> called;
  auto woken = std::async(std::launch::async, [call = called.get_future()]() mutable {
    return seconds_since(call.get());
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(1));
  called.set_value(ProbeClock::now());
  return woken.get();
}

// Like a driver, this has many branches. It slows when the core is shared or its clock falls.
double seconds_to_compute() {
  std::array<char, 32> text{};
  const auto start = ProbeClock::now();
  for (int i = 0; i < 500; ++i) std::snprintf(text.data(), text.size(), "%g", i / 7.0);
  return seconds_since(start);
}

}  // namespace

void HostProbe::sample(HostSamples& into) {
  auto& [copy, wake_up, compute] = into;
  copy.push_back(median_of_three_us([&] { return seconds_to_copy(memory_); }));
  compute.push_back(median_of_three_us(seconds_to_compute));
  wake_up.push_back(median_of_three_us(seconds_to_wake_up));
}

}  // namespace cuquirks

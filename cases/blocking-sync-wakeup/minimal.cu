// A thread that sleeps in a CUDA wait returns long after the 2 ms kernel that it waits for.
// Expected: a delay like that of waking any thread, some tens of microseconds. The documentation
// says that the thread blocks, but not what that costs.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal device
// Argument: device or event. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void spin(int us) {
  unsigned long long start_ns, ns;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start_ns));
  for (ns = start_ns; ns - start_ns < us * 1000ULL;) {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
  }
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

// The median time that a launch and a wait take beyond the kernel's own length.
double late_us(bool device_sleeps, bool event_sleeps, bool wait_for_event) {
  const unsigned schedule = device_sleeps ? cudaDeviceScheduleBlockingSync : cudaDeviceScheduleSpin;
  const unsigned event_flag = event_sleeps ? cudaEventBlockingSync : cudaEventDefault;
  CHECK(cudaSetDeviceFlags(schedule));  // <-- the trigger is this flag, or the event's
  cudaEvent_t event;
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | event_flag));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  std::vector<double> times(51);
  for (double& us : times) {
    const double start = now_us();
    spin<<<1, 1, 0, stream>>>(2000);
    if (wait_for_event) CHECK(cudaEventRecord(event, stream));
    CHECK(wait_for_event ? cudaEventSynchronize(event) : cudaStreamSynchronize(stream));
    us = now_us() - start - 2000;
    CHECK(cudaGetLastError());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const std::string flag = argc > 1 ? argv[1] : "device";
  const bool event = flag == "event";
  if (!event && flag != "device") return fputs("usage: minimal [device | event]\n", stderr), 125;
  const double usual = late_us(false, false, event), slow = late_us(!event, event, event);
  if (usual <= 0) return fputs("The GPU's clock and the host's disagree\n", stderr), 125;
  printf("A spinning wait ends %.0f us late; a sleeping one %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

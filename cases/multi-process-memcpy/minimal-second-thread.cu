// A 32-byte host-to-device cudaMemcpy takes longer while a second thread makes the same copies.
// Expected: about the same time, since such a copy is documented to return once its data is staged,
// and the threads share no memory.
//
//   nvcc -std=c++17 minimal-second-thread.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

// The median of many means, each beside a new thread. One thread can win the driver's lock many
// times in a row and then lose it for as long, which the median of single copies would hide.
double copy_us(bool second_thread_copies) {
  char *device, *other_device, host[32] = {};
  CHECK(cudaMalloc(&device, 32));
  CHECK(cudaMalloc(&other_device, 32));

  std::vector<double> times(51);
  for (double& us : times) {
    std::atomic<bool> started{false}, wanted{true};
    std::thread second([&] {
      for (; wanted; started = true) {
        if (second_thread_copies) {  // <-- the trigger
          CHECK(cudaMemcpy(other_device, host, 32, cudaMemcpyHostToDevice));
        }
      }
    });
    while (!started) continue;
    const double start = now_us();
    for (int i = 0; i < 400; ++i) CHECK(cudaMemcpy(device, host, 32, cudaMemcpyHostToDevice));
    us = (now_us() - start) / 400;
    wanted = false;
    second.join();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main() {
  const double usual = copy_us(false), slow = copy_us(true);
  printf("32-byte cudaMemcpy: %.1f us; beside a copying thread: %.1f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// Kernel launches block the host once about a thousand of them wait behind a long kernel.
// Expected: launches return at once, since they are asynchronous. CUDA documents that the queue has
// a size, which CUDA_SCALE_LAUNCH_QUEUES scales.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 1280
// Argument: launches. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main(int argc, char** argv) {
  const int launches = argc > 1 ? atoi(argv[1]) : 1280;
  if (launches < 1) return fputs("usage: minimal [LAUNCHES, at least 1]\n", stderr), 125;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  // The median time that the host spends in the launch calls.
  const auto median_us = [&](bool behind_long_kernel) {
    std::vector<double> times(7);
    for (double& us : times) {
      if (behind_long_kernel) spin<<<1, 1, 0, stream>>>(100'000'000);  // <-- the trigger: 50 ms
      cudaStreamQuery(stream);  // submits the work under WDDM
      const double start = now_us();
      for (int i = 0; i < launches; ++i) spin<<<1, 1, 0, stream>>>(0);
      us = now_us() - start;
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("%d launch calls: %.0f us; behind a long kernel: %.0f us\n", launches, usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

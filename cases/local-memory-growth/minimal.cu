// Launching a kernel with 2 KiB of local memory a thread waits for a kernel of another stream.
// Expected: no wait, since launches are asynchronous. CUDA documents that a launch enlarges the
// stack when it must, but not that the launch then waits for every stream.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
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

__global__ void use_local_memory(int index) {
  volatile int words[512];  // more than the 1 KiB that a context starts with
  words[index] = 1;
  words[0] = words[index];
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main() {
  cudaStream_t other, own;
  CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  size_t first_stack_bytes;
  CHECK(cudaDeviceGetLimit(&first_stack_bytes, cudaLimitStackSize));

  const auto median_us = [&](bool beside_kernel) {
    std::vector<double> times(11);
    for (double& us : times) {
      CHECK(cudaDeviceSetLimit(cudaLimitStackSize, first_stack_bytes));  // as in a new context
      if (beside_kernel) spin<<<1, 1, 0, other>>>(20'000'000);  // <-- the trigger: about 10 ms
      cudaStreamQuery(other);                                   // submits the work under WDDM
      const double start = now_us();
      use_local_memory<<<1, 1, 0, own>>>(7);
      us = now_us() - start;
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("A launch call that enlarges local memory: %.0f us; beside a kernel: %.0f us\n", usual,
         slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

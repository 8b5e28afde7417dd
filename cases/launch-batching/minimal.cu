// Two launched kernels do not start until the host makes another CUDA call. Reported under WDDM.
// Expected: they start as soon as the GPU is free. The documentation calls launches asynchronous,
// and we found no mention that a later call must submit them.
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

__global__ void set_flag(volatile int* flag, int value) {
  *flag = value;
  __threadfence_system();
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main() {
  // The host watches pinned memory, because any call that could tell it might submit the kernels.
  int* pinned;
  CHECK(cudaMallocHost(&pinned, sizeof(int)));
  volatile int* const flag = pinned;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto median_us = [&](bool query) {
    std::vector<double> times(101);
    for (double& us : times) {
      *flag = 0;
      const double start = now_us();
      set_flag<<<1, 1, 0, stream>>>(flag, 1);
      set_flag<<<1, 1, 0, stream>>>(flag, 2);
      if (query) cudaStreamQuery(stream);  // <-- the trigger is leaving this out
      while (*flag != 2 && now_us() < start + 3000) continue;
      us = now_us() - start;
      CHECK(cudaGetLastError());
      CHECK(cudaStreamSynchronize(stream));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(true), slow = median_us(false);
  printf("Two kernels with cudaStreamQuery: %.0f us; without (3000 at most): %.0f us\n", usual,
         slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

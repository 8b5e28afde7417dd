// In a chain of kernels, a 1-byte cudaMemsetAsync costs more than a kernel that clears the byte.
// Expected: no more, since the driver could launch that kernel itself. We found no cost documented
// for a memset.
//
//   nvcc -std=c++17 minimal-small-cost.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void empty() {}

__global__ void clear(char* byte) { *byte = 0; }

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main() {
  char* byte;
  CHECK(cudaMalloc(&byte, 1));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto median_us = [&](bool with_memset) {
    std::vector<double> times(101);
    for (double& us : times) {
      const double start = now_us();
      for (int i = 0; i < 100; ++i) {
        empty<<<1, 1, 0, stream>>>();
        if (with_memset) CHECK(cudaMemsetAsync(byte, 0, 1, stream));  // <-- the trigger
        if (!with_memset) clear<<<1, 1, 0, stream>>>(byte);
      }
      CHECK(cudaStreamSynchronize(stream));
      us = (now_us() - start) / 100;
      CHECK(cudaGetLastError());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("A kernel and a clearing kernel: %.2f us; a kernel and a memset: %.2f us\n", usual, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

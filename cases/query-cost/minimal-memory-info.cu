// A chain of tiny kernels takes far longer when cudaMemGetInfo precedes each launch.
// Expected: a cost well below that of a launch, since the call only reads two numbers. The Runtime
// API does not say that it is costly.
//
//   nvcc -std=c++17 minimal-memory-info.cu -arch=native -o minimal && ./minimal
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

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

double per_kernel_us(bool asks) {
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  size_t free_bytes, total_bytes;
  std::vector<double> times(21);
  for (double& us : times) {
    const double start = now_us();
    for (int i = 0; i < 40; ++i) {
      if (asks) CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));  // <-- the trigger
      empty<<<1, 1, 0, stream>>>();
    }
    CHECK(cudaStreamSynchronize(stream));
    us = (now_us() - start) / 40;
    CHECK(cudaGetLastError());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main() {
  const double usual = per_kernel_us(false), slow = per_kernel_us(true);
  printf("A tiny kernel: %.2f us; after cudaMemGetInfo: %.2f us\n", usual, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

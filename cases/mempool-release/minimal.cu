// cudaMallocAsync and cudaFreeAsync of 256 MiB are slow in a loop that synchronizes every round.
// Expected: the pool reuses its memory. CUDA documents that by default a pool gives it back at each
// synchronization, until cudaMemPoolAttrReleaseThreshold is raised.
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

__global__ void touch(char* buffer) { *buffer = 1; }

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

double round_us(bool allocate_each_round) {
  constexpr int bytes = 256 << 20;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  char* buffer = nullptr;
  if (!allocate_each_round) CHECK(cudaMalloc(&buffer, bytes));

  std::vector<double> times(21);
  for (double& us : times) {
    const double start = now_us();
    if (allocate_each_round) CHECK(cudaMallocAsync(&buffer, bytes, stream));  // <-- the trigger
    touch<<<1, 1, 0, stream>>>(buffer);
    if (allocate_each_round) CHECK(cudaFreeAsync(buffer, stream));
    CHECK(cudaStreamSynchronize(stream));
    us = now_us() - start;
    CHECK(cudaGetLastError());
  }
  if (!allocate_each_round) CHECK(cudaFree(buffer));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main() {
  const double usual = round_us(false), slow = round_us(true);
  printf("A round with a lasting buffer: %.0f us; with cudaMallocAsync: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

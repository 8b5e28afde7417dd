// A 256 MiB cudaMemsetAsync takes longer than a kernel that writes 16 bytes in each thread.
// Expected: it is no slower, since the driver could launch such a kernel itself. We found nothing
// about the cost of a memset in the CUDA documentation.
//
//   nvcc -std=c++17 minimal-large-cost.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void fill(int4* memory, int word) {
  memory[blockIdx.x * blockDim.x + threadIdx.x] = {word, word, word, word};
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main() {
  constexpr int bytes = 256 << 20;
  int4* memory;
  CHECK(cudaMalloc(&memory, bytes));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto median_us = [&](bool with_memset) {
    std::vector<double> times(51);
    for (double& us : times) {
      const double start = now_us();
      if (with_memset) CHECK(cudaMemsetAsync(memory, 1, bytes, stream));  // <-- the trigger
      if (!with_memset) fill<<<bytes / 16 / 256, 256, 0, stream>>>(memory, 0x01010101);
      CHECK(cudaStreamSynchronize(stream));
      us = now_us() - start;
      CHECK(cudaGetLastError());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("Filling 256 MiB with a kernel: %.0f us; with cudaMemsetAsync: %.0f us\n", usual, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

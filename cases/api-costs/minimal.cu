// Times the call that launches an empty kernel, to tell a fast driver from a slow one.
// Expected: no slower than under an earlier driver. Choose a limit between the two drivers' times.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 10
// Argument: the limit, in microseconds. Exit code: 1 reproduced, 0 not, 125 could not run.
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

int main(int argc, char** argv) {
  const double limit_us = argc > 1 ? atof(argv[1]) : 10;
  if (!(limit_us > 0)) return fputs("usage: minimal [LIMIT_US, above 0]\n", stderr), 125;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  constexpr int launches = 100;  // too few to fill the launch queue
  std::vector<double> times(101);
  for (double& us : times) {
    const double start = now_us();
    for (int i = 0; i < launches; ++i) empty<<<1, 1, 0, stream>>>();  // <-- the trigger
    us = (now_us() - start) / launches;
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
  }
  std::sort(times.begin(), times.end());
  const double median_us = times[times.size() / 2];
  printf("Launching an empty kernel: %.2f us; the limit is %.2f us\n", median_us, limit_us);
  return median_us > limit_us;
}

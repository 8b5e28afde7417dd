// A kernel of fixed work, with its launch and wait, takes longer after the thread has slept.
// Expected: about the same time. We found no mention in the CUDA documentation of a cost for the
// first launch after a pause.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 10000
// Arguments: the pause, in microseconds, and the kernel's steps, of which 500000 take about 1 ms.
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

// A fixed amount of arithmetic, which takes longer at a lower clock rate.
__global__ void work(float* result, int steps) {
  float value = 0;
  for (int i = 0; i < steps; ++i) value = value * 0.5f + 1;
  *result = value;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main(int argc, char** argv) {
  const int pause = argc > 1 ? atoi(argv[1]) : 10000, steps = argc > 2 ? atoi(argv[2]) : 500'000;
  if (pause < 1 || steps < 1) return fputs("usage: minimal [PAUSE_US [STEPS]]\n", stderr), 125;
  float* result;
  CHECK(cudaMalloc(&result, sizeof(float)));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto request_us = [&] {
    const double start = now_us();
    work<<<1, 1, 0, stream>>>(result, steps);
    CHECK(cudaGetLastError());
    CHECK(cudaStreamSynchronize(stream));
    return now_us() - start;
  };
  const auto median_us = [&](bool sleep) {
    std::vector<double> times(11);
    for (double& us : times) {
      for (const double end = now_us() + pause / 10.0; now_us() < end;) request_us();  // warms up
      if (sleep) std::this_thread::sleep_for(std::chrono::microseconds(pause));  // <-- the trigger
      us = request_us();
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("Kernel in a busy loop: %.0f us; after %d us of sleep: %.0f us\n", usual, pause, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

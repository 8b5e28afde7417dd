// A kernel launch does not return while another thread waits inside cudaFree.
// Expected: it returns at once, as it does while that thread waits in cudaStreamSynchronize.
// cudaFree is documented to synchronize its caller, not to stop other threads.
//
//   nvcc -std=c++17 minimal-free.cu -arch=native -o minimal && ./minimal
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

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main() {
  cudaStream_t other, own;
  CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));

  const auto median_us = [&](bool wait_in_free) {
    std::vector<double> times(21);
    for (double& us : times) {
      void* buffer;
      CHECK(cudaMalloc(&buffer, 1024));
      spin<<<1, 1, 0, other>>>(4'000'000);  // about 2 ms
      std::atomic<bool> calling{false};
      std::thread other_thread([&] {
        calling = true;
        if (wait_in_free) CHECK(cudaFree(buffer));  // <-- the trigger
        CHECK(cudaStreamSynchronize(other));
      });
      while (!calling) continue;
      for (const double end = now_us() + 300; now_us() < end;) continue;  // it is in its call now
      const double start = now_us();
      spin<<<1, 1, 0, own>>>(0);
      us = now_us() - start;
      other_thread.join();
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
      if (!wait_in_free) CHECK(cudaFree(buffer));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("Launch beside cudaStreamSynchronize: %.0f us; beside cudaFree: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

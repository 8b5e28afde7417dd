// A host function from cudaLaunchHostFunc waits for a 2 ms host function of another stream.
// Expected: no wait, since the streams are independent. The documentation allows it: host functions
// without a mandated order may be serialized.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

std::atomic<bool> began;

void CUDART_CB slow_function(void*) {
  began = true;
  for (const double end = now_us() + 2000; now_us() < end;) continue;
}

void CUDART_CB empty_function(void*) {}

int main() {
  cudaStream_t other, own;
  CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  CHECK(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));

  const auto median_us = [&](bool beside_slow_function) {
    std::vector<double> times(21);
    for (double& us : times) {
      if (beside_slow_function) {
        began = false;
        CHECK(cudaLaunchHostFunc(other, slow_function, nullptr));  // <-- the trigger
        cudaStreamQuery(other);                                    // submits the work under WDDM
        for (const double end = now_us() + 1e6; !began;) {
          if (now_us() > end) fputs("The slow function did not begin\n", stderr), exit(125);
        }
      }
      const double start = now_us();
      CHECK(cudaLaunchHostFunc(own, empty_function, nullptr));
      CHECK(cudaStreamSynchronize(own));
      us = now_us() - start;
      CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("Empty host function: %.0f us; beside a slow one: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

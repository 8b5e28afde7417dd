// cudaFreeHost, cudaHostUnregister and cudaFree wait for a kernel that touches no memory at all.
// Expected: no wait. Of the three, only cudaFree is documented to synchronize.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal pinned
// Argument: pinned, registered or device. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main(int argc, char** argv) {
  const std::string kind = argc > 1 ? argv[1] : "pinned";
  if (kind != "pinned" && kind != "registered" && kind != "device") {
    return fputs("usage: minimal [pinned | registered | device]\n", stderr), 125;
  }
  std::vector<char> pageable(1 << 20);
  cudaStream_t other;
  CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));

  const auto median_us = [&](bool beside_kernel) {
    std::vector<double> times(11);
    for (double& us : times) {
      void* buffer = pageable.data();
      if (kind == "pinned") CHECK(cudaMallocHost(&buffer, pageable.size()));
      if (kind == "registered") CHECK(cudaHostRegister(buffer, pageable.size(), 0));
      if (kind == "device") CHECK(cudaMalloc(&buffer, pageable.size()));
      if (beside_kernel) spin<<<1, 1, 0, other>>>(20'000'000);  // <-- the trigger: about 10 ms
      cudaStreamQuery(other);                                   // submits the work under WDDM
      const double start = now_us();
      if (kind == "pinned") CHECK(cudaFreeHost(buffer));
      if (kind == "registered") CHECK(cudaHostUnregister(buffer));
      if (kind == "device") CHECK(cudaFree(buffer));
      us = now_us() - start;
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(false), slow = median_us(true);
  printf("Releasing 1 MiB of %s memory: %.0f us; beside a kernel: %.0f us\n", kind.c_str(), usual,
         slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

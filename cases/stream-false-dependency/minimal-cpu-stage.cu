// In a pipeline of four streams with a CPU stage, cudaStreamSynchronize on a stream whose work has
// finished waits for the kernel of another stream.
// Expected: it returns at once, since it is documented to wait only for its own stream.
//
//   nvcc -std=c++17 minimal-cpu-stage.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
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
  constexpr int bytes = 64 << 10;
  char *device, *host;
  CHECK(cudaMalloc(&device, 4 * bytes));
  CHECK(cudaMallocHost(&host, 4 * bytes));
  cudaStream_t streams[4];
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  // Each time is the mean of eight waits, so that a stall on every fourth stream shows.
  const auto median_us = [&](long long kernel_cycles) {
    std::vector<double> times(21);
    for (double& us : times) {
      for (int chunk = 0; chunk < 12; ++chunk) {
        const int i = chunk % 4, at = i * bytes;
        const double start = now_us();
        CHECK(cudaStreamSynchronize(streams[i]));
        if (chunk >= 4) us += (now_us() - start) / 8;
        for (const double end = now_us() + 200; now_us() < end;) continue;  // the CPU stage
        CHECK(cudaMemcpyAsync(device + at, host + at, bytes, cudaMemcpyHostToDevice, streams[i]));
        spin<<<1, 1, 0, streams[i]>>>(kernel_cycles);  // <-- the trigger
        CHECK(cudaMemcpyAsync(host + at, device + at, bytes, cudaMemcpyDeviceToHost, streams[i]));
        cudaStreamQuery(streams[i]);  // submits the work under WDDM
      }
      CHECK(cudaGetLastError());
      CHECK(cudaDeviceSynchronize());
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };

  const double usual = median_us(0), slow = median_us(400'000);  // about 200 us
  printf("cudaStreamSynchronize with empty kernels: %.1f us; with long ones: %.1f us\n", usual,
         slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// A launch and cudaStreamSynchronize on an idle stream wait for a kernel of another stream.
// Expected: no wait, since the streams are independent. CUDA documents such false dependencies
// where streams outnumber CUDA_DEVICE_MAX_CONNECTIONS, which is 8 by default.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 8
// Argument: busy streams. Exit code: 1 reproduced, 0 not, 125 could not run.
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

// The median time of an empty kernel in the last stream, which has no other work.
double kernel_us(const std::vector<cudaStream_t>& streams, bool second_kernel) {
  std::vector<double> times(21);
  for (double& us : times) {
    for (size_t i = 0; i + 1 < streams.size(); ++i) {
      spin<<<1, 1, 0, streams[i]>>>(2'000'000);             // about 1 ms
      if (second_kernel) spin<<<1, 1, 0, streams[i]>>>(0);  // <-- the trigger
      cudaStreamQuery(streams[i]);                          // submits the work under WDDM
    }
    const double start = now_us();
    spin<<<1, 1, 0, streams.back()>>>(0);
    CHECK(cudaStreamSynchronize(streams.back()));
    us = now_us() - start;
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const int busy = argc > 1 ? atoi(argv[1]) : 8;
  if (busy < 1 || busy > 64) return fputs("usage: minimal [BUSY_STREAMS, 1 to 64]\n", stderr), 125;
  std::vector<cudaStream_t> streams(busy + 1);
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const double usual = kernel_us(streams, false), slow = kernel_us(streams, true);
  if (usual > 500) return fputs("Here the kernel waits even without the trigger\n", stderr), 125;
  printf("Empty kernel beside %d busy streams: %.0f us; with a second kernel in each: %.0f us\n",
         busy, usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

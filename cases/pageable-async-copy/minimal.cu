// With pageable memory, cudaMemcpyAsync does not return until its stream's kernel has ended.
// Expected: an asynchronous call returns at once. "API synchronization behavior" allows a copy of
// pageable memory to block, and gives no size from which it does.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 4096 download
// Arguments: bytes; download or upload. Exit code: 1 reproduced, 0 not, 125 could not run.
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
  const int bytes = argc > 1 ? atoi(argv[1]) : 4096;
  const std::string direction = argc > 2 ? argv[2] : "download";
  if (bytes < 1 || (direction != "download" && direction != "upload")) {
    return fputs("usage: minimal [BYTES [download | upload]]\n", stderr), 125;
  }
  std::vector<char> pageable(bytes);
  char *to = pageable.data(), *from;
  CHECK(cudaMalloc(&from, bytes));
  if (direction == "upload") std::swap(to, from);
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  std::vector<double> times[2];  // the two variants take turns, so that noise strikes both
  for (int run = 0; run < 42; ++run) {
    if (run % 2) spin<<<1, 1, 0, stream>>>(20'000'000);  // <-- the trigger: about 10 ms
    cudaStreamQuery(stream);                             // submits the work under WDDM
    const double start = now_us();
    CHECK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
    times[run % 2].push_back(now_us() - start);  // of the call alone, not of the copy
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
  }
  for (auto& variant : times) std::sort(variant.begin(), variant.end());
  const double usual = times[0][10], slow = times[1][10];
  printf("Queueing a %d B %s: %.0f us; behind a kernel: %.0f us\n", bytes, direction.c_str(), usual,
         slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// A launch or copy waits while another thread is inside a pageable device-to-host cudaMemcpyAsync.
// Expected: no wait. Such a copy is documented to block its caller, not other threads.
//
//   nvcc -std=c++17 minimal-pageable-copy.cu -arch=native -o minimal && ./minimal launch
// Argument: launch, pinned or pageable. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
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

int main(int argc, char** argv) {
  const std::string call = argc > 1 ? argv[1] : "launch";
  if (call != "launch" && call != "pinned" && call != "pageable") {
    return fputs("usage: minimal [launch | pinned | pageable]\n", stderr), 125;
  }
  int *device, pageable[2], *host = pageable + 1;
  CHECK(cudaMalloc(&device, 8));
  if (call == "pinned") CHECK(cudaMallocHost(&host, 4));
  cudaStream_t other, own;
  for (auto* s : {&other, &own}) CHECK(cudaStreamCreateWithFlags(s, cudaStreamNonBlocking));

  std::vector<double> times[2];  // the two variants take turns, so that noise strikes both
  for (int run = 0; run < 200; ++run) {
    std::atomic<bool> calling{false};
    std::thread other_thread([&] {
      spin<<<1, 1, 0, other>>>(4'000'000);  // about 2 ms
      CHECK(cudaGetLastError());
      calling = true;  // <-- the trigger is the copy that follows
      if (run % 2) CHECK(cudaMemcpyAsync(pageable, device, 4, cudaMemcpyDeviceToHost, other));
      CHECK(cudaStreamSynchronize(other));
    });
    while (!calling) continue;
    for (const double end = now_us() + 200; now_us() < end;) continue;  // it is in its call now
    const double start = now_us();
    if (call == "launch") {
      spin<<<1, 1, 0, own>>>(0);
    } else {
      CHECK(cudaMemcpyAsync(host, device + 1, 4, cudaMemcpyDeviceToHost, own));
      CHECK(cudaStreamSynchronize(own));
    }
    times[run % 2].push_back(now_us() - start);
    other_thread.join();
    CHECK(cudaDeviceSynchronize());
  }
  for (auto& variant : times) std::sort(variant.begin(), variant.end());
  const double usual = times[0][50], slow = times[1][50];
  printf("Beside cudaStreamSynchronize: %.0f us; beside a pageable copy: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

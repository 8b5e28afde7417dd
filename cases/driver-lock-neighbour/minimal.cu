// The slowest of many requests, each a cudaMemGetInfo and a tiny kernel, takes many times as long
// while a second process pins host memory. The median request shows much less of this.
// Expected: no wait, since the processes share no memory and the second runs nothing on the GPU. We
// found no mention in the documentation that pinning memory holds up other processes.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 16777216
// Argument: the bytes that are pinned. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef _WIN32
#define popen _popen
#define pclose _pclose
#endif

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void empty() {}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

constexpr int periods = 21;

double pin_and_unpin_us(std::vector<char>& pool) {
  const double start = now_us();
  CHECK(cudaHostRegister(pool.data(), pool.size(), cudaHostRegisterDefault));
  CHECK(cudaHostUnregister(pool.data()));
  return now_us() - start;
}

// The slowest request of each period, and then the median of those.
double worst_request_us(double period_us) {
  std::vector<double> worst(periods);
  size_t free_bytes, total_bytes;
  for (double& us : worst) {
    for (const double end = now_us() + period_us; now_us() < end;) {
      const double start = now_us();
      CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
      empty<<<1, 1>>>();
      CHECK(cudaGetLastError());
      CHECK(cudaStreamSynchronize(nullptr));
      us = std::max(us, now_us() - start);
    }
  }
  std::sort(worst.begin(), worst.end());
  return worst[periods / 2];
}

int main(int argc, char** argv) {
  const int bytes = argc > 1 ? atoi(argv[1]) : 16 << 20;
  if (bytes < 1) return fputs("usage: minimal [BYTES]\n", stderr), 125;
  std::vector<char> pool(bytes, 1);
  pin_and_unpin_us(pool);  // the first call also makes the context

  // The second process is this program again. It prints a line once it is busy, and ends by itself.
  if (argc > 2) {
    puts("busy");
    fflush(stdout);
    for (const double end = now_us() + atof(argv[2]); now_us() < end;) pin_and_unpin_us(pool);
    return 0;
  }

  const double period_us = std::max(pin_and_unpin_us(pool), 1500.0);
  const double usual = worst_request_us(period_us);
  const std::string command = '"' + std::string(argv[0]) + "\" " + std::to_string(bytes) + ' ' +
                              std::to_string(3 * periods * period_us);
  FILE* second = popen(command.c_str(), "r");  // <-- the trigger
  if (second == nullptr || fgetc(second) == EOF) return fputs("No second process\n", stderr), 125;
  const double slow = worst_request_us(period_us);
  if (pclose(second) != 0) return fputs("The second process failed\n", stderr), 125;

  printf("The slowest request: %.0f us; beside a process that pins: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

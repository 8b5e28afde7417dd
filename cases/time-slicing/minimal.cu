// A chain of one-block kernels takes twice as long when a second process runs the same chain.
// Expected: the same time, since the GPU has room for both. CUDA documents that processes take
// turns on the GPU unless they use MPS.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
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

// It does a fixed amount of work, since a clock would run on during the other process's turn.
__global__ void compute_layer(float* values) {
  float x = values[threadIdx.x];
  for (int step = 0; step < 40'000; ++step) x = x * x + 0.1F;
  values[threadIdx.x] = x;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

// Runs the chain again and again for that long, and returns the median time of one run.
double chain_us(float* values, double duration_us) {
  std::vector<double> times;
  for (const double end = now_us() + duration_us; times.empty() || now_us() < end;) {
    const double start = now_us();
    for (int layer = 0; layer < 10; ++layer) compute_layer<<<1, 128>>>(values);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    times.push_back(now_us() - start);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  if (argc > 1 && std::string(argv[1]) != "second") return fputs("usage: minimal\n", stderr), 125;
  float* values;
  CHECK(cudaMalloc(&values, 128 * sizeof(float)));
  CHECK(cudaMemset(values, 0, 128 * sizeof(float)));
  const double usual = chain_us(values, 50'000);
  if (argc > 1) {
    puts("busy");
    fflush(stdout);
    chain_us(values, 200'000);
    return 0;
  }

  // The second process is this program again. It prints a line once it is busy, and ends by itself.
  const std::string command = '"' + std::string(argv[0]) + "\" second";
  FILE* second = popen(command.c_str(), "r");  // <-- the trigger
  if (second == nullptr || fgetc(second) == EOF) return fputs("No second process\n", stderr), 125;
  const double slow = chain_us(values, 100'000);
  if (pclose(second) != 0) return fputs("The second process failed\n", stderr), 125;

  printf("Ten small kernels: %.0f us; beside a second process: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

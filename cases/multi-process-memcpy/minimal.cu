// A small host-to-device copy takes many times as long while a second process uses the GPU. On an
// H100, a copy above 64 KiB from pageable memory, or above 24 KiB from pinned, is spared.
// Expected: a small copy is no slower than a large one. Processes are documented to take turns on
// the compute engine, but we found no mention that a copy needs it.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 32 pageable copying
// Arguments: bytes; pageable or pinned; and whether the second process is copying or computing.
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

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int be_second_process(bool computing) {
  char *device, host[32] = {};
  CHECK(cudaMalloc(&device, sizeof host));
  const auto work = [&] {
    if (!computing) return cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
    spin<<<1, 1>>>(4'000'000);  // about 2 ms
    CHECK(cudaGetLastError());
    return cudaDeviceSynchronize();
  };
  CHECK(work());
  puts("busy");
  fflush(stdout);
  for (const double end = now_us() + 300'000; now_us() < end;) CHECK(work());
  return 0;
}

int main(int argc, char** argv) {
  const int bytes = argc > 1 ? atoi(argv[1]) : 32;
  const std::string memory = argc > 2 ? argv[2] : "pageable", load = argc > 3 ? argv[3] : "copying";
  if (bytes < 1 || (memory != "pageable" && memory != "pinned") ||
      (load != "copying" && load != "computing")) {
    return fputs("usage: minimal [BYTES [pageable | pinned [copying | computing]]]\n", stderr), 125;
  }
  if (argc > 4) return be_second_process(load == "computing");

  std::vector<char> pageable(bytes);
  char *device, *pinned;
  CHECK(cudaMalloc(&device, bytes));
  CHECK(cudaMallocHost(&pinned, bytes));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto median_us = [&] {
    std::vector<double> times;
    for (const double end = now_us() + 100'000; now_us() < end;) {
      const double start = now_us();
      if (memory == "pageable") {
        CHECK(cudaMemcpy(device, pageable.data(), bytes, cudaMemcpyHostToDevice));
      } else {
        CHECK(cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream));
        CHECK(cudaStreamSynchronize(stream));
      }
      times.push_back(now_us() - start);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };
  const double usual = median_us();

  // The second process is this program again. It prints a line once it is busy, and ends by itself.
  const std::string command = '"' + std::string(argv[0]) + "\" 32 pageable " + load + " second";
  FILE* second = popen(command.c_str(), "r");  // <-- the trigger
  if (second == nullptr || fgetc(second) == EOF) return fputs("No second process\n", stderr), 125;
  const double slow = median_us();
  if (pclose(second) != 0) return fputs("The second process failed\n", stderr), 125;

  printf("Copy of %d %s bytes: %.1f us; beside a %s process: %.1f us\n", bytes, memory.c_str(),
         usual, load.c_str(), slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// A kernel in a non-blocking stream reads old data, though it is launched after a pageable
// host-to-device cudaMemcpy, or a cudaMemset, has returned.
// Expected: a call without Async in its name has finished when it returns. CUDA documents, under
// "API synchronization behavior", that these two may not have.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal pageable-copy 1048576
// Arguments: pageable-copy, memset or queued-memset (behind a kernel); and the size in bytes.
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void spin(long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
}

// It reads 256 evenly spaced bytes at once, the last among them, so as not to trail the writer.
__global__ void find_old_data(const char* buffer, size_t bytes, char value, int* found) {
  if (buffer[(threadIdx.x + 1) * bytes / 256 - 1] != value) *found = 1;
}

int main(int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "pageable-copy";
  const int bytes = argc > 2 ? atoi(argv[2]) : 1 << 20;
  if (bytes < 256 || (mode != "pageable-copy" && mode != "memset" && mode != "queued-memset")) {
    return fputs("usage: minimal [pageable-copy | memset | queued-memset [BYTES]]\n", stderr), 125;
  }
  char* buffer;
  int *found, stale_rounds = 0;
  CHECK(cudaMalloc(&buffer, bytes));
  CHECK(cudaMallocHost(&found, sizeof(int)));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));  // <-- the trigger

  for (int round = 0; round < 200; ++round) {
    const char value = static_cast<char>(round % 100 + 1);
    *found = 0;
    const std::vector<char> pageable(mode == "pageable-copy" ? bytes : 0, value);
    if (mode == "queued-memset") spin<<<1, 1>>>(100'000);  // about 50 us
    CHECK(pageable.empty() ? cudaMemset(buffer, value, bytes)
                           : cudaMemcpy(buffer, pageable.data(), bytes, cudaMemcpyHostToDevice));
    find_old_data<<<1, 256, 0, stream>>>(buffer, bytes, value, found);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    stale_rounds += *found;
  }
  printf("After %s, the kernel read old data in %d of 200 rounds\n", mode.c_str(), stale_rounds);
  return stale_rounds > 0;
}

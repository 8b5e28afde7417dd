// CUPTI's tracing of concurrent kernels slows an empty kernel of 1,048,576 large blocks.
// Expected: a profiler reports the time that a kernel takes without it. CUPTI's documentation warns
// of this overhead for kernels with many short blocks.
//
//   nvcc -std=c++17 minimal.cu -arch=native -lcupti -o minimal && ./minimal 1024
// Argument: threads in a block. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>
#include <cupti.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s failed with status %d\n", #call, status), exit(125)

__global__ void empty() {}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

std::atomic<int> records{0};

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* bytes, size_t* max_records) {
  *bytes = 256 << 10;  // small, since CUPTI clears it on the launching thread
  *buffer = static_cast<uint8_t*>(malloc(*bytes));
  *max_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) ++records;
  free(buffer);
}

// The median time from the launch until the kernel has ended.
double kernel_us(int block_threads) {
  std::vector<double> times(21);
  for (double& us : times) {
    const double start = now_us();
    empty<<<1 << 20, block_threads>>>();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    us = now_us() - start;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const int threads = argc > 1 ? atoi(argv[1]) : 1024;
  if (threads < 1 || threads > 1024)
    return fputs("usage: minimal [THREADS, 1 to 1024]\n", stderr), 125;
  const double usual = kernel_us(threads);

  CHECK(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
  CHECK(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));  // <-- the trigger
  const double slow = kernel_us(threads);
  CHECK(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED));
  if (records == 0) return fputs("CUPTI traced nothing\n", stderr), 125;

  printf("Empty kernel, %d threads a block: %.0f us; traced: %.0f us\n", threads, usual, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

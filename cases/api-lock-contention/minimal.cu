// A kernel launch takes longer while other threads launch, though each has a stream of its own.
// Expected: about the same time, since the threads share only the context. We found no cost
// documented for launching from several threads.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal 4
// Argument: threads. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void empty() {}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

// The median time that a launch takes the calling thread.
double launch_us(int thread_count) {
  constexpr int launches = 200;  // too few to fill a launch queue
  std::vector<cudaStream_t> streams(thread_count);
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  std::vector<double> times(51 * thread_count);
  for (size_t first = 0; first < times.size(); first += thread_count) {
    std::atomic<int> ready{0};
    std::vector<std::thread> threads(thread_count);
    for (int t = 0; t < thread_count; ++t) {  // <-- the trigger: more than one thread
      threads[t] = std::thread([&, t] {
        empty<<<1, 1, 0, streams[t]>>>();  // a thread's first call also binds it to the context
        for (++ready; ready < thread_count;) continue;
        const double start = now_us();
        for (int i = 0; i < launches; ++i) empty<<<1, 1, 0, streams[t]>>>();
        times[first + t] = (now_us() - start) / launches;
        CHECK(cudaGetLastError());
      });
    }
    for (auto& thread : threads) thread.join();
    CHECK(cudaDeviceSynchronize());
  }
  for (auto stream : streams) CHECK(cudaStreamDestroy(stream));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const int count = argc > 1 ? atoi(argv[1]) : 4;
  if (count < 1 || count > 64) return fputs("usage: minimal [THREADS, 1 to 64]\n", stderr), 125;
  const double usual = launch_us(1), slow = launch_us(count);
  printf("Launch from 1 thread: %.2f us; from each of %d at once: %.2f us\n", usual, count, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

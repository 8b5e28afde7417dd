// Asking for the clock rate, or for all properties, takes far longer than for another attribute.
// Expected: about the same time, since the peak clock rate is as constant as the number of SMs. The
// Runtime API marks neither query as costly.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal clock-rate
// Argument: clock-rate or properties. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

template <class Query>
double median_us(Query query) {
  std::vector<double> times(11);
  for (double& us : times) {
    const double start = now_us();
    for (int i = 0; i < 20; ++i) CHECK(query());
    us = (now_us() - start) / 20;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const std::string query = argc > 1 ? argv[1] : "clock-rate";
  const bool all = query == "properties";
  if (!all && query != "clock-rate") {
    return fputs("usage: minimal [clock-rate | properties]\n", stderr), 125;
  }
  CHECK(cudaSetDevice(0));
  int value;
  cudaDeviceProp properties;

  const double usual =
      median_us([&] { return cudaDeviceGetAttribute(&value, cudaDevAttrMultiProcessorCount, 0); });
  const double slow = median_us([&] {  // <-- the trigger is either call
    if (all) return cudaGetDeviceProperties(&properties, 0);
    return cudaDeviceGetAttribute(&value, cudaDevAttrClockRate, 0);
  });
  printf("cudaDevAttrMultiProcessorCount: %.2f us; %s: %.2f us\n", usual,
         all ? "cudaGetDeviceProperties" : "cudaDevAttrClockRate", slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// cuModuleLoadData takes many times as long for PTX as for a cubin, unless the JIT cache has it.
// Expected: a longer load. The Programming Guide documents it under "Just-in-Time Compilation".
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s: status %d\n", #call, status), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

template <class Function>
Function* driver(const char* name) {  // so that the build needs no libcuda
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const int version = CUDART_VERSION / 1000 * 1000;  // The driver may be older than the toolkit.
  CHECK(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault));
#else
  CHECK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  CHECK(function == nullptr);
  return reinterpret_cast<Function*>(function);
}

double load_us(const void* image) {
  const auto load = driver<decltype(cuModuleLoadData)>("cuModuleLoadData");
  std::vector<double> times(11);
  for (double& us : times) {
    CUmodule module;
    const double start = now_us();
    CHECK(load(&module, image));
    us = now_us() - start;
    CHECK(driver<decltype(cuModuleUnload)>("cuModuleUnload")(module));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main() {
  static char no_cache[] = "CUDA_CACHE_DISABLE=1";
  putenv(no_cache);
  CHECK(cudaSetDevice(0));
  char ptx[] = ".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry empty() { ret; }";
  CUlinkState link;
  void* cubin;
  size_t bytes;
  CHECK(driver<decltype(cuLinkCreate)>("cuLinkCreate")(0, nullptr, nullptr, &link));
  const auto add = driver<decltype(cuLinkAddData)>("cuLinkAddData");
  CHECK(add(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "", 0, nullptr, nullptr));
  CHECK(driver<decltype(cuLinkComplete)>("cuLinkComplete")(link, &cubin, &bytes));

  const double usual = load_us(cubin), slow = load_us(ptx);  // <-- the trigger
  printf("cuModuleLoadData of a cubin: %.0f us; of its PTX: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// The slowest cudaMalloc and cudaFree take far longer while another thread polls the GPU by NVML.
// Expected: no wait, since it only reads. We found no mention that NVML holds up CUDA calls.
//
//   nvcc -std=c++17 minimal-nvml-polling.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <vector>

#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s: status %d\n", #call, status), exit(125)

#ifdef _WIN32  // NVML is loaded at run time, since not every toolkit has its header and library
extern "C" void* LoadLibraryA(const char*);
extern "C" void* GetProcAddress(void*, const char*);
void* find(const char* name) { return GetProcAddress(LoadLibraryA("nvml.dll"), name); }
#else
extern "C" void* dlopen(const char*, int);
extern "C" void* dlsym(void*, const char*);
void* find(const char* name) { return dlsym(dlopen("libnvidia-ml.so.1", /* lazy */ 1), name); }
#endif
template <class... Arguments>
int nvml(const char* name, Arguments... arguments) {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(find(name));
  return function != nullptr ? function(arguments...) : -1;
}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

double worst_us() {  // the slowest request of every 5 ms, and then the median of those
  std::vector<double> worst(21);
  for (double& us : worst) {
    for (const double end = now_us() + 5000; now_us() < end;) {
      const double start = now_us();
      void* buffer;
      CHECK(cudaMalloc(&buffer, 4 << 20));
      CHECK(cudaFree(buffer));
      us = std::max(us, now_us() - start);
    }
  }
  std::sort(worst.begin(), worst.end());
  return worst[worst.size() / 2];
}

int main() {
  char bus_id[32];
  void *gpu = nullptr, *no_list = nullptr;
  CHECK(cudaDeviceGetPCIBusId(bus_id, sizeof bus_id, 0));
  CHECK(nvml("nvmlInit_v2") || nvml("nvmlDeviceGetHandleByPciBusId_v2", bus_id, &gpu));
  const double usual = worst_us();
  std::future<double> victim = std::async(std::launch::async, worst_us);
  while (victim.wait_for(std::chrono::microseconds(100)) != std::future_status::ready) {
    unsigned value, graphics = 0, compute = 0;  // <-- the trigger is these queries
    nvml("nvmlDeviceGetTemperature", gpu, 0, &value);
    nvml("nvmlDeviceGetFanSpeed", gpu, &value);
    nvml("nvmlDeviceGetPowerUsage", gpu, &value);
    nvml("nvmlDeviceGetGraphicsRunningProcesses_v3", gpu, &graphics, no_list);
    nvml("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &compute, no_list);
  }
  const double slow = victim.get();
  printf("The slowest cudaMalloc and cudaFree: %.0f us; beside NVML: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// Checked calls, owning handles and a kernel of known length.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>

#define CHECK(call) ::quirk::check((call), #call, __LINE__, __FILE__)

namespace quirk {

// The message leaves out the file's folders, because results and bug reports quote it.
[[noreturn]] inline void fail_check(const char* call, int line, const std::string& file,
                                    const std::string& why) {
  cudaGetLastError();  // CUDA would otherwise report this failure again, for the next arm or cost.
  const std::string name = file.substr(file.find_last_of("/\\") + 1);
  throw std::runtime_error(std::string(call) + " failed at " +
                           (name.empty() ? "line " : name + ':') + std::to_string(line) + ": " +
                           why);
}

// Libraries' status codes: zero is success in cuBLAS, cuFFT and CUPTI alike.
template <class Status>
void check(Status status, const char* call, int line, const char* file = "") {
  if (status != Status{}) fail_check(call, line, file, "status " + std::to_string(status));
}

inline void check(cudaError_t status, const char* call, int line, const char* file = "") {
  if (status != cudaSuccess) fail_check(call, line, file, cudaGetErrorName(status));
}

// Owns a CUDA handle or pointer, and converts to it.
template <class T, class Argument = T*>
struct Owner {
  operator T*() const { return owned.get(); }
  std::unique_ptr<T, cudaError_t (*)(Argument)> owned{nullptr, nullptr};
};

struct Stream : Owner<CUstream_st> {
  explicit Stream(unsigned flags = cudaStreamNonBlocking, int priority = 0) {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithPriority(&stream, flags, priority));
    owned = {stream, cudaStreamDestroy};
  }
};

// Lower is more urgent, and CUDA clamps it to the range that the GPU has.
inline constexpr int highest_priority = -100;

struct Event : Owner<CUevent_st> {
  explicit Event(unsigned flags = cudaEventDisableTiming) {
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, flags));
    owned = {event, cudaEventDestroy};
  }
};

template <class T = char>
struct DeviceMemory : Owner<T, void*> {
  explicit DeviceMemory(size_t count) {
    T* memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    this->owned = {memory, cudaFree};
  }
  DeviceMemory(size_t count, char every_byte) : DeviceMemory(count) {
    CHECK(cudaMemset(*this, every_byte, count * sizeof(T)));
    CHECK(cudaDeviceSynchronize());
  }
};

// Kernels can use the same pointer.
template <class T = char>
struct PinnedMemory : Owner<T, void*> {
  explicit PinnedMemory(size_t count) {
    T* memory;
    CHECK(cudaMallocHost(&memory, count * sizeof(T)));
    this->owned = {memory, cudaFreeHost};
  }
};

inline int attribute(cudaDeviceAttr which) {
  int value;
  CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline bool is_busy(cudaStream_t stream) {
  const cudaError_t state = cudaStreamQuery(stream);
  if (state != cudaErrorNotReady) CHECK(state);
  return state == cudaErrorNotReady;
}

// WDDM holds work back in batches until something, such as a query, submits it.
inline void flush(cudaStream_t stream) { is_busy(stream); }

// Waits for the GPU, and reports any launch that failed.
inline void finish() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

// Nanoseconds. Some GPUs advance it only about once a microsecond.
__device__ inline unsigned long long gpu_time() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

// Runs for a given time, whatever the GPU's speed.
[[maybe_unused]] static __global__ void spin(int us) {
  for (const auto end = gpu_time() + us * 1000ULL; gpu_time() < end;) continue;
}

}  // namespace quirk

// Enough of CUDA to run a case that never uses the GPU. What is only declared is never called.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <utility>

#define __device__
// GCC would otherwise emit the unused kernels, and with them their PTX.
#define __global__ inline
#define CUQUIRKS_NO_PROBE  // which launches kernels

enum cudaError_t { cudaSuccess, cudaErrorNoDevice, cudaErrorNotReady };
enum cudaDeviceAttr : int;
enum { cudaStreamNonBlocking, cudaEventDisableTiming };
using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t*, unsigned, int);
cudaError_t cudaStreamDestroy(cudaStream_t);
cudaError_t cudaStreamQuery(cudaStream_t);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t*, unsigned);
cudaError_t cudaEventDestroy(cudaEvent_t);
cudaError_t cudaFree(void*);
cudaError_t cudaFreeHost(void*);
cudaError_t cudaDeviceGetAttribute(int*, cudaDeviceAttr, int);

inline const char* cudaGetErrorName(cudaError_t) { return "cudaErrorNoDevice"; }

// As in CUDA, a call's error stays until it is asked for.
inline cudaError_t fake_last_error = cudaSuccess;
inline cudaError_t fake_failing_call() { return fake_last_error = cudaErrorNoDevice; }
inline cudaError_t cudaGetLastError() { return std::exchange(fake_last_error, cudaSuccess); }

inline cudaError_t cudaDeviceSynchronize() {
  return std::getenv("FAKE_NO_DEVICE") != nullptr ? cudaErrorNoDevice : cudaSuccess;
}

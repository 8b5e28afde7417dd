// A driver of the version in FAKE_DRIVER, under a toolkit of version 13.2.
#pragma once

#include "cuda_runtime.h"

#define CUDART_VERSION 13020
enum { cudaEnableDefault };

// This is the driver's one function. It returns the version for which it was looked up.
int cuVersionAskedFor();

inline cudaError_t cudaDriverGetVersion(int* version) {
  *version = std::atoi(std::getenv("FAKE_DRIVER"));
  return cudaSuccess;
}

inline cudaError_t cudaGetDriverEntryPointByVersion(const char*, void** function, int version,
                                                    int) {
  static int asked_for;
  asked_for = version;
  *function = reinterpret_cast<void*>(+[] { return asked_for; });
  return version > std::atoi(std::getenv("FAKE_DRIVER")) ? fake_failing_call() : cudaSuccess;
}

// The statuses with which CUPTI says that it cannot trace on this machine. Needs no CUDA.
#pragma once

#include "../sample.h"

namespace quirk {

// The reason for a skip, or null if the status is no refusal. The numbers are CUptiResult's, of
// which older headers lack some.
inline const char* cupti_refusal(int status) {
  switch (status) {
    case 2:   // INVALID_DEVICE
    case 15:  // NOT_INITIALIZED
    case 27:  // NOT_SUPPORTED
      return "this CUPTI does not support the GPU or its driver: build with a CUDA toolkit that "
             "does";
    case 26:  // HARDWARE_BUSY
    case 39: return cupti_is_taken;
    case 33:  // VIRTUALIZED_DEVICE_NOT_SUPPORTED
    case 40:
      return "CUPTI may not trace this vGPU: ask the host's administrator to enable profiling";
    case 35: return "this user may not use CUPTI: ask the administrator to allow profiling";
    case 41: return "CUPTI cannot trace under confidential computing";
    case 42: return "CUPTI cannot trace a crypto mining processor";
    case 43: return "CUPTI cannot trace this MIG device: use a whole GPU";
    case 44: return "CUPTI cannot trace GPUs in SLI: turn SLI off";
    case 45: return "CUPTI cannot trace this GPU under WSL: update the driver, or run on Windows";
    default: return nullptr;
  }
}

}  // namespace quirk

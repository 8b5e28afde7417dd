// Opt-in: functions of the driver API, without linking libcuda, which a build machine may lack.
#pragma once

#include <cuda.h>

#include "gpu.h"
#include "sample.h"

// A pointer to that function: `const auto get_attribute = DRIVER(cuPointerGetAttribute);`
#define DRIVER(function) \
  reinterpret_cast<decltype(&(function))>(::quirk::driver_function(#function))

namespace quirk {

inline void* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  // The toolkit may be newer than the driver, which refuses to be asked for a version above its
  // own.
  static const int version = [] {
    int of_driver = 0;
    CHECK(cudaDriverGetVersion(&of_driver));
    return std::min(of_driver, CUDART_VERSION);
  }();
  CHECK(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableDefault));
#else
  CHECK(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault));
#endif
  skip_unless(function != nullptr, "this driver lacks the function");
  return function;
}

}  // namespace quirk

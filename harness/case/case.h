// The one header that a case includes. Built with plain nvcc, it also supplies main.
#pragma once

// NVTX includes windows.h, before or after this, and its macros min and max would break std::min.
#ifndef NOMINMAX
#define NOMINMAX
#endif
#undef min
#undef max

#include "experiment.h"
#include "gpu.h"

#ifndef CUQUIRKS_HARNESS
#include "detail/standalone.h"
#endif

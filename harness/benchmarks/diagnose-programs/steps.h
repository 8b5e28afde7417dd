// Times the steps of a scene, inside a range named "steps".
#pragma once

#include <nvtx3/nvToolsExt.h>

#include "../../case/gpu.h"
#include "../../case/sample.h"

template <class Step>
double timed_ms(int steps, Step step, int warm_up_steps = 3) {
  for (int i = 0; i < warm_up_steps; ++i) step();
  quirk::finish();
  nvtxRangePushA("steps");
  const quirk::Stopwatch watch;
  for (int i = 0; i < steps; ++i) step();
  quirk::finish();
  const double ms = watch.us() / 1000;
  nvtxRangePop();
  return ms;
}

// Times the host alone, with work that involves neither the GPU nor its driver.
#pragma once

#include <vector>

#include "results/result.h"

namespace cuquirks {

class HostProbe {
 public:
  // Adds one sample of each figure, which takes about 5 ms. The workers must be idle.
  void sample(HostSamples& into);

 private:
  std::vector<char> memory_;
};

}  // namespace cuquirks

// A CUDA graph is slower at its first launch, and when it is instantiated again, not updated.
// Expected: only the second, which the Programming Guide gives in "Updating Instantiated Graphs".
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal first-launch 100
// Arguments: the experiment, and its kernels. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void kernel(int) {}

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

cudaGraph_t capture(int kernels, int argument) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < kernels; ++i) kernel<<<1, 1, 0, cudaStreamPerThread>>>(argument);
  CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  return graph;
}

double request_us(int kernels, bool changes, bool is_new) {  // <-- the trigger is is_new
  const cudaGraph_t graph = capture(kernels, 0), changed = capture(kernels, 1);
  std::vector<double> times(41);
  for (double& us : times) {
    cudaGraphExec_t executable;
    cudaGraphExecUpdateResultInfo outcome;
    CHECK(cudaGraphInstantiate(&executable, graph));
    if (changes || !is_new) CHECK(cudaGraphLaunch(executable, cudaStreamPerThread));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    const double start = now_us();
    if (changes && is_new) CHECK(cudaGraphExecDestroy(executable));
    if (changes && is_new) CHECK(cudaGraphInstantiate(&executable, changed));
    if (changes && !is_new) CHECK(cudaGraphExecUpdate(executable, changed, &outcome));
    CHECK(cudaGraphLaunch(executable, cudaStreamPerThread));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    us = now_us() - start;
    CHECK(cudaGraphExecDestroy(executable));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "first-launch";
  const int kernels = argc > 2 ? atoi(argv[2]) : 100;
  const bool changes = name == "instantiate-again";
  if (kernels < 1 || (!changes && name != "first-launch")) {
    return fputs("usage: minimal [first-launch | instantiate-again [KERNELS]]\n", stderr), 125;
  }
  const double usual = request_us(kernels, changes, false);
  const double slow = request_us(kernels, changes, true);
  printf("%s: %.0f us with a used graph; %.0f us with a new one\n", name.c_str(), usual, slow);
  return slow > 1.1 * usual && slow > usual + 0.2;
}

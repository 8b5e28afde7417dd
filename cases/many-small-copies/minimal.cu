// Copying 4 MiB of pinned memory in small pieces takes many times as long as copying it at once.
// Expected: about the same time. CUDA's Best Practices Guide documents that each transfer has an
// overhead.
//
//   nvcc -std=c++17 minimal.cu -arch=native -o minimal && ./minimal uploads 16384
// Arguments: uploads (host to device) or downloads (device to host); and the bytes in a piece.
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main(int argc, char** argv) {
  constexpr int total = 4 << 20;
  const std::string mode = argc > 1 ? argv[1] : "uploads";
  const int piece = argc > 2 ? atoi(argv[2]) : 16384;
  if (piece < 1 || piece > total || (mode != "uploads" && mode != "downloads")) {
    return fputs("usage: minimal [uploads | downloads [BYTES]]\n", stderr), 125;
  }
  char *to, *from;
  CHECK(cudaMalloc(&to, total));
  CHECK(cudaMallocHost(&from, total));
  if (mode == "downloads") std::swap(to, from);
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto median_us = [&](int bytes) {
    std::vector<double> times(21);
    for (double& us : times) {
      const double start = now_us();
      for (int at = 0; at + bytes <= total; at += bytes) {
        CHECK(cudaMemcpyAsync(to + at, from + at, bytes, cudaMemcpyDefault, stream));
      }
      CHECK(cudaStreamSynchronize(stream));
      us = now_us() - start;
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };
  const double usual = median_us(total);
  const double slow = median_us(piece);  // <-- the trigger
  printf("4 MiB at once: %.0f us; as %s of %d bytes: %.0f us\n", usual, mode.c_str(), piece, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

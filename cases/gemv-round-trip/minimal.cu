// A loop of a 1 KiB upload, cublasSgemv and a 1 KiB download slows down many times over when a
// second process runs the same loop.
// Expected: at most twice the time, since either process leaves the GPU mostly idle. CUDA documents
// that processes take turns without MPS, but not what a turn costs.
//
//   nvcc -std=c++17 minimal.cu -arch=native -lcublas -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cublas_v2.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#ifdef _WIN32
#define popen _popen
#define pclose _pclose
#endif

#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s failed with status %d\n", #call, status), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

int main(int argc, char** argv) {
  constexpr int n = 256, bytes = n * sizeof(float);
  const float one = 1, zero = 0;
  float *matrix, *x, *y, *host;
  CHECK(cudaMalloc(&matrix, n * bytes));
  CHECK(cudaMalloc(&x, bytes));
  CHECK(cudaMalloc(&y, bytes));
  CHECK(cudaMallocHost(&host, 2 * bytes));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaMemsetAsync(matrix, 0, n * bytes, stream));
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  CHECK(cublasSetStream(blas, stream));

  // Makes round trips for that long, and returns the median time of one.
  const auto median_us = [&](double duration_us) {
    std::vector<double> times;
    for (const double end = now_us() + duration_us; times.empty() || now_us() < end;) {
      const double start = now_us();
      CHECK(cudaMemcpyAsync(x, host, bytes, cudaMemcpyHostToDevice, stream));
      CHECK(cublasSgemv(blas, CUBLAS_OP_N, n, n, &one, matrix, n, x, 1, &zero, y, 1));
      CHECK(cudaMemcpyAsync(host + n, y, bytes, cudaMemcpyDeviceToHost, stream));
      CHECK(cudaStreamSynchronize(stream));
      times.push_back(now_us() - start);
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
  };
  median_us(0);  // cuBLAS loads its kernel

  if (argc > 1) {
    if (std::string(argv[1]) != "second") return fputs("usage: minimal\n", stderr), 125;
    puts("busy");
    fflush(stdout);
    median_us(300'000);
    return 0;
  }
  const double usual = median_us(100'000);

  // The second process is this program again. It prints a line once it is busy, and ends by itself.
  const std::string command = '"' + std::string(argv[0]) + "\" second";
  FILE* second = popen(command.c_str(), "r");  // <-- the trigger
  if (second == nullptr || fgetc(second) == EOF) return fputs("No second process\n", stderr), 125;
  const double slow = median_us(100'000);
  if (pclose(second) != 0) return fputs("The second process failed\n", stderr), 125;

  printf("Upload, gemv and download: %.0f us; beside a second process: %.0f us\n", usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

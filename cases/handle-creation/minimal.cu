// A small cublasSgemm or FFT takes many times as long when it makes its own handle or plan.
// Expected: some cost. Both libraries document that these objects are meant to be made once.
//
//   nvcc -std=c++17 minimal.cu -arch=native -lcublas -lcufft -o minimal && ./minimal cublas 64
// Arguments: cublas ROWS, or cufft POINTS. Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cufft.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#define CHECK(call) \
  if (int status = (call)) fprintf(stderr, "%s: status %d\n", #call, status), exit(125)

double now_us() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1) / 1e3;
}

double call_us(bool fft, int n, bool create_each_time) {
  const size_t bytes = sizeof(float) * n * (fft ? 2 : n);
  float *in, *out, one = 1, zero = 0;
  CHECK(cudaMalloc(&in, bytes));
  CHECK(cudaMalloc(&out, bytes));
  CHECK(cudaMemset(in, 0, bytes));
  auto* signal = reinterpret_cast<cufftComplex*>(in);
  cublasHandle_t blas = nullptr;
  cufftHandle plan = 0;

  std::vector<double> times(21);
  for (size_t i = 0; i < times.size(); ++i) {
    const double start = now_us();
    if (create_each_time || i == 0) {  // <-- the trigger
      if (fft) CHECK(cufftPlan1d(&plan, n, CUFFT_C2C, 1));
      if (!fft) CHECK(cublasCreate(&blas));
    }
    if (fft) {
      CHECK(cufftExecC2C(plan, signal, signal, CUFFT_FORWARD));
    } else {
      CHECK(
          cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, in, n, in, n, &zero, out, n));
    }
    CHECK(cudaDeviceSynchronize());
    if (create_each_time && fft) CHECK(cufftDestroy(plan));
    if (create_each_time && !fft) CHECK(cublasDestroy(blas));
    times[i] = now_us() - start;
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

int main(int argc, char** argv) {
  const std::string library = argc > 1 ? argv[1] : "cublas";
  const int n = argc > 2 ? atoi(argv[2]) : 64;
  const bool fft = library == "cufft";
  if (n < 1 || (!fft && library != "cublas")) {
    return fputs("usage: minimal [cublas ROWS | cufft POINTS]\n", stderr), 125;
  }
  const double usual = call_us(fft, n, false), slow = call_us(fft, n, true);
  printf("A %s call: %.0f us; with a handle of its own: %.0f us\n", library.c_str(), usual, slow);
  return slow > 1.5 * usual && slow > usual + 2;
}

// Programs that keep a GPU busy with well-sized kernels: `diagnose_busy_scenes SCENE`. Each has
// something that could be mistaken for a fault, and should get no advice.
#include <cublas_v2.h>

#include <array>
#include <cstdio>
#include <map>

#include "steps.h"
using namespace quirk;

constexpr size_t kValues = 64 * MiB;

__global__ void update(float* values, size_t count, int rounds) {
  const size_t threads = size_t{gridDim.x} * blockDim.x;
  for (size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x; i < count; i += threads) {
    float x = values[i];
    for (int round = 0; round < rounds; ++round) x = x * x + 0.1f;
    values[i] = x;
  }
}

// One block for each multiprocessor, which loops over the data.
double persistent() {
  const DeviceMemory<float> values(kValues, 0);
  const int blocks = attribute(cudaDevAttrMultiProcessorCount);
  return timed_ms(40, [&] { update<<<blocks, 1024>>>(values, kValues, 200); });
}

// Each stream's kernels fill the GPU, so they wait for room and nothing is lost.
double full_streams() {
  const DeviceMemory<float> values(2 * kValues, 0);
  const std::array<Stream, 2> streams;
  return timed_ms(30, [&] {
    update<<<kValues / 256, 256, 0, streams[0]>>>(values, kValues, 400);
    update<<<kValues / 256, 256, 0, streams[1]>>>(values + kValues, kValues, 400);
  });
}

// Small grids that fill the GPU together.
double shared_grids() {
  const DeviceMemory<float> values(8 * MiB, 0);
  const std::array<Stream, 8> streams;
  const int blocks = attribute(cudaDevAttrMultiProcessorCount) / 8;
  return timed_ms(20, [&] {
    for (size_t i = 0; i < streams.size(); ++i) {
      update<<<blocks, 1024, 0, streams[i]>>>(values + i * MiB, MiB, 4000);
    }
  });
}

// Chunks go up and come back while another chunk is computed.
double pipeline() {
  constexpr size_t kChunk = 2 * MiB, kBytes = kChunk * sizeof(float);
  const DeviceMemory<float> device(3 * kChunk, 0);
  const PinnedMemory<float> host(3 * kChunk);
  const std::array<Stream, 3> streams;
  return timed_ms(15, [&] {
    for (size_t i = 0; i < streams.size(); ++i) {
      float *there = device + i * kChunk, *here = host + i * kChunk;
      CHECK(cudaMemcpyAsync(there, here, kBytes, cudaMemcpyHostToDevice, streams[i]));
      update<<<kChunk / 256, 256, 0, streams[i]>>>(there, kChunk, 20'000);
      CHECK(cudaMemcpyAsync(here, there, kBytes, cudaMemcpyDeviceToHost, streams[i]));
    }
  });
}

// A graph of large kernels, each followed by a tiny one.
double graph() {
  const DeviceMemory<float> values(kValues, 0);
  const Stream stream;
  cudaGraph_t captured;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < 5; ++i) {
    update<<<kValues / 256, 256, 0, stream>>>(values, kValues, 100);
    update<<<1, 1, 0, stream>>>(values, 1, 1);
  }
  CHECK(cudaStreamEndCapture(stream, &captured));
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, captured));
  return timed_ms(20, [&] { CHECK(cudaGraphLaunch(executable, stream)); });
}

// Float32 matrix products, which use tensor cores in TF32 only if that is allowed.
double products(cublasMath_t math) {
  constexpr int kSize = 4096;
  const DeviceMemory<float> in(kSize * kSize, 0), out(kSize * kSize, 0);
  cublasHandle_t blas;
  CHECK(cublasCreate(&blas));
  CHECK(cublasSetMathMode(blas, math));
  const float one = 1, zero = 0;
  return timed_ms(40, [&] {
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSize, kSize, kSize, &one, in, kSize, in,
                      kSize, &zero, out, kSize));
  });
}

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: diagnose_busy_scenes SCENE");
  const std::map<std::string, double (*)()> scenes{
      {"persistent", persistent},
      {"full-streams", full_streams},
      {"shared-grids", shared_grids},
      {"pipeline", pipeline},
      {"graph", graph},
      {"tf32-products", [] { return products(CUBLAS_TF32_TENSOR_OP_MATH); }},
      // This one is the exception: it should be told of the tensor cores that it leaves unused.
      {"float32-products", [] { return products(CUBLAS_DEFAULT_MATH); }}};
  std::printf("{\"wall_ms\": %f}\n", scenes.at(argv[1])());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

// cudaMemsetAsync takes effect before the kernel that is ahead of it in the same stream.
// Expected: the memset comes second, since a stream's work is documented to run in order.
//
//   nvcc -std=c++17 minimal-order.cu -arch=native -o minimal && ./minimal
// Exit code: 1 reproduced, 0 not, 125 could not run.
#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

#define CHECK(call) \
  if (cudaError_t e = (call)) fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(e)), exit(125)

__global__ void write_late(char* first, char* last) {
  for (const long long start = clock64(); clock64() - start < 400'000;) continue;  // about 0.2 ms
  *first = *last = 'k';
}

int main() {
  char* memory;
  CHECK(cudaMalloc(&memory, 64 << 20));
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  int rounds = 0, misordered = 0;
  for (const int bytes : {1, 4, 4 << 10, 1 << 20, 64 << 20}) {
    for (int i = 0; i < 40; ++i, ++rounds) {
      write_late<<<1, 1, 0, stream>>>(memory, memory + bytes - 1);
      CHECK(cudaGetLastError());
      CHECK(cudaMemsetAsync(memory, 'm', bytes, stream));  // <-- the trigger
      CHECK(cudaStreamSynchronize(stream));
      char first, last;
      CHECK(cudaMemcpy(&first, memory, 1, cudaMemcpyDeviceToHost));
      CHECK(cudaMemcpy(&last, memory + bytes - 1, 1, cudaMemcpyDeviceToHost));
      misordered += first != 'm' || last != 'm';
    }
  }
  printf("The kernel overwrote the later memset in %d of %d rounds\n", misordered, rounds);
  return misordered > 0;
}

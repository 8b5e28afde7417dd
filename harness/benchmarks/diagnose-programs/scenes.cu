// Small programs for the faults that frameworks do not let one make: `diagnose_scenes SCENE FORM`.
// Each reports as programs/timing.py does.
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <future>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "steps.h"
using namespace quirk;

// Two independent pipelines, one of which uses the default stream.
double legacy_stream_sync(bool mended) {
  const Stream own(mended ? cudaStreamNonBlocking : cudaStreamDefault);
  const DeviceMemory<> device(MiB);
  const PinnedMemory<> host(MiB);
  return timed_ms(40, [&] {
    spin<<<8, 256, 0, own>>>(1000);
    CHECK(cudaMemcpyAsync(device, host, MiB, cudaMemcpyHostToDevice));
    spin<<<8, 256>>>(1000);
  });
}

// A chain of urgent kernels beside a background kernel that fills every multiprocessor.
double priority_no_preemption(bool mended) {
  constexpr int kThreads = 512;
  const Stream background, urgent(cudaStreamNonBlocking, highest_priority);
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount) - (mended ? 8 : 0);
  const int blocks = multiprocessors * attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / kThreads;
  return timed_ms(20, [&] {
    spin<<<blocks, kThreads, 0, background>>>(3000);
    flush(background);
    for (int i = 0; i < 10; ++i) spin<<<4, kThreads, 0, urgent>>>(200);
    finish();
  });
}

// A graph that is captured for each step, and instantiated again in place of being updated.
double graph_overheads(bool mended) {
  const Stream stream;
  cudaGraphExec_t executable = nullptr;
  return timed_ms(40, [&] {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100; ++i) spin<<<1, 32, 0, stream>>>(1);
    CHECK(cudaStreamEndCapture(stream, &graph));
    if (mended && executable != nullptr) {
      cudaGraphExecUpdateResultInfo result;
      CHECK(cudaGraphExecUpdate(executable, graph, &result));
    } else {
      if (executable != nullptr) CHECK(cudaGraphExecDestroy(executable));
      CHECK(cudaGraphInstantiate(&executable, graph));
    }
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphDestroy(graph));
  });
}

__global__ void iterate(float* value, int rounds) {
  float x = *value;
  for (int i = 0; i < rounds; ++i) x = x * x + 0.1f;
  if (x < 0) *value = x;
}

// A small model. Its kernels do a fixed amount of work, since `spin` would count another process's
// time slice as its own progress.
void infer(cudaStream_t stream, float* value) {
  for (int layer = 0; layer < 20; ++layer) iterate<<<8, 256, 0, stream>>>(value, 40'000);
}

// Two processes begin together at a time that they agree on, in seconds since 1970.
double infer_from(long long start) {
  const Stream stream;
  const DeviceMemory<float> value(1, 0);
  std::this_thread::sleep_until(std::chrono::system_clock::from_time_t(start));
  return timed_ms(40, [&] { infer(stream, value); });
}

// Two small models, in two processes or in two streams of one.
double time_slicing(bool mended, const std::string& program) {
  if (mended) {
    const Stream first, second;
    const DeviceMemory<float> value(1, 0);
    return timed_ms(40, [&] {
      infer(first, value);
      infer(second, value);
    });
  }
  const long long start = std::time(nullptr) + 3;
  const std::string command = '"' + program + "\" neighbour " + std::to_string(start);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is this program itself
  auto neighbour = std::async(std::launch::async, [&] { return std::system(command.c_str()); });
  const double ms = infer_from(start);
  if (neighbour.get() != 0) throw std::runtime_error("the second process failed");
  return ms;
}

__global__ void scale(float* values, size_t count) {
  const size_t i = blockIdx.x * size_t{blockDim.x} + threadIdx.x;
  if (i < count) values[i] = values[i] * 0.5f + 1;
}

void launch_scale(float* values, size_t count, cudaStream_t stream = nullptr) {
  scale<<<(count + 255) / 256, 256, 0, stream>>>(values, count);
}

__global__ void gather_pairs(float* to, const float* from, int pairs) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 2 * pairs) to[i] = from[i / 2 * 64 + i % 2];
}

// Scattered pairs of values are gathered with a copy each.
double tiny_device_copies(bool mended) {
  constexpr int kPairs = 250;
  const DeviceMemory<float> from(MiB, 0), to(MiB, 0);
  const auto step = [&] {
    if (mended) gather_pairs<<<2, 256>>>(to, from, kPairs);
    for (int i = 0; i < (mended ? 0 : kPairs); ++i) {
      CHECK(cudaMemcpyAsync(to + 2 * i, from + 64 * i, 8, cudaMemcpyDeviceToDevice));
    }
    launch_scale(to, MiB);
  };
  return timed_ms(15, step, 1);
}

// The host needs a short kernel's result, while another stream's kernel fills every multiprocessor.
double no_room(bool mended) {
  constexpr int kThreads = 512;
  const Stream background, foreground;
  const int multiprocessors = attribute(cudaDevAttrMultiProcessorCount) - (mended ? 8 : 0);
  const int blocks = multiprocessors * attribute(cudaDevAttrMaxThreadsPerMultiProcessor) / kThreads;
  const DeviceMemory<float> values(1024, 0);
  return timed_ms(10, [&] {
    spin<<<blocks, kThreads, 0, background>>>(3000);
    flush(background);
    launch_scale(values, 1024, foreground);
    CHECK(cudaStreamSynchronize(foreground));
    finish();
  });
}

// A cooperative grid needs all its blocks to fit at once, so a few blocks of another stream's
// kernel keep it waiting.
double cooperative_wait(bool mended) {
  constexpr int kThreads = 512;
  const Stream background, foreground;
  int each = 0, us = 100;
  CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, spin, kThreads, 0));
  const int blocks = each * attribute(cudaDevAttrMultiProcessorCount);
  void* arguments[] = {&us};
  return timed_ms(10, [&] {
    spin<<<8, kThreads, 0, background>>>(3000);
    flush(background);
    CHECK(mended ? cudaLaunchKernel(spin, blocks, kThreads, arguments, 0, foreground)
                 : cudaLaunchCooperativeKernel(spin, blocks, kThreads, arguments, 0, foreground));
    finish();
  });
}

struct Wakeup {
  std::mutex mutex;
  std::condition_variable changed;
  bool done = false;
};

// The host sleeps until a host function says that the step has ended.
double callback_wakeup(bool mended) {
  const Stream stream;
  const DeviceMemory<float> values(4 * MiB, 0);
  Wakeup wakeup;
  const auto wake = [](void* data) {
    Wakeup& sleeper = *static_cast<Wakeup*>(data);
    const std::lock_guard<std::mutex> lock(sleeper.mutex);
    sleeper.done = true;
    sleeper.changed.notify_one();
  };
  return timed_ms(200, [&] {
    launch_scale(values, 4 * MiB, stream);
    if (mended) return CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaLaunchHostFunc(stream, wake, &wakeup));
    std::unique_lock<std::mutex> lock(wakeup.mutex);
    if (!wakeup.changed.wait_for(lock, std::chrono::seconds(5), [&] { return wakeup.done; })) {
      throw std::runtime_error("the host function did not run");
    }
    wakeup.done = false;
  });
}

// Two arrays go to the device and come back around each launch.
double round_trips(bool mended) {
  const DeviceMemory<float> first(MiB, 0), second(MiB, 0);
  std::vector<float> on_host(2 * MiB);
  return timed_ms(20, [&] {
    if (!mended) CHECK(cudaMemcpy(first, &on_host[0], 4 * MiB, cudaMemcpyHostToDevice));
    if (!mended) CHECK(cudaMemcpy(second, &on_host[MiB], 4 * MiB, cudaMemcpyHostToDevice));
    launch_scale(first, MiB);
    if (!mended) CHECK(cudaMemcpy(&on_host[0], first, 4 * MiB, cudaMemcpyDeviceToHost));
    if (!mended) CHECK(cudaMemcpy(&on_host[MiB], second, 4 * MiB, cudaMemcpyDeviceToHost));
  });
}

// A few columns of a pinned table are uploaded, in rows of 8 bytes.
double narrow_rows(bool mended) {
  constexpr size_t kWidth = 8, kPitch = 64, kRows = 2 * MiB / kWidth;
  const Stream stream;
  const PinnedMemory<> table(kRows * kPitch);
  const DeviceMemory<float> columns(kRows * kWidth / sizeof(float), 0);
  const auto upload = cudaMemcpyHostToDevice;
  return timed_ms(20, [&] {
    CHECK(mended
              ? cudaMemcpyAsync(columns, table, kRows * kWidth, upload, stream)
              : cudaMemcpy2DAsync(columns, kWidth, table, kPitch, kWidth, kRows, upload, stream));
    launch_scale(columns, kRows * kWidth / sizeof(float), stream);
  });
}

// One memset and one kernel, which are too little to judge.
double little_work(bool) {
  const DeviceMemory<float> values(1024);
  const auto step = [&] {
    CHECK(cudaMemsetAsync(values, 0, 1024 * sizeof(float)));
    launch_scale(values, 1024);
  };
  return timed_ms(1, step, 0);
}

__global__ void scale_serially(float* values, size_t count) {
  for (size_t i = 0; i < count; ++i) values[i] = values[i] * 0.5f + 1;
}

// One thread does the work of a grid.
double one_thread(bool mended) {
  constexpr size_t kCount = 100'000;
  const DeviceMemory<float> values(kCount, 0);
  return timed_ms(10, [&] {
    if (mended) return launch_scale(values, kCount);
    scale_serially<<<1, 1>>>(values, kCount);
  });
}

struct Scene {
  double (*run)(bool mended);
  const char* expected;  // the members of a JSON object, as check.py takes them
};

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: diagnose_scenes SCENE slow|mended");
  const std::string name = argv[1];
  const bool mended = argv[2] == std::string("mended");
  if (name == "neighbour") return infer_from(std::stoll(argv[2])) > 0 ? 0 : 1;
  static const std::string program = argv[0];
  const std::map<std::string, Scene> scenes{
      {"legacy-stream-sync", {legacy_stream_sync, R"("case": "legacy-stream-sync")"}},
      {"priority-no-preemption", {priority_no_preemption, R"("case": "priority-no-preemption")"}},
      // Instantiating idles the GPU, so it may also be named as a cause of idle time.
      {"graph-overheads", {graph_overheads, R"("case": "graph-overheads", "cause": "api-call")"}},
      {"time-slicing",
       {[](bool form) { return time_slicing(form, program); }, R"("case": "time-slicing")"}},
      {"tiny-device-copies", {tiny_device_copies, R"("cause": "copy")"}},
      {"no-room", {no_room, R"("note": "waited-for-room")"}},
      {"cooperative-wait", {cooperative_wait, R"("note": "waited-for-room")"}},
      {"callback-wakeup", {callback_wakeup, R"("cause": "blocking-sync")"}},
      {"round-trips", {round_trips, R"("cause": "copy")"}},
      {"narrow-rows", {narrow_rows, R"("cause": "copy")"}},
      {"little-work", {little_work, R"("verdict": "too-little-work")"}},
      {"one-thread", {one_thread, R"("note": "small-grid")"}}};
  const Scene& scene = scenes.at(name);
  std::printf("{\"wall_ms\": %f, \"expected\": {%s}}\n", scene.run(mended), scene.expected);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

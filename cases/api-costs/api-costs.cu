// What everyday CUDA calls cost, as plain times. Driver regressions usually show here first.
//
//   nvcc -std=c++17 api-costs.cu -arch=native && ./a.out
//   Windows: nvcc -std=c++17 api-costs.cu -arch=native && a.exe
#include <cstdlib>
#include <cstring>

#include "../../harness/case/case.h"
#include "../../harness/case/driver_api.h"
using namespace quirk;

// The formatter cannot lay out statements inside the arguments of a macro.
// clang-format off

QUOTED(empty_kernel, __global__ void empty() {});

QUOTED(wide_kernel,
  struct Arguments { char bytes[2048]; };
  __global__ void wide(Arguments) {});

QUOTED(graph_of_kernels,
  cudaGraph_t capture_kernels(int count) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeThreadLocal));
    for (int i = 0; i < count; ++i) empty<<<1, 1, 0, cudaStreamPerThread>>>();
    CHECK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    return graph;
  });

// The kinds of memory. The host touches its own kinds, so that their pages exist.
QUOTED(pageable_memory,
  void* allocate_pageable(size_t bytes) { return std::memset(new char[bytes], 1, bytes); }
  void free_pageable(void* memory) { delete[] static_cast<char*>(memory); });

QUOTED(pinned_memory,
  void* allocate_pinned(size_t bytes) {
    void* memory;
    CHECK(cudaMallocHost(&memory, bytes));
    return std::memset(memory, 1, bytes);
  }
  void free_pinned(void* memory) { CHECK(cudaFreeHost(memory)); });

QUOTED(registered_memory,
  void* allocate_registered(size_t bytes) {
    void* memory = std::memset(new char[bytes], 1, bytes);
    CHECK(cudaHostRegister(memory, bytes, cudaHostRegisterDefault));
    return memory;
  }
  void free_registered(void* memory) {
    CHECK(cudaHostUnregister(memory));
    delete[] static_cast<char*>(memory);
  });

QUOTED(managed_memory,
  void* allocate_managed(size_t bytes) {
    void* memory;
    CHECK(cudaMallocManaged(&memory, bytes));
    return std::memset(memory, 1, bytes);
  }
  void free_managed(void* memory) { CHECK(cudaFree(memory)); });

QUOTED(device_memory,
  void* allocate_device(size_t bytes) {
    void* memory;
    CHECK(cudaMalloc(&memory, bytes));
    return memory;
  }
  void free_device(void* memory) { CHECK(cudaFree(memory)); });

const std::string pageable_in_words = "pageable host memory", pinned_in_words = "pinned host memory",
                  registered_in_words = "registered host memory", managed_in_words = "managed memory",
                  device_in_words = "device memory";

constexpr auto has_pageable = nullptr, has_pinned = nullptr, has_device = nullptr;
void has_registered() { skip_unless(attribute(cudaDevAttrHostRegisterSupported), "needs cudaHostRegister"); }
void has_managed() { skip_unless(attribute(cudaDevAttrManagedMemory), "needs managed memory"); }
void has_pools() { skip_unless(attribute(cudaDevAttrMemoryPoolsSupported), "needs memory pools"); }

void has_virtual_memory() {
  int supported = 0;
  CHECK(DRIVER(cuDeviceGetAttribute)(&supported, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0));
  skip_unless(supported, "needs virtual memory management");
}

void has_ptx_compiler() {
  CUlinkState link;
  CUresult status = DRIVER(cuLinkCreate)(0, nullptr, nullptr, &link);
  if (status == CUDA_SUCCESS) {
    char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n";
    status = DRIVER(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "", 0, nullptr, nullptr);
    CHECK(DRIVER(cuLinkDestroy)(link));
  }
  skip_unless(status != CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
              "needs the driver's PTX compiler, libnvidia-ptxjitcompiler, beside libcuda");
}

void declare_start(Case& anomaly) {
  COST(anomaly, "driver-start", "cudaGetDeviceCount", {
    int count;
    TIMED(CHECK(cudaGetDeviceCount(&count)));
  }).at_start();
  COST(anomaly, "context-create", "cudaSetDevice", {
    int count;
    CHECK(cudaGetDeviceCount(&count));
    TIMED(CHECK(cudaSetDevice(0)));
  }).at_start();
}

void declare_launches(Case& anomaly) {
  COST(anomaly, "launch", "cudaLaunchKernel", {
    while (keep_timing()) TIMED(empty<<<1, 1>>>());
  }).uses(empty_kernel).in_detail("in the default stream");
  COST(anomaly, "launch-in-stream", "cudaLaunchKernel", {
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    while (keep_timing()) TIMED(empty<<<1, 1, 0, stream>>>());
    CHECK(cudaStreamDestroy(stream));
  }).uses(empty_kernel).in_detail("in a non-blocking stream");
  COST(anomaly, "launch-2k-arguments", "cudaLaunchKernel", {
    while (keep_timing()) TIMED(wide<<<1, 1>>>(Arguments{}));
  }).uses(wide_kernel).in_detail("with 2 KiB of arguments");
  COST(anomaly, "launch-driver-api", "cuLaunchKernel", {
    const auto launch = DRIVER(cuLaunchKernel);
    cudaFunction_t kernel;
    CHECK(cudaGetFuncBySymbol(&kernel, reinterpret_cast<const void*>(empty)));
    while (keep_timing()) TIMED(CHECK(launch(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr)));
  }).uses(empty_kernel);
  COST(anomaly, "launch-and-wait", "cudaLaunchKernel, cudaStreamSynchronize", {
    while (keep_timing()) TIMED(empty<<<1, 1>>>(); CHECK(cudaStreamSynchronize(nullptr)));
  }).uses(empty_kernel);
}

// These wait for a GPU that is idle, so the time is the call's own.
void declare_waits(Case& anomaly) {
  COST(anomaly, "device-synchronize", "cudaDeviceSynchronize", {
    while (keep_timing()) TIMED(CHECK(cudaDeviceSynchronize()));
  });
  COST(anomaly, "stream-synchronize", "cudaStreamSynchronize", {
    while (keep_timing()) TIMED(CHECK(cudaStreamSynchronize(nullptr)));
  });
  COST(anomaly, "stream-query", "cudaStreamQuery", {
    while (keep_timing()) TIMED(CHECK(cudaStreamQuery(nullptr)));
  });
}

// `statement` finds two events, `start` and `stop`, that have been recorded and have happened.
#define EVENT_COST(name, call, statement)                \
  COST(anomaly, name, call, {                            \
    cudaEvent_t start, stop;                             \
    CHECK(cudaEventCreate(&start));                      \
    CHECK(cudaEventCreate(&stop));                       \
    CHECK(cudaEventRecord(start));                       \
    CHECK(cudaEventRecord(stop));                        \
    CHECK(cudaDeviceSynchronize());                      \
    [[maybe_unused]] float ms;                           \
    while (keep_timing()) TIMED(CHECK(statement));       \
    CHECK(cudaEventDestroy(start));                      \
    CHECK(cudaEventDestroy(stop));                       \
  })

void declare_events_and_streams(Case& anomaly) {
  COST(anomaly, "event-create", "cudaEventCreate", {
    while (keep_timing()) {
      cudaEvent_t event;
      TIMED(CHECK(cudaEventCreate(&event)));
      CHECK(cudaEventDestroy(event));
    }
  });
  EVENT_COST("event-record", "cudaEventRecord", cudaEventRecord(stop));
  EVENT_COST("event-query", "cudaEventQuery", cudaEventQuery(stop));
  EVENT_COST("event-synchronize", "cudaEventSynchronize", cudaEventSynchronize(stop));
  EVENT_COST("event-elapsed-time", "cudaEventElapsedTime", cudaEventElapsedTime(&ms, start, stop));
  COST(anomaly, "stream-wait-event", "cudaStreamWaitEvent", {
    cudaStream_t stream;
    cudaEvent_t event;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    while (keep_timing()) {
      empty<<<1, 1>>>();
      CHECK(cudaEventRecord(event));
      TIMED(CHECK(cudaStreamWaitEvent(stream, event)));
    }
    CHECK(cudaEventDestroy(event));
    CHECK(cudaStreamDestroy(stream));
  }).uses(empty_kernel);
  COST(anomaly, "stream-create", "cudaStreamCreate", {
    while (keep_timing()) {
      cudaStream_t stream;
      TIMED(CHECK(cudaStreamCreate(&stream)));
      CHECK(cudaStreamDestroy(stream));
    }
  });
  COST(anomaly, "stream-destroy", "cudaStreamDestroy", {
    while (keep_timing()) {
      cudaStream_t stream;
      CHECK(cudaStreamCreate(&stream));
      TIMED(CHECK(cudaStreamDestroy(stream)));
    }
  });
}

// `statement` finds `bytes` of memory on the `gpu`, and as much `other` memory of that kind.
#define TRANSFER_COST(name, call, kind, size, statement) \
  COST(anomaly, name, call, {                            \
    const size_t bytes = size;                           \
    void* other = allocate_##kind(bytes);                \
    void* gpu;                                           \
    CHECK(cudaMalloc(&gpu, bytes));                      \
    while (keep_timing()) {                              \
      TIMED(CHECK(statement));                           \
      CHECK(cudaStreamSynchronize(nullptr));             \
    }                                                    \
    CHECK(cudaFree(gpu));                                \
    free_##kind(other);                                  \
  }).uses(kind##_memory).needs(has_##kind)

std::string size_in_words(int bytes) {
  return bytes < MiB ? std::to_string(bytes) + " bytes" : std::to_string(bytes / MiB) + " MiB";
}

// CUDA copies memory that is not pinned through a buffer of its own, with the CPU.
#define COPY_COSTS(kind, size_name, size, mostly_cpu)                                             \
  TRANSFER_COST("h2d-" size_name "-" #kind, "cudaMemcpy", kind, size,                             \
                cudaMemcpy(gpu, other, bytes, cudaMemcpyHostToDevice))                            \
      .bound_by_host_memory(mostly_cpu)                                                           \
      .in_detail("of " + size_in_words(size) + " from " + kind##_in_words + " to the device");     \
  TRANSFER_COST("d2h-" size_name "-" #kind, "cudaMemcpy", kind, size,                             \
                cudaMemcpy(other, gpu, bytes, cudaMemcpyDeviceToHost))                            \
      .bound_by_host_memory(mostly_cpu)                                                           \
      .in_detail("of " + size_in_words(size) + " from the device to " + kind##_in_words)

#define MEMSET_COST(name, size)                          \
  COST(anomaly, name, "cudaMemsetAsync, cudaStreamSynchronize", { \
    const size_t bytes = size;                           \
    void* gpu;                                           \
    CHECK(cudaMalloc(&gpu, bytes));                      \
    while (keep_timing()) TIMED(CHECK(cudaMemsetAsync(gpu, 1, bytes)); CHECK(cudaStreamSynchronize(nullptr))); \
    CHECK(cudaFree(gpu));                                \
  }).in_detail("for " + size_in_words(size))

void declare_copies(Case& anomaly) {
  COPY_COSTS(pageable, "small", 256, false);
  COPY_COSTS(pinned, "small", 256, false);
  COPY_COSTS(registered, "small", 256, false);
  COPY_COSTS(managed, "small", 256, false);
  COPY_COSTS(pageable, "large", 4 << 20, true);
  COPY_COSTS(pinned, "large", 4 << 20, false);
  COPY_COSTS(registered, "large", 4 << 20, false);
  COPY_COSTS(managed, "large", 4 << 20, true);
  TRANSFER_COST("h2d-async", "cudaMemcpyAsync", pinned, 256,
                cudaMemcpyAsync(gpu, other, bytes, cudaMemcpyHostToDevice))
      .in_detail("from pinned host memory to the device");
  TRANSFER_COST("d2h-async", "cudaMemcpyAsync", pinned, 256,
                cudaMemcpyAsync(other, gpu, bytes, cudaMemcpyDeviceToHost))
      .in_detail("from the device to pinned host memory");
  TRANSFER_COST("d2d-async", "cudaMemcpyAsync", device, 256,
                cudaMemcpyAsync(gpu, other, bytes, cudaMemcpyDeviceToDevice))
      .in_detail("within the device");
  TRANSFER_COST("memset-async", "cudaMemsetAsync", device, 256, cudaMemsetAsync(other, 1, bytes));
  MEMSET_COST("memset-small", 256);
  MEMSET_COST("memset-large", 16 << 20);
}

// One cost for getting `memory`, and one for giving it back.
#define ALLOCATION_COSTS(get_name, get_call, get, release_name, release_call, release, condition) \
  COST(anomaly, get_name, get_call, {                    \
    while (keep_timing()) {                              \
      void* memory;                                      \
      TIMED(CHECK(get));                                 \
      CHECK(release);                                    \
    }                                                    \
  }).needs(condition);                                   \
  COST(anomaly, release_name, release_call, {            \
    while (keep_timing()) {                              \
      void* memory;                                      \
      CHECK(get);                                        \
      TIMED(CHECK(release));                             \
    }                                                    \
  }).needs(condition)

void declare_allocations(Case& anomaly) {
  // While `kept` lives, the driver has a block with room to spare.
  COST(anomaly, "malloc-small", "cudaMalloc", {
    void *kept, *memory;
    CHECK(cudaMalloc(&kept, 256));
    while (keep_timing()) {
      TIMED(CHECK(cudaMalloc(&memory, 256)));
      CHECK(cudaFree(memory));
    }
    CHECK(cudaFree(kept));
  }).in_detail("of 256 bytes");
  ALLOCATION_COSTS("malloc", "cudaMalloc", cudaMalloc(&memory, 16 << 20),
                   "free", "cudaFree", cudaFree(memory), has_device);
  ALLOCATION_COSTS("malloc-async", "cudaMallocAsync", cudaMallocAsync(&memory, 1 << 20, nullptr),
                   "free-async", "cudaFreeAsync", cudaFreeAsync(memory, nullptr), has_pools);
  ALLOCATION_COSTS("malloc-host", "cudaMallocHost", cudaMallocHost(&memory, 2 << 20),
                   "free-host", "cudaFreeHost", cudaFreeHost(memory), has_pinned);
  ALLOCATION_COSTS("malloc-managed", "cudaMallocManaged", cudaMallocManaged(&memory, 2 << 20),
                   "free-managed", "cudaFree", cudaFree(memory), has_managed);
  COST(anomaly, "host-register", "cudaHostRegister", {
    std::vector<char> memory(2 << 20, 1);
    while (keep_timing()) {
      TIMED(CHECK(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault)));
      CHECK(cudaHostUnregister(memory.data()));
    }
  }).needs(has_registered);
  COST(anomaly, "host-unregister", "cudaHostUnregister", {
    std::vector<char> memory(2 << 20, 1);
    while (keep_timing()) {
      CHECK(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault));
      TIMED(CHECK(cudaHostUnregister(memory.data())));
    }
  }).needs(has_registered);
  COST(anomaly, "virtual-memory-map", "cuMemCreate, cuMemMap, cuMemSetAccess", {
    const auto create = DRIVER(cuMemCreate);
    const auto map = DRIVER(cuMemMap);
    const auto set_access = DRIVER(cuMemSetAccess);
    CUmemAllocationProp where{};
    where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
    where.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    const CUmemAccessDesc access{where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t bytes;
    CHECK(DRIVER(cuMemGetAllocationGranularity)(&bytes, &where, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CUdeviceptr address;
    CHECK(DRIVER(cuMemAddressReserve)(&address, bytes, 0, 0, 0));
    while (keep_timing()) {
      CUmemGenericAllocationHandle handle;
      TIMED(CHECK(create(&handle, bytes, &where, 0)); CHECK(map(address, bytes, 0, handle, 0));
            CHECK(set_access(address, bytes, &access, 1)));
      CHECK(DRIVER(cuMemUnmap)(address, bytes));
      CHECK(DRIVER(cuMemRelease)(handle));
    }
    CHECK(DRIVER(cuMemAddressFree)(address, bytes));
  }).needs(has_virtual_memory);
}

const std::string who_asks_about_pointers =
    "CUDA-aware MPI libraries and frameworks ask this of every buffer, to learn where it lies.";
const std::string pageable_is_invalid =
    " For pageable memory, the call returns CUDA_ERROR_INVALID_VALUE. That is the usual answer, by "
    "which callers recognize such memory.";

#define POINTER_COSTS(kind)                                                                      \
  COST(anomaly, "pointer-runtime-" #kind, "cudaPointerGetAttributes", {                          \
    void* memory = allocate_##kind(4096);                                                        \
    cudaPointerAttributes attributes;                                                            \
    while (keep_timing()) TIMED(CHECK(cudaPointerGetAttributes(&attributes, memory)));           \
    free_##kind(memory);                                                                         \
  }).uses(kind##_memory).needs(has_##kind).in_detail("on " + kind##_in_words)                   \
      .explained(who_asks_about_pointers);                                                       \
  COST(anomaly, "pointer-attribute-" #kind, "cuPointerGetAttribute", {                           \
    const auto get = DRIVER(cuPointerGetAttribute);                                              \
    void* memory = allocate_##kind(4096);                                                        \
    const auto address = reinterpret_cast<CUdeviceptr>(memory);                                  \
    unsigned type;                                                                               \
    CUresult status = CUDA_SUCCESS;                                                              \
    while (keep_timing()) TIMED(status = get(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)); \
    if (status != CUDA_ERROR_INVALID_VALUE) CHECK(status);                                       \
    free_##kind(memory);                                                                         \
  }).uses(kind##_memory).needs(has_##kind).in_detail("on " + kind##_in_words)                   \
      .explained(who_asks_about_pointers + (std::string(#kind) == "pageable" ? pageable_is_invalid : "")); \
  COST(anomaly, "pointer-attributes-" #kind, "cuPointerGetAttributes", {                         \
    const auto get = DRIVER(cuPointerGetAttributes);                                             \
    void* memory = allocate_##kind(4096);                                                        \
    const auto address = reinterpret_cast<CUdeviceptr>(memory);                                  \
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,                             \
                                   CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_IS_MANAGED}; \
    unsigned type, managed;                                                                      \
    CUcontext context;                                                                           \
    void* answers[] = {&type, &context, &managed};                                               \
    while (keep_timing()) TIMED(CHECK(get(3, asked, answers, address)));                         \
    free_##kind(memory);                                                                         \
  }).uses(kind##_memory).needs(has_##kind).in_detail("on " + kind##_in_words)                   \
      .explained(who_asks_about_pointers)

void declare_pointer_queries(Case& anomaly) {
  // NOLINTBEGIN(bugprone-multi-level-implicit-pointer-conversion): the driver takes void*
  POINTER_COSTS(pageable);
  POINTER_COSTS(pinned);
  POINTER_COSTS(registered);
  POINTER_COSTS(managed);
  POINTER_COSTS(device);
  // NOLINTEND(bugprone-multi-level-implicit-pointer-conversion)
}

void declare_other_queries(Case& anomaly) {
  COST(anomaly, "memory-info", "cudaMemGetInfo", {
    size_t available, total;
    while (keep_timing()) TIMED(CHECK(cudaMemGetInfo(&available, &total)));
  });
  COST(anomaly, "set-device", "cudaSetDevice", {
    while (keep_timing()) TIMED(CHECK(cudaSetDevice(0)));
  });
  COST(anomaly, "device-attribute", "cudaDeviceGetAttribute", {
    int count;
    while (keep_timing()) TIMED(CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0)));
  });
  COST(anomaly, "device-properties", "cudaGetDeviceProperties", {
    cudaDeviceProp properties;
    while (keep_timing()) TIMED(CHECK(cudaGetDeviceProperties(&properties, 0)));
  });
  COST(anomaly, "function-attributes", "cudaFuncGetAttributes", {
    cudaFuncAttributes attributes;
    while (keep_timing()) TIMED(CHECK(cudaFuncGetAttributes(&attributes, empty)));
  }).uses(empty_kernel);
}

#define GRAPH_LAUNCH_COST(name, kernels)                            \
  COST(anomaly, name, "cudaGraphLaunch", {                          \
    cudaGraph_t graph = capture_kernels(kernels);                   \
    cudaGraphExec_t executable;                                     \
    CHECK(cudaGraphInstantiate(&executable, graph));                \
    while (keep_timing()) {                                         \
      TIMED(CHECK(cudaGraphLaunch(executable, nullptr)));           \
      CHECK(cudaStreamSynchronize(nullptr));                        \
    }                                                               \
    CHECK(cudaGraphExecDestroy(executable));                        \
    CHECK(cudaGraphDestroy(graph));                                 \
  }).uses(empty_kernel).uses(graph_of_kernels).in_detail((kernels) == 1 ? "of one kernel" : "of " #kernels " kernels")

void declare_graphs_and_modules(Case& anomaly) {
  COST(anomaly, "graph-capture", "cudaStreamBeginCapture, cudaStreamEndCapture", {
    while (keep_timing()) {
      cudaGraph_t graph;
      TIMED(graph = capture_kernels(20));
      CHECK(cudaGraphDestroy(graph));
    }
  }).uses(empty_kernel).uses(graph_of_kernels);
  COST(anomaly, "graph-instantiate", "cudaGraphInstantiate", {
    cudaGraph_t graph = capture_kernels(20);
    while (keep_timing()) {
      cudaGraphExec_t executable;
      TIMED(CHECK(cudaGraphInstantiate(&executable, graph)));
      CHECK(cudaGraphExecDestroy(executable));
    }
    CHECK(cudaGraphDestroy(graph));
  }).uses(empty_kernel).uses(graph_of_kernels);
  COST(anomaly, "graph-update", "cudaGraphExecUpdate", {
    cudaGraph_t graph = capture_kernels(20);
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph));
    cudaGraphExecUpdateResultInfo outcome;
    while (keep_timing()) TIMED(CHECK(cudaGraphExecUpdate(executable, graph, &outcome)));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaGraphDestroy(graph));
  }).uses(empty_kernel).uses(graph_of_kernels);
  GRAPH_LAUNCH_COST("graph-launch", 1);
  GRAPH_LAUNCH_COST("graph-launch-20", 20);

  // The PTX is compiled beforehand, so the time does not depend on the state of the JIT cache.
  COST(anomaly, "module-load", "cuModuleLoadData, cuModuleGetFunction", {
    char ptx[] = ".version 7.0\n.target sm_52\n.address_size 64\n.visible .entry empty() { ret; }";
    CUlinkState link;
    void* cubin;
    size_t bytes;
    CHECK(DRIVER(cuLinkCreate)(0, nullptr, nullptr, &link));
    CHECK(DRIVER(cuLinkAddData)(link, CU_JIT_INPUT_PTX, ptx, sizeof ptx, "", 0, nullptr, nullptr));
    CHECK(DRIVER(cuLinkComplete)(link, &cubin, &bytes));
    const auto load = DRIVER(cuModuleLoadData);
    const auto get_function = DRIVER(cuModuleGetFunction);
    while (keep_timing()) {
      CUmodule module;
      CUfunction kernel;
      TIMED(CHECK(load(&module, cubin)); CHECK(get_function(&kernel, module, "empty")));
      CHECK(DRIVER(cuModuleUnload)(module));
    }
    CHECK(DRIVER(cuLinkDestroy)(link));
  }).needs(has_ptx_compiler);
}

// clang-format on

void declare(Case& anomaly) {
  anomaly.tags = {"costs"};
  anomaly.summary = "What everyday CUDA calls cost";
  anomaly.cause = "These are not anomalies. A new driver is judged by how these times change.";
  const auto add_group = [&](const char* name, void (*declare_costs)(Case&)) {
    declare_costs(anomaly);
    for (Cost& cost : anomaly.costs) {
      if (cost.group.empty()) cost.in_group(name);
    }
  };
  add_group("start-up", declare_start);
  add_group("launches", declare_launches);
  add_group("waits", declare_waits);
  add_group("events and streams", declare_events_and_streams);
  add_group("copies", declare_copies);
  add_group("allocations", declare_allocations);
  add_group("pointer queries", declare_pointer_queries);
  add_group("other queries", declare_other_queries);
  add_group("graphs and modules", declare_graphs_and_modules);
}

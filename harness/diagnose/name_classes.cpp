#include "diagnose/name_classes.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <unordered_map>

namespace cuquirks::diagnose {
namespace {

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
}

// Tools differ in their capitals, hence the words without their first letter.
OverheadKind overhead_kind_of(std::string_view name) {
  // Nsight Systems times the libraries that it sees loaded, whose names can be anything.
  if (name.starts_with("dlopen")) return OverheadKind::of_profiler;
  if (contains_any(name, {"uffer Full", "uffer full"})) return OverheadKind::full_queue;
  if (contains_any(name, {"ompiler", "JIT Compile"})) return OverheadKind::compiling;
  if (contains_any(name, {"oading", "JIT"})) return OverheadKind::loading;
  if (name.empty() || contains_any(name, {"UVM", "nknown", "nrecognized"})) {
    return OverheadKind::other;
  }
  return OverheadKind::of_profiler;
}

// These are the naming schemes of cuBLAS and CUTLASS. A program's own "sgemm" could be anything.
PlainProduct plain_product_of(std::string_view name) {
  if (!contains(name, "gemm")) return PlainProduct::no;
  if (contains_any(name, {"volta_sgemm", "turing_sgemm"})) return PlainProduct::could_use_half;
  const bool plain = contains_any(name, {"ampere_sgemm", "_simt_sgemm", "xmma_gemm_f32f32_f32f32"});
  if (!plain || contains(name, "cutlass_simt")) return PlainProduct::no;
  return contains_any(name, {"_70_", "_75_", "sm70", "sm75"}) ? PlainProduct::could_use_half
                                                              : PlainProduct::could_use_tf32;
}

Framework framework_of(std::string_view name) {
  if (name.starts_with("aten::") || contains_any(name, {"at::native::", "_ZN2at6native"})) {
    return Framework::pytorch;
  }
  // TensorFlow uses XLA too, but only JAX names its modules after jit.
  if (contains(name, "module=jit_")) return Framework::jax;
  if (name.starts_with("cupy_")) return Framework::cupy;
  // Numba gives each kernel the namespace cudapy, or in later versions its Array type and ABI tags.
  const bool of_numba = contains_any(name, {"cudapy", "[abi:cw51"}) ||
                        (name.starts_with("_Z") && contains(name, "cw51cX"));
  return of_numba ? Framework::numba : Framework::none;
}

}  // namespace

// Parts of names serve the runtime, the driver and all their variants. The first match decides.
CallKind call_kind_of(std::string_view name) {
  if (!name.starts_with("cu") && !name.starts_with("hip")) return CallKind::other;
  const auto has = [&](auto... parts) { return contains_any(name, {parts...}); };
  if (has("GraphLaunch")) return CallKind::launch_graph;
  if (has("GraphInstantiate")) return CallKind::instantiate_graph;
  if (has("BeginCapture")) return CallKind::begin_capture;
  if (has("EndCapture")) return CallKind::end_capture;
  if (has("Graph", "Attribute", "Occupancy")) return CallKind::other;
  if (has("HostFunc", "AddCallback")) return CallKind::host_function;
  if (has("Launch")) return CallKind::launch;
  if (has("Memcpy", "Memset", "Prefetch")) return CallKind::copy;
  if (has("Synchronize")) return CallKind::wait;
  if (has("EventQuery", "StreamQuery")) return CallKind::poll;
  if (has("EventElapsedTime")) return CallKind::read_timer;
  if (has("EventRecord", "StreamWait", "StreamWrite")) return CallKind::enqueue;
  if (has("FreeAsync", "AddressFree")) return CallKind::allocate;
  if (has("Free", "HostUnregister", "ArrayDestroy")) return CallKind::free;
  if (has("Malloc", "Alloc", "HostRegister", "MemCreate", "MemRelease", "MemMap", "MemUnmap",
          "MemSetAccess", "AddressReserve", "MemPoolTrim", "ArrayCreate")) {
    return CallKind::allocate;
  }
  if (has("ModuleLoad", "LibraryLoad", "cuLink")) return CallKind::load_code;
  return has("cuInit", "CtxCreate", "PrimaryCtxRetain", "InitDevice") ? CallKind::create_context
                                                                      : CallKind::other;
}

const char* name_of(Framework framework) {
  constexpr std::array kNames{"", "PyTorch", "JAX", "CuPy", "Numba"};
  return kNames.at(static_cast<std::size_t>(framework));
}

NameClasses::NameClasses(const Timeline& timeline) : classes_(timeline.names.size()) {
  std::unordered_map<std::string, NameId> families;
  for (NameId id = 0; id < classes_.size(); ++id) {
    const std::string& name = timeline.names[id];
    std::string letters = name;
    std::erase_if(letters, [](char c) { return c >= '0' && c <= '9'; });
    classes_[id] = {families.try_emplace(std::move(letters), id).first->second,
                    call_kind_of(name),
                    overhead_kind_of(name),
                    contains_any(name, {"ncclKernel", "ncclDevKernel", "ncclSym", "nvshmemi_"}) ||
                        name.starts_with("nccl"),
                    plain_product_of(name),
                    framework_of(name),
                    contains_any(name, {"::", ":#"})};
  }
}

}  // namespace cuquirks::diagnose

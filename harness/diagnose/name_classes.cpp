#include "diagnose/name_classes.h"

#include <array>
#include <unordered_map>

namespace cuquirks::diagnose {
namespace {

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

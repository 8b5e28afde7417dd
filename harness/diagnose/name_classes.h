// What the names in a trace say about its events. Each name is examined once.
#pragma once

#include <string_view>
#include <vector>

#include "diagnose/trace_types.h"

namespace cuquirks::diagnose {

enum class OverheadKind : std::uint8_t { of_profiler, full_queue, loading, compiling, other };

enum class Framework : std::uint8_t { none, pytorch, jax, cupy, numba };
const char* name_of(Framework framework);

// A library's kernel that multiplies float32 matrices on the ordinary cores, by what the tensor
// cores of the architecture in its name would take.
enum class PlainProduct : std::uint8_t { no, could_use_half, could_use_tf32 };

class NameClasses {
 public:
  explicit NameClasses(const Timeline& timeline);

  [[nodiscard]] CallKind call_kind(const Event& call) const { return classes_[call.name].call; }
  [[nodiscard]] OverheadKind overhead_kind(const Event& record) const {
    return classes_[record.name].overhead;
  }
  // A kernel of NCCL or NVSHMEM.
  [[nodiscard]] bool communicates(const Event& event) const {
    return event.kind == Kind::kernel && classes_[event.name].communicates;
  }
  [[nodiscard]] bool computes(const Event& event) const {
    return event.kind == Kind::kernel && !classes_[event.name].communicates;
  }
  [[nodiscard]] PlainProduct plain_product(const Event& kernel) const {
    return classes_[kernel.name].product;
  }
  // A framework's own range, such as aten::mul, and not one that the program's author marked.
  [[nodiscard]] bool is_operator(const Event& range) const {
    return classes_[range.name].is_operator;
  }
  // Whose kernel or range this is.
  [[nodiscard]] Framework framework(const Event& event) const {
    return classes_[event.name].framework;
  }
  // The same for names that differ only in their numbers, such as "step 9" and "step 10".
  [[nodiscard]] NameId family(const Event& event) const { return classes_[event.name].family; }

 private:
  struct Classes {
    NameId family = 0;
    CallKind call = CallKind::other;
    OverheadKind overhead = OverheadKind::other;
    bool communicates = false;
    PlainProduct product = PlainProduct::no;
    Framework framework = Framework::none;
    bool is_operator = false;
  };
  std::vector<Classes> classes_;
};

}  // namespace cuquirks::diagnose

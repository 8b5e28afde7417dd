#include "os/files.h"

#include <fmt/format.h>

#include "os/windows/win32.h"

namespace cuquirks::os {

// The lock is the existence of a named object. A mutex would belong to a thread, which could take
// it twice, and would need an access list for other users.
struct MachineLock::Native {
  std::wstring name;
  Handle held;
};

MachineLock::MachineLock(std::string_view name) : native_(std::make_unique<Native>()) {
  native_->name = widen(fmt::format("Global\\cuquirks-{}", name));
}

MachineLock::~MachineLock() = default;

bool MachineLock::try_lock() {
  if (native_->held) return true;
  SetLastError(ERROR_SUCCESS);
  Handle object = own(CreateEventW(nullptr, TRUE, FALSE, native_->name.c_str()));
  const DWORD cause = GetLastError();
  // Another user's object exists too, but is not ours to open.
  if (cause == ERROR_ALREADY_EXISTS || cause == ERROR_ACCESS_DENIED) return false;
  native_->held = std::move(object);
  return true;
}

}  // namespace cuquirks::os

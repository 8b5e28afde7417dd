#include "os/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "os/posix/descriptor.h"

namespace cuquirks::os {

struct MachineLock::Native {
  Descriptor file;
};

MachineLock::MachineLock(std::string_view name) : native_(std::make_unique<Native>()) {
  // Not TMPDIR, which differs between users and jobs. flock needs only read access, and O_CREAT
  // on another user's file is refused in a sticky folder, hence the two attempts.
  const std::string path = fmt::format("/tmp/cuquirks-{}.lock", name);
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  native_->file = Descriptor(open(path.c_str(), kFlags | O_CREAT | O_EXCL, 0444));
  if (native_->file.number() >= 0) {
    fchmod(native_->file.number(), 0444);
  } else {
    native_->file = Descriptor(open(path.c_str(), kFlags));
  }
}

MachineLock::~MachineLock() = default;

bool MachineLock::try_lock() {
  return flock(native_->file.number(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace cuquirks::os

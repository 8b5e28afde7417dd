#include "os/replacement.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <tuple>

#include "os/posix/descriptor.h"

namespace cuquirks::os {
namespace {

std::error_code error_in_errno() { return {errno, std::generic_category()}; }

std::error_code flush_file(const std::filesystem::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file.number() >= 0 && fsync(file.number()) == 0 ? std::error_code() : error_in_errno();
}

}  // namespace

std::error_code rename_over(const std::filesystem::path& draft, const std::filesystem::path& name) {
  std::error_code error = flush_file(draft);
  if (!error) std::filesystem::rename(draft, name, error);
  return error;
}

// NFS lacks RENAME_NOREPLACE, but a new hard link never replaces a file either.
std::error_code rename_if_free(const std::filesystem::path& draft,
                               const std::filesystem::path& name) {
  std::error_code error = flush_file(draft);
  if (error) return error;
  if (link(draft.c_str(), name.c_str()) == 0) {
    unlink(draft.c_str());
    return {};
  }
  if (errno == EEXIST || errno == EXDEV) return error_in_errno();
  // Where there are no hard links, as on FAT, an empty file holds the name for a moment.
  if (Descriptor(open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)).number() < 0) {
    return error_in_errno();
  }
  std::filesystem::rename(draft, name, error);
  if (error) unlink(name.c_str());
  return error;
}

void copy_permissions(const std::filesystem::path& from, const std::filesystem::path& to) {
  struct stat old {};
  if (stat(from.c_str(), &old) != 0 || !S_ISREG(old.st_mode)) return;
  chmod(to.c_str(), old.st_mode & ACCESSPERMS);
  // Without its access list, the mode would give the file's group the rights of everyone listed.
  constexpr const char* kAccessList = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  if (const ssize_t size = getxattr(from.c_str(), kAccessList, list.data(), list.size());
      size > 0) {
    setxattr(to.c_str(), kAccessList, list.data(), static_cast<std::size_t>(size), 0);
  }
  // Only root may give a file away, but any member of its group may keep that.
  if (chown(to.c_str(), old.st_uid, old.st_gid) != 0) {
    std::ignore = chown(to.c_str(), static_cast<uid_t>(-1), old.st_gid);
  }
}

}  // namespace cuquirks::os

#include "os/replacement.h"

#include <vector>

#include "os/windows/win32.h"

namespace cuquirks::os {
namespace {

bool flush_file(const std::filesystem::path& path) {
  Handle file = own(CreateFileW(path.c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE,
                                nullptr, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  const bool flushed = file && FlushFileBuffers(file.get());
  const DWORD cause = GetLastError();
  file.reset();
  SetLastError(cause);
  return flushed;
}

// A reader, a virus scanner or the indexer blocks the move for as long as it has either file.
std::error_code move_patiently(const std::filesystem::path& draft,
                               const std::filesystem::path& name, DWORD flags) {
  constexpr int kAttempts = 100;
  constexpr DWORD kPauseMilliseconds = 20;
  for (int attempt = 1;; ++attempt) {
    if (flush_file(draft) &&
        MoveFileExW(draft.c_str(), name.c_str(), flags | MOVEFILE_WRITE_THROUGH)) {
      return {};
    }
    const DWORD cause = GetLastError();
    const bool in_use = cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION;
    if (!in_use || attempt == kAttempts) return {static_cast<int>(cause), std::system_category()};
    Sleep(kPauseMilliseconds);
  }
}

}  // namespace

std::error_code rename_over(const std::filesystem::path& draft, const std::filesystem::path& name) {
  return move_patiently(draft, name, MOVEFILE_REPLACE_EXISTING);
}

std::error_code rename_if_free(const std::filesystem::path& draft,
                               const std::filesystem::path& name) {
  return move_patiently(draft, name, 0);
}

void copy_permissions(const std::filesystem::path& from, const std::filesystem::path& to) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(from, error)) return;
  DWORD size = 0;
  GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> list(size);
  if (GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size)) {
    SetFileSecurityW(to.c_str(), DACL_SECURITY_INFORMATION, list.data());
  }
}

}  // namespace cuquirks::os

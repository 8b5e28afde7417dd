#include "cli/out_path.h"

#include <fmt/format.h>

#include <cctype>

#include "common/errors.h"
#include "common/format.h"
#include "common/text_file.h"
#include "os/files.h"

namespace cuquirks::cli {
namespace {

std::string as_file_name(std::string text) {
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  return join(split(text, ' '), "-");
}

}  // namespace

std::filesystem::path choose_result_path(const std::filesystem::path& out,
                                         const std::string& gpu_name, std::optional<int> device) {
  const std::string suffix = device ? fmt::format("-gpu{}", *device) : "";
  std::error_code error;
  if (as_file_name(to_utf8(out.extension())) == "json" && !is_directory(out, error)) {
    return out.parent_path() /
           path_from_utf8(to_utf8(out.stem()) + suffix + to_utf8(out.extension()));
  }
  return out / fmt::format("{}{}-{}-{}.json", as_file_name(gpu_name), suffix,
                           format_date("%Y%m%d-%H%M%S"), os::unique_token().substr(0, 8));
}

void check_writable(const std::filesystem::path& path) {
  constexpr std::size_t kLargeResultBytes = 1 << 20;
  try {
    os::rehearse_writing(path, kLargeResultBytes);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
}

}  // namespace cuquirks::cli

#include "run/out_path.h"

#include <fmt/format.h>

#include <cctype>

#include "common/errors.h"
#include "common/format.h"
#include "common/text_file.h"
#include "os/files.h"
#include "results/result_file.h"

namespace cuquirks::run {
namespace {

std::string as_file_name(std::string text) {
  for (char& c : text) {
    const auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : ' ';
  }
  return join(split(text, ' '), "-");
}

bool is_result(const std::filesystem::path& file) {
  try {
    read_result(file);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

const os::FileKind kResultFile{"a result of cuquirks", is_result};

std::filesystem::path choose_result_path(const std::filesystem::path& out,
                                         const std::string& gpu_name, std::optional<int> device) {
  const std::string suffix = device ? fmt::format("-gpu{}", *device) : "";
  std::error_code error;
  if (as_file_name(to_utf8(out.extension())) == "json" && !is_directory(out, error)) {
    return os::with_suffix(out, suffix);
  }
  return out / fmt::format("{}{}-{}-{}.json", as_file_name(gpu_name), suffix,
                           format_date("%Y%m%d-%H%M%S"), os::unique_token().substr(0, 8));
}

}  // namespace cuquirks::run

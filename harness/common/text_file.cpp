#include "common/text_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <fstream>
#include <memory>

#include "common/errors.h"
#include "common/format.h"

namespace cuquirks {
namespace {

std::string gunzipped(std::string packed, std::uintmax_t max_bytes) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::string text;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    std::array<char, 1 << 16> chunk{};
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END)
      throw InputError("is truncated or damaged gzip data");
    text.append(chunk.data(), chunk.size() - stream.avail_out);
    if (text.size() > max_bytes)
      throw InputError("unpacks to more than the limit of " +
                       format_bytes(static_cast<double>(max_bytes)));
  }
  return text;
}

}  // namespace

std::string to_utf8(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

std::filesystem::path path_from_utf8(std::string_view text) {
  return std::u8string(text.begin(), text.end());
}

std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  const auto refuse = [&](const std::string& cause) {
    return InputError(fmt::format("{}: {}", to_utf8(path), cause));
  };
  const auto too_large = [&] {
    return refuse("larger than the limit of " + format_bytes(static_cast<double>(max_bytes)));
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) throw refuse("is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  if (!file) throw refuse(std::filesystem::exists(path, error) ? "cannot be read" : "no such file");

  std::string bytes;
  // A pipe has no size, so the limit is checked again while reading.
  if (const std::uintmax_t size = std::filesystem::file_size(path, error); !error) {
    if (size > max_bytes) throw too_large();
    bytes.reserve(size);
  }
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()) || file.gcount() > 0) {
    bytes.append(chunk.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > max_bytes) throw too_large();
  }
  if (file.bad()) throw refuse("cannot be read");
  return bytes;
}

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  const bool little_endian = bytes.starts_with("\xFF\xFE");
  if (!little_endian && !bytes.starts_with("\xFE\xFF")) return bytes;

  std::u16string units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    const auto low = static_cast<unsigned char>(bytes[little_endian ? at : at + 1]);
    const auto high = static_cast<unsigned char>(bytes[little_endian ? at + 1 : at]);
    units.push_back(static_cast<char16_t>(high << 8 | low));
  }
  try {
    // The standard library's only UTF-16 converter that is not deprecated.
    return to_utf8(std::filesystem::path(units));
  } catch (const std::system_error&) {
    throw InputError("starts as UTF-16 but is not valid UTF-16");
  }
}

std::string read_text_file(const std::filesystem::path& path, std::uintmax_t max_bytes) {
  std::string bytes = read_file(path, max_bytes);
  try {
    if (bytes.starts_with("\x1F\x8B")) bytes = gunzipped(std::move(bytes), max_bytes);
    return decode_text(std::move(bytes));
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", to_utf8(path), error.what()));
  }
}

}  // namespace cuquirks

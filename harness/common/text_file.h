// Text files as users save them, and paths as text. Every std::string in the harness is UTF-8.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace cuquirks {

// path::string() and path(std::string) use the ANSI code page on Windows; these do not.
std::string to_utf8(const std::filesystem::path& path);
std::filesystem::path path_from_utf8(std::string_view text);

// Throws InputError, naming the file, if it cannot be read or is larger than max_bytes.
std::string read_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

// Drops a byte-order mark, and converts UTF-16 that starts with one. Line ends stay as they are.
std::string decode_text(std::string bytes);

// Also unpacks gzip, and then the limit holds for what comes out.
std::string read_text_file(const std::filesystem::path& path, std::uintmax_t max_bytes);

}  // namespace cuquirks

// Writes the spool file that the recorder would, for invented work. Times are in microseconds.
#pragma once

#include <memory>

#include "os/injected.h"
#include "record/spool_writer.h"

namespace cuquirks::test {

class FakeSpool {
 public:
  // CUPTI's numbers.
  static constexpr std::uint8_t kDownload = 2, kPinned = 2, kDevice = 3, kNonBlocking = 2;
  static constexpr std::uint32_t kComputeChannel = 1;

  explicit FakeSpool(std::uint32_t process)
      : file_(os::injected::create_in_folder(spool::kFolderVariable,
                                             std::to_string(process) + spool::kExtension),
              std::fclose),
        out_(file_.get()) {
    add({.type = spool::Type::process, .name = name("fake"), .start = at(0), .id = process});
    add({.type = spool::Type::device, .name = name("Invented GPU"), .id = 100, .block = {2048}});
    for (std::uint32_t stream = 13; stream < 20; ++stream) {
      add({.type = spool::Type::stream, .detail = kNonBlocking, .context = 1, .stream = stream});
    }
  }

  std::uint32_t name(std::string_view text) { return out_.name(text); }

  void add(const spool::Entry& entry) {
    out_.add(entry);
    out_.flush();
  }

  void add_half_an_entry() { std::fputs("\x0a torn", file_.get()); }

  void call(std::string_view function, double start, double end, std::uint32_t thread = 4242) {
    add({.type = spool::Type::call,
         .name = name(function),
         .start = at(start),
         .end = at(end),
         .correlation = ++correlation_,
         .thread = thread});
  }

  void kernel(std::uint32_t stream, double issued, double start, double end) {
    call("cudaLaunchKernel_v7000", issued, issued + 2);
    spool::Entry entry = work(spool::Type::kernel, stream, start, end);
    entry.name = name("_ZN5quirk4spinEi");
    entry.channel = stream;
    entry.channel_type = kComputeChannel;
    entry.grid = {1, 1, 1};
    entry.block = {1, 1, 1};
    add(entry);
  }

  void download(std::uint32_t stream, std::uint64_t bytes, double issued, double start,
                double end) {
    call("cudaMemcpyAsync_v3020", issued, issued + 2);
    spool::Entry entry = work(spool::Type::copy, stream, start, end);
    entry.detail = kDownload;
    entry.source = kDevice;
    entry.target = kPinned;
    entry.bytes = bytes;
    entry.channel = 14;
    entry.channel_type = spool::kCopyChannel;
    add(entry);
  }

  void gpu_fault(double start, double end) {
    add({.type = spool::Type::gpu_fault, .start = at(start), .end = at(end)});
  }

  void range(std::string_view title, double start, double end) {
    add({.type = spool::Type::range_start,
         .name = name(title),
         .start = at(start),
         .id = ++ranges_,
         .thread = 4242});
    add({.type = spool::Type::range_end, .start = at(end), .id = ranges_, .thread = 4242});
  }

  double origin = 0;  // is added to every time

 private:
  // Since 1970, like CUPTI's.
  [[nodiscard]] std::int64_t at(double time) const {
    return 1'700'000'000'000'000'000 + static_cast<std::int64_t>((origin + time) * 1e3);
  }

  [[nodiscard]] spool::Entry work(spool::Type type, std::uint32_t stream, double start,
                                  double end) const {
    return {.type = type,
            .start = at(start),
            .end = at(end),
            .correlation = correlation_,
            .context = 1,
            .stream = stream};
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  spool::Writer out_;
  std::uint32_t correlation_ = 0, ranges_ = 0;
};

}  // namespace cuquirks::test

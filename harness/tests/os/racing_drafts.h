#pragma once

#include <functional>
#include <future>
#include <latch>
#include <memory>
#include <utility>

#include "os/output.h"
#include "tests/os/child.h"

namespace cuquirks::test {

// Saves many drafts of one destination at once. Its folder must then hold exactly their files.
inline void race_drafts(const std::filesystem::path& destination,
                        const std::function<std::filesystem::path(const os::Draft&)>& save) {
  constexpr int kDrafts = 16;
  std::latch all_written(kDrafts);
  std::vector<std::future<std::filesystem::path>> saved(kDrafts);
  for (int i = 0; i < kDrafts; ++i) {
    auto draft = std::make_unique<os::Draft>(destination);
    draft->write("note " + std::to_string(i));
    saved[i] = std::async(std::launch::async, [&, own = std::move(draft)]() mutable {
      all_written.arrive_and_wait();
      return save(*std::exchange(own, nullptr));
    });
  }
  for (const auto& name : saved) name.wait();
  for (int i = 0; i < kDrafts; ++i)
    EXPECT_EQ(content_of(saved[i].get()), "note " + std::to_string(i));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(destination.parent_path()), {}),
            kDrafts);
}

}  // namespace cuquirks::test

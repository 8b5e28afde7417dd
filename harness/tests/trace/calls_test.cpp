#include "trace/calls.h"

#include <gtest/gtest.h>

namespace cuquirks::trace {
namespace {

TEST(Calls, TheRuntimeAndTheDriverAreClassedAlike) {
  for (const char* wait : {"cudaStreamSynchronize", "cuStreamSynchronize_ptsz"}) {
    EXPECT_EQ(call_kind_of(wait), CallKind::wait) << wait;
    EXPECT_EQ(sync_of_call(wait), Sync::stream_sync) << wait;
  }
  for (const char* queues : {"cudaLaunchHostFunc", "cuStreamAddCallback"}) {
    EXPECT_EQ(call_kind_of(queues), CallKind::host_function) << queues;
    EXPECT_EQ(role_of(queues), CallRole::queues_unseen) << queues;
  }
}

TEST(Calls, AProgramsOwnFunctionIsOfNoKind) {
  EXPECT_EQ(call_kind_of("LaunchAndSynchronize"), CallKind::other);
}

TEST(Calls, TraitsTellApartCallsOfOneKind) {
  EXPECT_TRUE(has_trait("cudaMemcpy2DAsync", CallTrait::strided));
  EXPECT_FALSE(has_trait("cudaMemcpyAsync", CallTrait::strided));
  EXPECT_TRUE(has_trait("cuPointerGetAttributes", CallTrait::asks_many_about_pointer));
  EXPECT_FALSE(has_trait("cuPointerGetAttribute", CallTrait::asks_many_about_pointer));
}

}  // namespace
}  // namespace cuquirks::trace

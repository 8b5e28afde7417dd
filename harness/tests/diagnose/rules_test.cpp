// Each rule on a synthetic timeline that has its anomaly.
#include "tests/diagnose/scene.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

using trace::Kind;

TEST(D2hFifoStall, IsCertainOnASharedChannelAndLikelyWithout) {
  Scene scene = parked_download(4);
  scene.download(14, {100, 3012, 3040}).channel = 4;
  EXPECT_EQ(findings_in(scene.timeline), "d2h-fifo-stall certain 1 2912");
  EXPECT_EQ(findings_in(stripped(scene.timeline)), "d2h-fifo-stall likely 1 2912");
}

TEST(D2hFifoStall, HoldsUpAnUploadAsReportedUnderWddm) {
  Scene scene;
  scene.timeline.streams.clear();
  for (int i = 0; i < 10; ++i) scene.kernel(13, {10 + i * 5, 15 + i * 1000, 1014 + i * 1000});
  scene.download(13, {70, 10020, 10030});
  scene.download(13, {75, 10032, 10040});
  scene.thread = 101;
  scene.upload(14, {500, 10045, 10130}, 1 << 20);
  scene.download(14, {510, 10135, 10220}, 1 << 20);
  const trace::Timeline bare = stripped(scene.timeline);
  EXPECT_EQ(findings_in(bare), "d2h-fifo-stall likely 1 9545");
  EXPECT_EQ(sentence(bare, diagnose::diagnose(bare).stalls.at(0)),
            "the 1 MiB upload on stream 14 waited 9.54 ms behind stream 13's 4 KiB download, "
            "which waited for the kernel ahead of it");
}

TEST(D2hFifoStall, CountsOnlyTheWaitBeyondTheVictimsOwnDependencies) {
  Scene scene = parked_download(4);
  scene.kernel(15, {30, 35, 1000});
  scene.record(1, 15, 40);
  scene.wait(1, 14, 50);
  scene.download(14, {100, 3012, 3040}).channel = 4;
  EXPECT_EQ(findings_in(scene.timeline), "d2h-fifo-stall certain 1 2012");
}

TEST(D2hFifoStall, IsNotExcusedByAnEventRecordedBeforeTheKernel) {
  Scene scene;
  scene.record(1, 13, 1);
  scene.kernel(13, {10, 15, 3000});
  scene.download(13, {20, 3005, 3010});
  scene.wait(1, 14, 50);
  scene.record(1, 13, 60);
  scene.download(14, {100, 3012, 3040});
  EXPECT_EQ(findings_in(scene.timeline), "d2h-fifo-stall likely 1 2912");
}

TEST(StreamFalseDependency, FindsAKernelBehindAParkedKernel) {
  Scene scene;
  scene.kernel(13, {10, 15, 2000}).channel = 2;
  scene.kernel(13, {20, 2002, 2005}).channel = 2;
  scene.kernel(14, {100, 2004, 2010}).channel = 2;
  EXPECT_EQ(findings_in(scene.timeline), "stream-false-dependency certain 1 1904");
  EXPECT_EQ(findings_in(stripped(scene.timeline)), "stream-false-dependency likely 1 1904");
}

TEST(StreamFalseDependency, FindsAWaitForAStreamWhoseWorkHasEnded) {
  Scene scene;
  scene.kernel(13, {10, 15, 2000});
  scene.kernel(13, {20, 2002, 2005});
  scene.kernel(14, {100, 105, 110});
  scene.synchronize(14, 101, 2010);
  EXPECT_EQ(findings_in(scene.timeline), "stream-false-dependency likely 1 1900");
}

TEST(SmallCopyBehindBulk, CountsTheWholeTrainOfPieces) {
  Scene scene;
  for (int i = 0; i < 4; ++i)
    scene.download(13, {10 + i * 5, 15 + i * 500, 514 + i * 500}, 1 << 24);
  scene.download(14, {100, 2016, 2020}, 32);
  EXPECT_EQ(findings_in(scene.timeline), "small-copy-behind-bulk likely 1 1916");
}

TEST(PageableAsyncCopy, IsCertainOnlyIfTheTraceNamesTheMemory) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000});
  scene.download(13, {22, 3005, 3010}).host_memory = trace::HostMemory::pageable;
  scene.block_until(3020);
  EXPECT_EQ(findings_in(scene.timeline), "pageable-async-copy certain 1 2980");
  scene.timeline.events.back().host_memory = trace::HostMemory::unknown;
  EXPECT_EQ(findings_in(scene.timeline), "pageable-async-copy likely 1 2980");
}

TEST(FreeSynchronizes, CountsTheWaitAndNotTheFreeing) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000});
  scene.call("cudaFree", 100, 3200);
  EXPECT_EQ(findings_in(scene.timeline), "free-synchronizes likely 1 2900");
}

TEST(LazyLoadStall, IsCertainWithALoadingRecord) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000});
  scene.kernel(14, {102, 3050, 3060}, "new");
  scene.block_until(3045);
  scene.on_thread(Kind::overhead, "Lazy Function Loading", 105, 3040);
  EXPECT_EQ(findings_in(scene.timeline), "lazy-load-stall certain 1 2900");
  EXPECT_EQ(findings_in(stripped(scene.timeline)), "lazy-load-stall likely 1 2900");
}

TEST(LaunchQueueFull, IsCertainWithARecordAndLikelyFromTheDepth) {
  Scene scene;
  scene.kernel(13, {10, 15, 9000}, "long");
  for (int i = 0; i < 1000; ++i) scene.kernel(13, {20 + i * 4, 9001 + i * 2, 9002 + i * 2});
  scene.kernel(13, {4102, 11010, 11011});
  scene.block_until(9010);
  scene.on_thread(Kind::overhead, "Command Buffer Full", 4101, 9005);
  EXPECT_EQ(findings_in(scene.timeline), "launch-queue-full certain 1 4904");
  EXPECT_EQ(findings_in(stripped(scene.timeline)), "launch-queue-full likely 1 4910");
}

TEST(MemsetOrdering, FindsALegacyMemsetThatJoinsTwoStreams) {
  Scene scene;
  for (const int stream : {13, 14}) scene.set_type(stream, trace::StreamType::blocking);
  scene.kernel(13, {10, 15, 3000});
  scene.memset(7, {20, 3002, 3004});
  scene.download(14, {100, 3006, 3040});
  EXPECT_EQ(findings_in(scene.timeline), "memset-ordering certain 1 2900");
}

TEST(MemsetOrdering, FindsACopyBehindAMemsetThatNeedsRoom) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000}).grid[0] = 800;
  scene.memset(14, {100, 3002, 3004});
  scene.download(14, {110, 3006, 3040});
  EXPECT_EQ(findings_in(scene.timeline), "memset-ordering likely 1 2892");
}

TEST(MemsetOrdering, FindsAMemsetShownBeforeItsKernel) {
  Scene scene;
  scene.kernel(13, {10, 50, 3000});
  scene.memset(13, {20, 25, 27});
  EXPECT_EQ(findings_in(scene.timeline), "memset-ordering certain 1 0");
}

TEST(ProfilerOverhead, CountsOnlyWhatHoldsUpTheProgramBetweenItsWork) {
  Scene scene;
  scene.on_thread(Kind::overhead, "Resource", -9000, -1000);
  scene.kernel(13, {10, 15, 20});
  scene.kernel(13, {102, 5015, 5020});
  scene.block_until(5010);
  scene.on_thread(Kind::overhead, "Activity Buffer Request", 105, 5005);
  scene.thread = 999;
  scene.on_thread(Kind::overhead, "Buffer Flush", 30, 4000);
  EXPECT_EQ(findings_in(scene.timeline), "concurrent-kernel-profiling certain 1 4900");
}

TEST(ProfilerOverhead, OfNoKnownThreadCountsOnlyIfACallFeltIt) {
  Scene scene;
  scene.kernel(13, {2500, 2505, 9000});
  scene.synchronize(13, 2600, 9005);
  scene.thread = 0;
  scene.on_thread(Kind::overhead, "Activity Buffer Request", 90, 2490);
  scene.on_thread(Kind::overhead, "Buffer Flush", 3000, 8000);
  EXPECT_EQ(findings_in(scene.timeline), "concurrent-kernel-profiling likely 1 2400");
}

TEST(FreeSynchronizes, BlamesTheWorkThatTookMostOfTheWait) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000}, "long");
  scene.download(13, {20, 3002, 3005});
  scene.call("cudaFree", 100, 3200);
  const diagnose::Stall stall = diagnose::diagnose(scene.timeline).stalls.at(0);
  EXPECT_EQ(scene.timeline.name(scene.timeline.events[stall.culprit]), "long");
}

TEST(LaunchQueueFull, FindsACopyThatBlocks) {
  Scene scene;
  scene.kernel(13, {10, 15, 9000}, "long");
  for (int i = 0; i < 1000; ++i) scene.kernel(13, {20 + i * 4, 9001 + i * 2, 9002 + i * 2});
  scene.upload(13, {4102, 11010, 11011});
  scene.block_until(9010);
  EXPECT_EQ(findings_in(scene.timeline), "launch-queue-full likely 1 4910");
}

TEST(LegacyStreamSync, FindsKernelsThatTakeTurnsUnlessTheGpuIsFull) {
  Scene scene;
  scene.set_type(14, trace::StreamType::blocking);
  scene.kernel(7, {10, 15, 3000});
  scene.kernel(14, {100, 3002, 4000});
  scene.kernel(7, {110, 4002, 5000});
  EXPECT_EQ(findings_in(scene.timeline), "legacy-stream-sync certain 2 3900");
  for (trace::Event& event : scene.timeline.events) event.grid[0] = 100'000;
  EXPECT_EQ(findings_in(scene.timeline), "");
}

TEST(LegacyStreamSync, FindsACopyThatJoinsTwoStreams) {
  Scene scene;
  for (const int stream : {13, 14}) scene.set_type(stream, trace::StreamType::blocking);
  scene.kernel(13, {10, 15, 3000});
  scene.upload(7, {20, 3002, 3004});
  scene.kernel(14, {100, 3006, 3040});
  EXPECT_EQ(findings_in(scene.timeline), "legacy-stream-sync certain 1 2904");
}

TEST(ManagedMemoryFaults, CountsFaultsOfKernelsAndOfTheHostButNoPrefetch) {
  for (const std::string cause : {"coherence", "prefetch"}) {
    Scene scene;
    scene.kernel(13, {10, 15, 9000});
    for (int i = 0; i < 5; ++i)
      scene.migration(trace::Direction::upload, cause, 100 + i * 500, 200 + i * 500);
    scene.migration(trace::Direction::download, cause, 9100, 9900);
    scene.kernel(13, {10000, 10005, 10010});
    EXPECT_EQ(findings_in(scene.timeline),
              cause == "prefetch" ? "" : "managed-memory-faults certain 2 2900");
  }
}

TEST(ManagedMemoryFaults, CannotLookWithoutTheirRecords) {
  Scene scene;
  scene.call("cudaMallocManaged", 0, 5);
  scene.kernel(13, {10, 15, 9000});
  EXPECT_STREQ(diagnose::diagnose(scene.timeline).unchecked.at(0).case_name,
               "managed-memory-faults");
}

TEST(PriorityNoPreemption, NeedsAHigherPriorityThanTheKernelThatFillsTheGpu) {
  Scene scene;
  scene.kernel(13, {10, 15, 3000}).grid[0] = 800;
  scene.kernel(14, {100, 3002, 3010});
  EXPECT_EQ(findings_in(scene.timeline), "");
  scene.timeline.streams.back().priority = -5;
  EXPECT_EQ(findings_in(scene.timeline), "priority-no-preemption likely 1 2902");
}

TEST(PtxJit, IsCertainWithARecordAndLikelyFromSlowLoadsThatRepeat) {
  Scene scene;
  for (int at = 0; at < 40'000; at += 10'000) {
    scene.call("cuModuleLoadData", at, at + 9000);
    scene.on_thread(Kind::overhead, "Driver Compiler", at + 10, at + 8900);
    scene.kernel(13, {at + 9010, at + 9015, at + 9900});
  }
  EXPECT_EQ(findings_in(scene.timeline), "ptx-jit certain 4 36000");
  EXPECT_EQ(findings_in(stripped(scene.timeline)), "ptx-jit likely 3 27000");
}

TEST(GraphOverheads, NeedsInstantiationsThatRepeat) {
  Scene scene;
  for (int i = 0; i < 4; ++i) {
    scene.call("cudaGraphInstantiateWithFlags", i * 500, i * 500 + 400);
    scene.kernel(13, {i * 500 + 410, i * 500 + 415, i * 500 + 490});
    EXPECT_EQ(findings_in(scene.timeline), i < 3 ? "" : "graph-overheads certain 3 1200");
  }
}

TEST(TimeSlicing, FindsWaitsAndInterruptionsOnlyOnOneGpu) {
  Scene scene;
  scene.process = 1;
  scene.kernel(13, {10, 15, 1000});
  scene.kernel(13, {20, 3010, 7000});
  scene.process = 2;
  scene.kernel(13, {900, 1005, 3000});
  scene.kernel(13, {4000, 4005, 6000});
  EXPECT_EQ(findings_in(scene.timeline), "time-slicing likely 2 4005; time-slicing likely 1 105");
  scene.timeline.devices = {{.process = 1, .uuid = "one"}, {.process = 2, .uuid = "another"}};
  EXPECT_EQ(findings_in(scene.timeline), "");
}

TEST(Ranking, PutsWhatCanBeGainedBeforeWhatWasLost) {
  Scene scene = parked_download(4);
  scene.download(14, {100, 3012, 3020}).channel = 4;
  scene.kernel(16, {3100, 3105, 20000});
  scene.call("cudaFree", 3200, 20100);
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(scene.timeline);
  EXPECT_EQ(findings_in(scene.timeline),
            "d2h-fifo-stall certain 1 2912; free-synchronizes likely 1 16800");
  EXPECT_EQ(diagnosis.findings.at(0).recoverable, 105'000);
  EXPECT_EQ(diagnosis.findings.at(1).recoverable, 0);
}

TEST(Ranking, CreditsABlockedThreadWithTheIdleTimeOrTheOverlapThatItCost) {
  for (const auto& [next_stream, gain] : {std::pair{13, 500'000}, {14, 2'900'000}}) {
    Scene scene;
    scene.kernel(13, {10, 15, 3000});
    scene.call("cudaFree", 100, 3400);
    scene.kernel(next_stream, {3500, 3505, 9000});
    EXPECT_EQ(diagnose::diagnose(scene.timeline).findings.at(0).recoverable, gain);
  }
}

TEST(Ranking, CreditsAHeldBackCopyOnlyWithTimeInWhichTheGpuDidNotCompute) {
  Scene queued = parked_download(4);
  queued.upload(14, {100, 3012, 3040}).channel = 4;
  queued.kernel(14, {110, 3045, 9000});
  EXPECT_EQ(diagnose::diagnose(queued.timeline).findings.at(0).recoverable, 45'000);

  Scene not_issued;
  not_issued.kernel(13, {10, 15, 3000});
  not_issued.call("cudaFree", 100, 3010);
  not_issued.upload(14, {3015, 3020, 3040});
  not_issued.kernel(13, {3040, 3045, 9000});
  const auto gain = diagnose::diagnose(not_issued.timeline).findings.at(0).recoverable;
  EXPECT_GT(gain, 0);
  EXPECT_LE(gain, 45'000);
}

TEST(Ranking, CreditsAHeldBackKernelWithNoMoreThanIsLeftOfTheSpan) {
  Scene scene = parked_download(4);
  scene.kernel(14, {100, 3012, 3112}).channel = 4;
  EXPECT_EQ(diagnose::diagnose(scene.timeline).findings.at(0).recoverable, 100'000);
}

TEST(Ranking, CountsNoMomentAsLostTwice) {
  Scene scene = parked_download(4);
  scene.download(14, {100, 3012, 3020}).channel = 4;
  scene.download(15, {200, 3022, 3030}).channel = 4;
  scene.call("cudaFree", 1000, 3100);
  scene.kernel(16, {10000, 10005, 20000});
  scene.call("cudaFreeHost", 11000, 20100);
  EXPECT_EQ(findings_in(scene.timeline),
            "d2h-fifo-stall certain 2 2922; free-synchronizes likely 2 9008");
}

TEST(Ranking, CountsEachProcessByItself) {
  Scene scene;
  for (scene.process = 1; scene.process <= 2; ++scene.process) {
    scene.kernel(13, {10, 15, 3000});
    scene.call("cudaFree", 100, 3200);
  }
  EXPECT_EQ(findings_in(scene.timeline),
            "free-synchronizes likely 1 2900; free-synchronizes likely 1 2900");
}

}  // namespace
}  // namespace cuquirks::test

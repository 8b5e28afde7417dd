// A thread that sleeps while it waits for the GPU wakes long after the GPU has finished.
//
//   nvcc -std=c++17 blocking-sync-wakeup.cu -arch=native && ./a.out
//   Windows: nvcc -std=c++17 blocking-sync-wakeup.cu -arch=native && a.exe
#include "../../harness/case/case.h"
#include "../../harness/case/kernel_count.h"
using namespace quirk;

Param kernel_us{"kernel_us", 1000, 10, 100000, "length of each of the two kernels"};

enum Wait { on_stream, on_event, on_blocking_event, wake_early };

// Runs two kernels and waits for them. Returns the time that this takes beyond their own length.
double lateness(unsigned schedule, Wait wait) {
  static Stream stream;
  static Event spinning, blocking(cudaEventDisableTiming | cudaEventBlockingSync);

  // Never the default, which chooses by the number of processors and sleeps on some Tegra boards.
  CHECK(cudaSetDeviceFlags(schedule));
  unsigned flags;
  CHECK(cudaGetDeviceFlags(&flags));
  skip_unless((flags & cudaDeviceScheduleMask) == schedule, "the way of waiting cannot be changed");

  const Stopwatch running;
  counted_spin<<<1, 1, 0, stream>>>(kernel_us);
  if (wait == wake_early) CHECK(cudaEventRecord(blocking, stream));
  counted_spin<<<1, 1, 0, stream>>>(kernel_us);
  if (wait == on_stream) {
    CHECK(cudaStreamSynchronize(stream));
  } else {
    const cudaEvent_t end = wait == on_blocking_event ? blocking : spinning;
    CHECK(cudaEventRecord(end, stream));
    if (wait == wake_early) CHECK(cudaEventSynchronize(blocking));
    CHECK(cudaEventSynchronize(end));
  }
  const double late_us = running.us() - 2 * kernel_us;

  CHECK(cudaSetDeviceFlags(cudaDeviceScheduleSpin));
  require(kernels_counted() == 2, "the kernels did not run");
  void_unless(late_us > 0, "the GPU's clock is too coarse, or faster than the host's");
  return late_us;
}

void declare(Case& anomaly) {
  anomaly.tags = {"streams"};
  anomaly.summary = "With blocking synchronization, a wait returns long after the GPU has finished";
  anomaly.cause =
      "A spinning thread polls memory, so it sees at once that the work has ended. A sleeping "
      "thread has to be woken through an interrupt, the driver and the operating system's "
      "scheduler, perhaps on a CPU that has powered down.";
  const char* const no_figure =
      "It says that the thread blocks and that spinning can lower the latency, but it does not say "
      "by how much.";
  const char* const prompt_wakeup =
      "The delay should be like that of waking any sleeping thread, which takes some tens of "
      "microseconds. The Runtime API gives no figure.";

  anomaly
      .experiment("device-flag",
                  "With cudaDeviceScheduleBlockingSync, cudaStreamSynchronize returns late")
      .needs_agreeing_clocks()
      .drifts_by(2.5)
      .documented("CUDA Runtime API, cudaSetDeviceFlags")
      .only_in_part(no_figure)
      .reported_as("returning from cudaStreamSynchronize once the kernels have ended",
                   "with cudaDeviceScheduleBlockingSync")
      .expect(prompt_wakeup)
      .shown_by("minimal.cu", "device")
      .control("spin", "the thread spins, with cudaDeviceScheduleSpin",
               [] { return lateness(cudaDeviceScheduleSpin, on_stream); })
      .provoked("blocking", "the thread sleeps, with cudaDeviceScheduleBlockingSync",
                [] { return lateness(cudaDeviceScheduleBlockingSync, on_stream); })
      .cure("yield", "use cudaDeviceScheduleYield, which lets other threads run",
            [] { return lateness(cudaDeviceScheduleYield, on_stream); });

  anomaly.experiment("event-flag", "With cudaEventBlockingSync, cudaEventSynchronize returns late")
      .needs_agreeing_clocks()
      .drifts_by(2.5)
      .documented("CUDA Runtime API, cudaSetDeviceFlags and cudaEventSynchronize")
      .only_in_part(no_figure)
      .reported_as("returning from cudaEventSynchronize once the kernels have ended",
                   "for an event created with cudaEventBlockingSync")
      .expect(prompt_wakeup)
      .shown_by("minimal.cu", "event")
      .control("spin", "the thread spins on an ordinary event",
               [] { return lateness(cudaDeviceScheduleSpin, on_event); })
      .provoked("blocking", "the thread sleeps on an event created with cudaEventBlockingSync",
                [] { return lateness(cudaDeviceScheduleSpin, on_blocking_event); })
      .cure("wake-early", "sleep until the last kernel starts, and then spin until it ends",
            [] { return lateness(cudaDeviceScheduleSpin, wake_early); });
}

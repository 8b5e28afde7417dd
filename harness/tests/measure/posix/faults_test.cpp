// A run that is interrupted, killed, out of disk space, or not alone on its GPU.
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <random>

#include "tests/measure/fake_run.h"
#include "tests/support/waiting.h"

namespace cuquirks::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Faults : public FakeRun {
 protected:
  // Orphans become this process's children, so that none can hide.
  Faults() { prctl(PR_SET_CHILD_SUBREAPER, 1); }
  ~Faults() override { prctl(PR_SET_CHILD_SUBREAPER, 0); }

  static bool no_process_is_left() {
    return eventually([] {
      while (waitpid(-1, nullptr, WNOHANG) > 0) continue;
      return waitpid(-1, nullptr, WNOHANG) < 0;
    });
  }

  [[nodiscard]] os::Environment with_mps(os::Environment changes = {}) const {
    fs::create_directory(path("tmp"));
    changes.insert(
        {{"PATH", source_folder() / "harness/tests/measure/posix/bin"}, {"TMPDIR", path("tmp")}});
    return changes;
  }

  // A daemon that is killed rather than told to quit leaves its server on the GPU.
  void expect_every_daemon_was_told_to_quit() const {
    std::ifstream log(path("mps.log"));
    const Words lines(std::istream_iterator<std::string>(log), {});
    EXPECT_THAT(lines, testing::Contains("start"));
    EXPECT_EQ(std::count(lines.begin(), lines.end(), "start"),
              std::count(lines.begin(), lines.end(), "quit"));
    EXPECT_TRUE(fs::is_empty(path("tmp")));
  }

  [[nodiscard]] os::Launch runner(const Words& arguments,
                                  const os::Environment& changes = {}) const {
    return {cuquirks_program(), run_arguments(arguments), environment(changes)};
  }

  // The runner, in place of a shell that has first run `commands`.
  [[nodiscard]] os::Launch runner_after(const std::string& commands, const Words& arguments) const {
    os::Launch launch = runner(arguments);
    launch.arguments.insert(launch.arguments.begin(),
                            {"-c", commands + R"(; exec "$0" "$@")", launch.program});
    launch.program = "/bin/sh";
    return launch;
  }

  [[nodiscard]] bool reaches_the_gate() const {
    return eventually([&] { return fs::exists(path("reached")); });
  }
  void open_the_gate() const { fs::create_directory(path("open")); }

  // To the whole group, as a terminal or a job scheduler does.
  static os::Completed stop(os::Process& process, int signal) {
    kill(-static_cast<pid_t>(process.id()), signal);
    return os::finish(process, kPatience);
  }
};

TEST_F(Faults, CtrlCKeepsWhatHadFinishedAndLeavesNoProcess) {
  os::Process process(runner({"fake-cures", "fake-gated", "fake-planted"}));
  ASSERT_TRUE(reaches_the_gate());
  const os::Completed stopped = stop(process, SIGINT);
  EXPECT_EQ(stopped.exit.status, 130);
  EXPECT_THAT(stopped.output, AllOf(HasSubstr("this run did not finish"), HasSubstr(out)));
  EXPECT_TRUE(no_process_is_left());
  result = read_result(out);
  EXPECT_THAT(verdicts(), ElementsAre("fake-cures/all present", "fake-gated/before present"));
  EXPECT_EQ(result.fact("complete"), "false");
}

TEST_F(Faults, CtrlCSparesAnOlderResultAndKeepsItsOwnPartBesideIt) {
  run({"fake-planted"});
  const std::string older = read_file(out, kMaxResultBytes);
  os::Process process(runner({"fake-gated"}));
  ASSERT_TRUE(reaches_the_gate());
  const os::Completed stopped = stop(process, SIGINT);
  EXPECT_EQ(stopped.exit.status, 130);
  EXPECT_EQ(read_file(out, kMaxResultBytes), older);
  EXPECT_THAT(stopped.output, HasSubstr("result.partial.json"));
  result = read_result(path("out/result.partial.json"));
  EXPECT_THAT(verdicts(), ElementsAre("fake-gated/before present"));
}

TEST_F(Faults, AResultKeepsTheModeOfTheFileThatItReplaces) {
  run({"fake-planted"});
  fs::permissions(out, fs::perms{0600});
  run({"fake-planted"});
  EXPECT_EQ(fs::status(out).permissions(), fs::perms{0600});
}

TEST_F(Faults, AForeignFileThatAppearsDuringTheRunStays) {
  os::Process process(runner({"fake-gated"}));
  ASSERT_TRUE(reaches_the_gate());
  os::write_atomically(out, "a letter");
  open_the_gate();
  os::finish(process, kPatience);
  EXPECT_EQ(read_file(out, 100), "a letter");
  EXPECT_EQ(read_result(path("out/result.partial.json")).fact("complete"), "true");
}

// An idle worker would end anyway, when its input closes.
TEST_F(Faults, AWorkerThatIsStuckDiesWithAKilledRunner) {
  os::Process process(runner({"fake-gated/waits"}));
  ASSERT_TRUE(reaches_the_gate());
  stop(process, SIGKILL);
  EXPECT_TRUE(no_process_is_left());
  open_the_gate();
}

TEST_F(Faults, KilledAtFiftyRandomMoments) {
  const Words cases{"fake-cures", "fake-mps", "fake-planted"};
  // Under ASan, looking for leaks at each exit would take longer than the run. Other tests do it.
  const os::Environment settings = with_mps({{"ASAN_OPTIONS", "detect_leaks=0"}});
  const auto start = std::chrono::steady_clock::now();
  run(cases, 0, settings);
  const auto whole_run = std::chrono::steady_clock::now() - start;
  const Words all = verdicts();

  std::mt19937 random(8);
  std::map<std::size_t, int> runs_by_experiments_kept;
  for (std::size_t moment = 0; moment < 50; ++moment) {
    const int signal = std::array{SIGKILL, SIGINT, SIGKILL, SIGTERM, SIGKILL, SIGHUP}[moment % 6];
    // Counting from a line of progress spreads the moments over the run, however the load changes.
    const auto lines = random() % 4;
    const auto percent = static_cast<int>(random() % 40);
    SCOPED_TRACE(fmt::format("signal {}, {}% of a run after line {}", signal, percent, lines));
    fs::remove(out);
    os::Process process(runner(cases, settings));
    std::string said;
    for (auto line = lines; line > 0; --line) process.read_line(said, kPatience);
    std::this_thread::sleep_for(whole_run * percent / 100);
    said += stop(process, signal).output;
    ASSERT_TRUE(no_process_is_left());

    result = fs::exists(out) ? read_result(out) : Result();
    const Words kept = verdicts();
    ASSERT_LE(kept.size(), all.size());
    EXPECT_EQ(kept, Words(all.begin(), all.begin() + std::ssize(kept)));
    // The first two cases have one experiment each. A kill can cost the case under way.
    std::size_t announced = lines;
    while (said.find(fmt::format("[{}/", announced + 1)) != std::string::npos) ++announced;
    const std::size_t in_earlier_cases = std::clamp<std::size_t>(announced, 1, 3) - 1;
    EXPECT_GE(kept.size(), signal == SIGKILL ? in_earlier_cases : announced) << said;
    ++runs_by_experiments_kept[kept.size()];
  }
  expect_every_daemon_was_told_to_quit();
  EXPECT_GE(runs_by_experiments_kept.size(), 3) << "the moments were not spread over the run";
  for (const auto& [kept, runs] : runs_by_experiments_kept) {
    fmt::print("{} of the 50 stopped runs kept {} of {} experiments\n", runs, kept, all.size());
  }
}

TEST_F(Faults, TheMpsCureRunsUnderAPrivateDaemonThatIsStopped) {
  run({"fake-mps"}, 0, with_mps());
  EXPECT_EQ(experiment("fake-mps/neighbour").arms.at(2).outcome, CureOutcome::works);
  expect_every_daemon_was_told_to_quit();
  EXPECT_TRUE(no_process_is_left());
}

TEST_F(Faults, WithoutMpsOnlyItsArmIsSkipped) {
  const auto why_skipped = [&](const os::Environment& changes) {
    run({"fake-mps"}, 0, with_mps(changes));
    EXPECT_THAT(verdicts(), ElementsAre("fake-mps/neighbour present"));
    return experiment("fake-mps/neighbour").arms.at(2).skipped;
  };
  EXPECT_THAT(why_skipped({{"PATH", path("")}}),
              HasSubstr("nvidia-cuda-mps-control was not found"));
  EXPECT_THAT(why_skipped({{"FAKE_MPS_FAILURE", "no log file"}}),
              AllOf(HasSubstr("did not start"), HasSubstr("no log file")));
}

// A limit on the size of files stands in for a full disk: both make write() fail part-way.
TEST_F(Faults, AFullDiskIsReportedBeforeMeasuring) {
  const os::Completed completed =
      os::run(runner_after("trap '' XFSZ; ulimit -f 1", {"fake-planted"}), kPatience);
  EXPECT_EQ(completed.exit.status, 2);
  EXPECT_EQ(completed.output, "cuquirks: cannot write " + out + ": File too large\n");
  EXPECT_TRUE(fs::is_empty(path("out")));
}

TEST_F(Faults, ATargetThatIsNoFileIsReportedBeforeMeasuring) {
  out = path("pipe.json");
  ASSERT_EQ(mkfifo(out.c_str(), 0600), 0);
  const os::Completed completed = os::run(runner({"fake-planted"}), kPatience);
  EXPECT_EQ(completed.exit.status, 2);
  EXPECT_THAT(completed.output, AllOf(HasSubstr("cannot write"), Not(HasSubstr("[1/"))));
}

TEST_F(Faults, ADiskThatFillsKeepsTheEarlierFileAndStillShowsTheVerdicts) {
  os::Process process(runner_after("trap '' XFSZ", {"fake-cures", "fake-gated"}));
  ASSERT_TRUE(reaches_the_gate());
  const rlimit no_room{100, 100};
  ASSERT_EQ(prlimit(static_cast<pid_t>(process.id()), RLIMIT_FSIZE, &no_room, nullptr), 0);
  open_the_gate();
  const os::Completed completed = os::finish(process, kPatience);
  EXPECT_EQ(completed.exit.status, 1);
  EXPECT_THAT(completed.output, AllOf(HasSubstr("cannot write " + out), HasSubstr("3 present")));
  result = read_result(out);
  EXPECT_THAT(verdicts(), testing::Contains("fake-cures/all present"));
  EXPECT_EQ(result.fact("complete"), "false");
  EXPECT_EQ(std::distance(fs::directory_iterator(path("out")), {}), 1);
}

TEST_F(Faults, ASecondRunOnTheSameGpuWaitsAndSaysWhy) {
  const os::Environment two_gpus{{"MOCK_GPUS", "2"}};
  os::Process first(runner({"fake-gated/waits"}, two_gpus));
  ASSERT_TRUE(reaches_the_gate());

  out = path("second.json");
  os::Process second(runner({"fake-planted/effect"}, two_gpus));
  os::Process impatient(runner({"fake-planted/effect"}, two_gpus));
  std::string line;
  for (os::Process* waiting : {&second, &impatient}) {
    waiting->read_line(line, kPatience);
    EXPECT_THAT(line, HasSubstr("Another cuquirks run is measuring GPU 0"));
  }
  EXPECT_EQ(stop(impatient, SIGINT).exit.status, 130);

  // This one has the same number, but is another card. It is over while the second still waits.
  out = path("elsewhere.json");
  run({"fake-planted/effect"}, 0, {{"MOCK_GPUS", "2"}, {"CUDA_VISIBLE_DEVICES", "1"}});
  EXPECT_EQ(second.read_line(line, os::Milliseconds(1)), os::Process::Read::timed_out) << line;

  stop(first, SIGKILL);
  EXPECT_EQ(os::finish(second, kPatience).exit.status, 0);
  result = read_result(path("second.json"));
  EXPECT_THAT(verdicts(), ElementsAre("fake-planted/effect present"));
}

}  // namespace
}  // namespace cuquirks::test

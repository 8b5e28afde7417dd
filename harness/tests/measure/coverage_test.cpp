// How often the 99% interval holds the planted ratio, through the real stopping rule, under noise
// of awkward kinds. It prints its figures; CUQUIRKS_SIMULATIONS sets the runs behind each.
#include <fmt/format.h>

#include <cmath>

#include "os/system.h"
#include "tests/measure/simulation.h"
#include "tests/support/support.h"

namespace cuquirks::test {
namespace {

// One run's noise: the factor on each sample in turn. It treats the arms alike, so the true median
// of the per-round ratios is the planted ratio.
class Noise {
 public:
  explicit Noise(std::uint64_t seed) : random_(seed) {}

  double mild() { return std::exp(0.05 * normal()); }
  // A Pareto tail without a mean.
  double heavy_tails() { return 0.9 + 0.1 / (1 - uniform()); }
  double two_modes() { return mild() * (uniform() < 0.4 ? 3 : 1); }
  // Each sample is 2% slower than the one before, which would bias a fixed order of arms.
  double drift() { return std::exp((level_ += 0.02) + 0.01 * normal()); }
  double autocorrelation() { return std::exp(level_ = 0.95 * level_ + 0.1 * normal()); }
  // A timer with ticks of a tenth of the sample.
  double ties() { return std::round(10 * mild()); }

 private:
  double uniform() { return std::uniform_real_distribution<>()(random_); }
  double normal() { return normal_(random_); }

  std::mt19937_64 random_;
  std::normal_distribution<> normal_;
  double level_ = 0;
};

using NoiseOfArm = std::function<double(Noise&, Turn)>;

struct Tally {
  int runs = 0, missed = 0, present = 0, absent = 0;
};

Tally simulate(const char* name, const NoiseOfArm& factor, double ratio, int usual_runs) {
  const auto asked = os::variable("CUQUIRKS_SIMULATIONS");
  Tally tally{asked ? std::stoi(*asked) : usual_runs};
  double rounds = 0;
  for (int run = 0; run < tally.runs; ++run) {
    const auto seed = static_cast<std::uint64_t>(run + 1e6 * ratio);
    Noise noise(seed);
    const auto model = [&](const Experiment& /*experiment*/, Turn turn) {
      return (turn.arm == 1 ? 100 * ratio : 100) * factor(noise, turn);
    };
    const Experiment measured = Simulation(model, ~seed).measure(blank_experiment());
    const Interval interval = measured.ratio.value_or(Interval());
    tally.missed += interval.low > ratio || interval.high < ratio ? 1 : 0;
    tally.present += measured.verdict == Verdict::present ? 1 : 0;
    tally.absent += measured.verdict == Verdict::absent ? 1 : 0;
    rounds += static_cast<double>(measured.arms[0].samples.size());
  }
  fmt::print("{:<17}{:.2f}×: {:6.2f}% of {} runs covered; {} present, {} absent; {:.0f} rounds\n",
             name, ratio, 100 - 100.0 * tally.missed / tally.runs, tally.runs, tally.present,
             tally.absent, rounds / tally.runs);
  return tally;
}

// 1% of the runs, and three standard deviations.
double most_misses(int runs) { return 0.01 * runs + 3 * std::sqrt(0.01 * runs); }

TEST(Coverage, HoldsUnderAwkwardNoise) {
  for (const auto& [name, kind] : {std::pair("mild", &Noise::mild),
                                   {"heavy tails", &Noise::heavy_tails},
                                   {"two modes", &Noise::two_modes},
                                   {"drift", &Noise::drift},
                                   {"autocorrelation", &Noise::autocorrelation},
                                   {"ties", &Noise::ties}}) {
    SCOPED_TRACE(name);
    const auto factor = [kind = kind](Noise& noise, Turn /*turn*/) { return (noise.*kind)(); };
    const Tally none = simulate(name, factor, 1, 50);
    // On the threshold the rule looks most often, and stops early only by being wrong.
    const Tally borderline = simulate(name, factor, 1.5, 5);
    const Tally clear = simulate(name, factor, 2.25, 50);
    for (const Tally& tally : {none, borderline, clear}) {
      EXPECT_LE(tally.missed, most_misses(tally.runs));
    }
    EXPECT_GE(none.absent, 0.99 * none.runs);
    EXPECT_LE(borderline.present + borderline.absent, most_misses(borderline.runs));
    EXPECT_GE(clear.present, 0.99 * clear.runs);
  }
}

// Pairing cannot cancel what wanders in one arm alone. The interval then describes the moment of
// the run and often misses the long-run ratio, but a verdict clear of the threshold stands.
TEST(Coverage, AnEffectThatItselfWandersKeepsAClearVerdict) {
  const auto factor = [](Noise& noise, Turn turn) {
    return turn.arm == 1 ? std::pow(noise.autocorrelation(), 0.3) : 1;
  };
  const Tally none = simulate("wandering effect", factor, 1, 50);
  const Tally borderline = simulate("wandering effect", factor, 1.5, 5);
  const Tally clear = simulate("wandering effect", factor, 2.25, 50);
  EXPECT_GE(none.absent, 0.99 * none.runs);
  // docs/trust.md states this limit, so it must change if the method overcomes it.
  EXPECT_GT(borderline.missed, most_misses(borderline.runs));
  EXPECT_GE(clear.present, 0.99 * clear.runs);
}

}  // namespace
}  // namespace cuquirks::test

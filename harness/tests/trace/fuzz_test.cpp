// Damaged traces give a report or an InputError. For a longer run, with a new seed each time, add
// --gtest_filter='Fuzz.*' --gtest_shuffle --gtest_repeat=N in a build with sanitizers.
#include <random>

#include "report/diagnosis/report.h"
#include "tests/diagnose/scene.h"
#include "tests/trace/files.h"
#include "trace/chrome_writer.h"
#include "trace/read_trace.h"

#ifdef CUQUIRKS_HAS_SQLITE
#include "tests/trace/database_file.h"
#endif

namespace cuquirks::test {
namespace {

class Fuzz : public testing::Test {
 protected:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string odd_number() {
    constexpr std::array kNumbers{"0",
                                  "-1",
                                  "7",
                                  "13",
                                  "4294967295",
                                  "2147483648",
                                  "1e-9",
                                  "3999999999999999",
                                  "3999999999999999999",
                                  "-1999999999999999999",
                                  "1e300"};
    return kNumbers.at(below(kNumbers.size()));
  }

  std::string damaged(std::string text) {
    for (std::size_t changes = 1 + below(3); changes > 0 && !text.empty(); --changes) {
      const std::size_t at = below(text.size());
      const std::size_t digits = text.find_first_of("0123456789", at);
      switch (below(8)) {
        case 0: text[at] = static_cast<char>(below(256)); break;
        case 1: text.insert(at, 1, "\"\\,;.{}[]\n"[below(10)]); break;
        case 2: text.erase(at, below(40)); break;
        case 3: text.insert(at, text.substr(below(text.size()), 200)); break;
        default:
          if (digits == std::string::npos) break;
          text.replace(digits, text.find_first_not_of("0123456789", digits) - digits, odd_number());
      }
    }
    return text;
  }

  template <class Read>
  void try_to_report(Read read) {
    try {
      const trace::Timeline timeline = read();
      const diagnose::Diagnosis diagnosis = diagnose::diagnose(timeline);
      for (const diagnose::Stall& stall : diagnosis.stalls) EXPECT_GE(stall.duration(), 0);
      for (const diagnose::IdleTime& gpu : diagnosis.idle) {
        trace::Nanoseconds sum = 0;
        for (const diagnose::IdleCause& cause : gpu.causes) sum += cause.time;
        EXPECT_EQ(sum, gpu.idle);
      }
      EXPECT_TRUE(Json::accept(pretty_json(diagnose::report_json(timeline, diagnosis))));
      EXPECT_EQ(diagnose::report_document(timeline, diagnosis).text({}).find('\x1B'),
                std::string::npos);
      ++reported_;
    } catch (const InputError&) {
      ++refused_;
    }
  }

  // Or the damage would be too light, or too heavy, to test anything.
  void expect_both_outcomes() const { EXPECT_TRUE(reported_ > 0 && refused_ > 0); }

 private:
  std::mt19937 random_{first_seed()};
  int reported_ = 0, refused_ = 0;
};

TEST_F(Fuzz, Text) {
  Scene scene = parked_download(4);
  scene.download(14, {100, 3012, 3040}).channel = 4;
  scene.memset(7, {110, 3050, 3060});
  scene.synchronize(14, 120, 3045);
  scene.call("cudaFree", 130, 3100);
  scene.on_thread(trace::Kind::overhead, "Command Buffer Full", 140, 2000);
  for (const std::string& seed : {sample("nsys.csv"), sample("nvprof.csv"), sample("kineto.json"),
                                  gzipped(sample("kineto.json")), to_chrome_json(scene.timeline)}) {
    for (int i = 0; i < 100; ++i) try_to_report([&] { return read_text(damaged(seed)); });
  }
  expect_both_outcomes();
}

#ifdef CUQUIRKS_HAS_SQLITE
TEST_F(Fuzz, Sqlite) {
  for (int i = 0; i < 40; ++i) {
    std::string sql = sample("nsight.sql");
    for (int changes = 0; changes < 8; ++changes) {
      const std::size_t value = sql.find(", ", below(sql.size() - 100)) + 2;
      if (sql[value] < '0' || sql[value] > '9') continue;
      sql.replace(value, sql.find_first_of(",)", value) - value,
                  below(4) == 0 ? "NULL" : odd_number());
    }
    const DatabaseFile database(sql);
    if (i % 4 == 0) {
      os::write_atomically(database.path(), damaged(read_file(database.path(), 1 << 20)));
    }
    try_to_report([&] { return trace::read_trace(database.path()); });
  }
  expect_both_outcomes();
}
#endif

}  // namespace
}  // namespace cuquirks::test

#include <zlib.h>

#include "report/comparison/exports.h"
#include "report/comparison/reports.h"
#include "tests/compare/synthetic.h"

namespace cuquirks::test {
namespace {

using testing::HasSubstr;

class CompareInput : public WithFiles {
 protected:
  static Result with_bulk() {
    Result result = ordinary({{"label", R"(a "quoted" ]} \)"}});
    result.benchmarks = parse_json(R"([{"name": "a\"]"}, {"name": "\\"}])");
    result.cases[0].experiments[0].evidence = parse_json(R"({"arms": [{"events": [[1], "}"]}]})");
    result.cases[0].experiments[0].arms[0].readings["extra_us"] = {1, 2};
    return result;
  }

  std::string as_json(const std::string& content) {
    return run_compare({write("result.json", content), "--json"}).output;
  }
};

TEST_F(CompareInput, EmptiesWhatIsSkippedAndNothingElse) {
  Json expected = parse_json(result_text(with_bulk()));
  const Json skimmed = parse_json(expected.dump(), [](std::string_view key, std::size_t depth) {
    return (key == "benchmarks" && depth == 1) || (key == "evidence" && depth == 5);
  });
  expected["benchmarks"].clear();
  expected["cases"][0]["experiments"][0]["evidence"].clear();
  EXPECT_EQ(skimmed, expected);
}

TEST_F(CompareInput, RefusesMillionsOfEmptyLists) {
  std::string lists = R"({"format_version": 1, "cases": [)";
  for (std::size_t i = 0; i < kMaxJsonContainersAndStrings; ++i) lists += "[],";
  EXPECT_THAT([&] { parse_json(lists); }, RefusesInput("lists, objects and strings"));
}

TEST_F(CompareInput, ListsManyDifferentVariablesAsOneFact) {
  for (int i = 0; i < 40; ++i) {
    const std::string name = std::to_string(i);
    save("all/" + name + ".json", ordinary({{"environment", {{"CUDA_" + name, "1"}}}}));
  }
  EXPECT_EQ(parse_json(run_compare({path("all"), "--json"}).output)["differs"],
            Json{"environment"});
  EXPECT_THAT(run_compare({path("all"), "--csv"}).output, HasSubstr(",CUDA_39=1"));
}

TEST_F(CompareInput, ReadsWhatWindowsToolsAndFormattersSave) {
  Result result = with_bulk();
  for (Case& anomaly : result.cases) anomaly.experiments[0].reason = "ASCII only";
  const std::string text = result_text(result);
  std::string crlf, utf16 = "\xFF\xFE";
  for (const char c : text) crlf += c == '\n' ? "\r\n" : std::string(1, c);
  for (const char c : crlf) utf16 += {c, '\0'};
  const std::string expected = as_json(text);
  EXPECT_THAT(expected, HasSubstr("first/claim"));
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + crlf, utf16, parse_json(text).dump(), parse_json(text).dump(8)}) {
    EXPECT_EQ(as_json(saved), expected);
  }
}

TEST_F(CompareInput, ReadsAGzippedResultInAFolder) {
  const auto gzipped = [&](const std::string& name, const std::string& text) {
    gzFile file = gzopen(write(name, "").c_str(), "wb1");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
  };
  const std::string old = save("old.json", ordinary());
  save("all/node1.json", ordinary());
  gzipped("all/node2.json.gz", result_text(ordinary({}, 3)));
  const Json report = parse_json(run_compare({"--baseline", old, path("all"), "--json"}).output);
  EXPECT_EQ(report["pairs"][1]["result"], "node2");
  EXPECT_EQ(report["pairs"][1]["gate"], "failed");

  const std::filesystem::path packed = path_from_utf8(path("all/node2.json.gz"));
  EXPECT_THAT([&] { read_text_file(packed, 2000); },
              RefusesInput("unpacks to more than the limit"));
  std::filesystem::resize_file(packed, 100);
  EXPECT_THAT([&] { read_result(packed); }, RefusesInput("truncated or damaged gzip"));
}

TEST_F(CompareInput, TakesAWholeNumberWithAPointForTheSame) {
  const auto saved = [](const Json& number) {
    return compare::to_compared(ordinary({{"pcie_width", number}, {"device_index", number}}));
  };
  EXPECT_EQ(saved(16.0).facts, saved(16).facts);
  EXPECT_EQ(saved(16.0).device_index, "16");
}

TEST_F(CompareInput, NamesTheFileAndTheCause) {
  const std::string good = result_text(with_bulk());
  const auto with = [&](const char* pointer, const Json& value) {
    Json document = parse_json(good);
    document[Json::json_pointer(pointer)] = value;
    return document.dump();
  };
  std::string deep = with("/benchmarks", "here");
  deep.replace(deep.find("\"here\""), 6, std::string(100, '[') + std::string(100, ']'));
  Json many = Json::array();
  while (many.size() <= compare::kMaxExperiments) {
    many.push_back(
        {{"name", std::to_string(many.size())}, {"verdict", "skipped"}, {"arms", Json::array()}});
  }
  const std::vector<std::pair<std::string, std::string>> faults{
      {"", "is empty"},
      {good.substr(0, good.size() / 2), "is truncated"},
      {good + '!', "is not valid JSON (at byte " + std::to_string(good.size() + 1)},
      {R"({"context": {}, "benchmarks": []})", "is not a cuquirks result"},
      {with("/format_version", 2), "has format_version 2"},
      {with("/benchmarks", 5), "benchmarks should be a list"},
      {with("/cases/0/experiments/0/arms/0/samples/3", "x"),
       "cases[0].experiments[0].arms[0].samples[3] should be a number"},
      {with("/cases/0/experiments", many), "has more than the limit of 2000 experiments"},
      {deep, "nested deeper than the limit"}};
  const std::string other = write("good.json", good);
  for (const auto& [content, cause] : faults) {
    const os::Completed run = run_compare({other, write("bad.json", content)});
    EXPECT_EQ(run.exit.status, 2);
    EXPECT_THAT(run.output, HasSubstr("bad.json: " + cause));
  }
  std::filesystem::resize_file(path_from_utf8(path("bad.json")), kMaxResultBytes + 1);
  EXPECT_THAT(run_compare({path("bad.json")}).output, HasSubstr("larger than the limit of 64 MiB"));
}

TEST_F(CompareInput, NamesAndSkipsStraysInAFolder) {
  write("all/notes.txt", "hello");
  write("all/package.json", "{}");
  write("all/.hidden/draft.json", "{");
  const os::Completed empty = run_compare({path("all")});
  EXPECT_EQ(empty.exit.status, 2);
  EXPECT_THAT(empty.output, HasSubstr("holds no cuquirks result"));

  save("all/a.json", ordinary());
  save("all/below/b.json", ordinary());
  const os::Completed run = run_compare({path("all")});
  EXPECT_EQ(run.exit.status, 0);
  EXPECT_THAT(run.output, HasSubstr("notes.txt: is not a .json file"));
  EXPECT_THAT(run.output, HasSubstr("package.json: is not a cuquirks result"));
  EXPECT_THAT(run.output, testing::Not(HasSubstr("draft")));
  EXPECT_THAT(run.output, HasSubstr("2 same"));
}

TEST_F(CompareInput, RefusesOrReportsWhateverValueIsSwappedIn) {
  Result result = result_of({timed(30, 3000)});
  Experiment& experiment = result.cases[0].experiments[0];
  experiment.swept_parameter = "n";
  experiment.parameters = {{"n", 8}};
  experiment.onset = Onset{"n", 4};
  experiment.arms[1].sweep = {{4, Verdict::present, {}, samples_near(30), samples_near(3000)}};
  const Json original = parse_json(result_text(result));
  const Json leaves = original.flatten();
  const Json values = parse_json(R"([null, "", "cure", 0, -1, 1e17, true, [], {}, [0]])");

  std::mt19937 random(5);
  int refused = 0, reported = 0;
  for (int i = 0; i < 400; ++i) {
    Json::json_pointer where(std::next(leaves.begin(), random() % leaves.size()).key());
    while (random() % 3 == 0 && !where.parent_pointer().empty()) where.pop_back();
    Json damaged = original;
    damaged[where] = values[random() % values.size()];
    try {
      const std::vector results{compare::to_compared(result),
                                compare::to_compared(result_from_json(damaged))};
      const compare::PeerComparison comparison(results);
      EXPECT_THAT(report::comparison_report(comparison, report::Length::full).text({}),
                  HasSubstr("first/claim"));
      EXPECT_THAT(report::csv_text(comparison), testing::Not(HasSubstr("nan")));
      ++reported;
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 50);
  EXPECT_GT(reported, 50);
}

}  // namespace
}  // namespace cuquirks::test

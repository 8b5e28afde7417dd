#include <fmt/format.h>

#include <memory>

#include "cli/command.h"
#include "common/text_file.h"
#include "report/plots/plot_data.h"

namespace cuquirks::cli {
namespace {

Action define_plot_data(CLI::App& app) {
  auto inputs = std::make_shared<std::vector<std::string>>();
  app.add_option("inputs", *inputs, "What scripts/plot.py was given")->required();
  return [inputs] {
    std::vector<std::filesystem::path> paths;
    for (const std::string& input : *inputs) paths.push_back(path_from_utf8(input));
    fmt::print("{}\n", dump_json(plot_data(paths)));
    return ExitCode::done;
  };
}

const Command kPlotData(100, "plot-data", "Print the data that scripts/plot.py draws",
                        define_plot_data);

}  // namespace
}  // namespace cuquirks::cli

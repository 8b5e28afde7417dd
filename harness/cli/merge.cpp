#include <memory>

#include "cli/command.h"
#include "cli/gate_options.h"
#include "run/merge_folder.h"

namespace cuquirks::cli {
namespace {

Action define_merge(CLI::App& app) {
  const auto options = std::make_shared<run::MergeOptions>();
  auto* parts = app.add_option_group("parts");
  parts->add_option("FOLDER", options->folder, "The results of single cases");
  parts->add_flag("--ctest", options->under_ctest, "Take those that ctest's cases have just left");
  parts->require_option(1);
  app.add_option("--out", options->out, "The joined result's file or folder")
      ->type_name("PATH")
      ->required();
  add_gate_options(app, options->gate);
  return [options] {
    options->program = program_as_typed;
    return run::merge_folder(*options);
  };
}

const Command kMerge(900, "merge", "Join the results of ctest's cases", define_merge);

}  // namespace
}  // namespace cuquirks::cli

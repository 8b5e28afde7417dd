#include <fmt/format.h>

#include "cli/command.h"
#include "measure/catalogue.h"
#include "os/system.h"
#include "report/case_list.h"

namespace cuquirks::cli {
namespace {

Action define_list(CLI::App& app) {
  const auto selection = std::make_shared<Selection>();
  app.add_option("CASE", selection->names, "List only these cases");
  app.add_option("--tag", selection->tags,
                 "List only the cases with this tag. Separate several with commas")
      ->type_name("TAG")
      ->allow_extra_args(false)
      ->delimiter(',');
  const CLI::Option* as_json = app.add_flag("--json")->description("Print JSON");
  return [=] {
    const std::vector<CaseProgram> programs = select_cases(*selection);
    fmt::print("{}", *as_json ? pretty_json(case_list_json(programs))
                              : case_list(programs).text(os::terminal()));
    return ExitCode::done;
  };
}

const Command kList(10, "list", "Show the cases, their experiments and their parameters",
                    define_list,
                    {{"List the cases about copies", "--tag copies"},
                     {"See what --set can change in one case", "d2h-fifo-stall"}});

}  // namespace
}  // namespace cuquirks::cli

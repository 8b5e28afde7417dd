// Stands in for a CUDA program with the recorder inside it. All its records are synthetic.
//
//   fake_cuda_program --do STEP...
#include <fmt/format.h>

#include <cstdio>

#include "fake_spool.h"
#include "os/process.h"
#include "os/system.h"

namespace cuquirks::test {
namespace {

using spool::Type;
using Words = std::vector<std::string>;

int act_as_user_program(const Words& steps) {
  FakeSpool spool(os::injected::process_id());
  for (const std::string& step : steps) {
    if (step == "launch") {
      spool.kernel(13, 10, 15, 20);
    } else if (step == "drop") {
      spool.add({.type = Type::dropped, .id = 40});
    } else if (step == "child") {
      os::run({.program = os::own_program(), .arguments = {"--do", "launch", "launch"}},
              std::chrono::seconds(60));
    } else if (step == "wait") {
      std::puts("waiting for the input to end");
      std::fflush(stdout);
      std::getchar();
    } else if (step == "die") {
      spool.add_half_an_entry();
      return 42;
    } else {
      fmt::print("<{}>", step);
    }
  }
  spool.add({.type = Type::end});
  return 0;
}

}  // namespace
}  // namespace cuquirks::test

int main(int argc, char** argv) {
  const std::vector<std::string> words = cuquirks::os::start_program(argc, argv);
  return cuquirks::test::act_as_user_program({words.begin() + 2, words.end()});
}

// Starting another program, with a pipe each way if wanted. Needs no CUDA.
#pragma once

#include <fcntl.h>

#ifdef _WIN32
#include <io.h>
#include <process.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <stdexcept>
#include <string>
#include <vector>

namespace quirk {

#ifdef _WIN32
using ProcessId = intptr_t;
#else
using ProcessId = pid_t;
#endif

// Returns -1 if the command cannot start. On Windows, only its first word may have spaces.
inline ProcessId spawn(std::vector<std::string> words) {
  const std::string program = words.at(0);
#ifdef _WIN32
  words[0] = '"' + program + '"';
#endif
  std::vector<char*> argv(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
#ifdef _WIN32
  return _spawnvp(_P_NOWAIT, program.c_str(), argv.data());
#else
  pid_t id;
  return posix_spawnp(&id, program.c_str(), nullptr, nullptr, argv.data(), environ) == 0 ? id : -1;
#endif
}

inline void await_end(ProcessId id) {
#ifdef _WIN32
  _cwait(nullptr, id, 0);
#else
  waitpid(id, nullptr, 0);
#endif
}

// No child inherits its ends.
inline void open_private_pipe(int (&ends)[2]) {
#ifdef _WIN32
  const bool failed = _pipe(ends, 64, _O_BINARY | _O_NOINHERIT) != 0;
#else
  const bool failed = pipe2(ends, O_CLOEXEC) != 0;
#endif
  if (failed) throw std::runtime_error("cannot make a pipe");
}

struct PipedChild {
  ProcessId id;  // -1 if it could not start
  int requests, answers;
};

// `command_for` is given the numbers of the child's two descriptors, its input and its output, and
// returns the words of the command.
template <class CommandFor>
PipedChild spawn_with_pipes(CommandFor command_for) {
  int down[2], up[2];
  open_private_pipe(down);
  open_private_pipe(up);
  const int input = dup(down[0]), output = dup(up[1]);  // only duplicates reach the child
  const ProcessId id = spawn(command_for(std::to_string(input), std::to_string(output)));
  for (const int unused : {down[0], up[1], input, output}) close(unused);
  return {id, down[1], up[0]};
}

}  // namespace quirk

// Events and waits in words.
#pragma once

#include <string>

#include "diagnose/stall.h"

namespace cuquirks::diagnose {

inline double in_us(Nanoseconds time) { return static_cast<double>(time) / 1e3; }
// "4.81 µs", "3.01 ms"
std::string format_time(Nanoseconds time);

// A kernel's name without return type, namespaces, template arguments and parameters. It may
// still be mangled.
std::string short_name(std::string_view kernel_name);
// "<<<64,256>>>", in blocks and threads; empty if the trace does not give them.
std::string grid_text(const Event& kernel);
// "1 MiB download", "kernel spin", "cudaFree"
std::string noun_for(const Timeline& timeline, EventIndex event);
// "stream 13's kernel spin"
std::string owned_noun_for(const Timeline& timeline, EventIndex event);
// "the kernel spin on stream 13 waited 5.00 ms", "cudaFree blocked its thread for 5.00 ms"
std::string victim_waited(const Timeline& timeline, const Stall& stall);
// "... on copy channel 14, behind stream 13's 4 KiB download, which waited for the kernel spin
// ahead of it"
std::string queued_behind(const Timeline& timeline, const Stall& stall);

}  // namespace cuquirks::diagnose

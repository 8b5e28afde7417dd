// The sections that both kinds of report have, as Markdown.
#pragma once

#include <string>

#include "bundle/bundle.h"
#include "bundle/minimal_program.h"
#include "common/document.h"

namespace cuquirks::bundle {

// Text from a result, in which nothing is markup. An empty paragraph gives nothing.
std::string paragraph(const std::string& text);
std::string table(Grid grid);
std::string code_block(const std::string& language, const std::string& code);

// "NVIDIA H100 with driver 580.65.06".
std::string gpu_and_driver(const Result& result);

// The commands that build and run ./NAME, for Linux and for Windows.
std::string build_steps(const std::string& name, const MinimalProgram& program);
// `exit_codes` says what its exit codes mean.
std::string minimal_program_section(const MinimalProgram& program, const std::string& exit_codes);

// `finding` is a paragraph. The table has both outcomes, and whatever else differs between the
// runs.
std::string drivers_section(const std::string& finding, const Result& baseline,
                            const std::string& outcome_before, const Result& result,
                            const std::string& outcome);
// That paragraph, for something that got worse.
std::string regression_finding(const Result& baseline, const Result& result);

std::string system_section(const Result& result, const Variables& environment);
std::string attachments_section(const Files& attachments);

}  // namespace cuquirks::bundle

// An experiment's evidence as a figure, which scripts/plot.py draws.
#pragma once

#include <string>

namespace cuquirks {

// `result_json` is the text of a result that has the experiment. Throws std::runtime_error with the
// reason that there is no figure.
std::string timeline_png(const std::string& case_name, const std::string& experiment,
                         const std::string& result_json);

}  // namespace cuquirks

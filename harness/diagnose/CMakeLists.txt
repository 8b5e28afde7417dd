cuquirks_add_module(FOLDERS evidence rules LINK cuquirks_results cuquirks_trace)

# The list of rules and the cases' cures are generated, so that neither is kept by hand.
file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
list(TRANSFORM rules REPLACE "^.*/([^/]+)\\.cpp$" "\\1")
list(JOIN rules ", " rule_names)
list(JOIN rules ", &" rule_addresses)
file(CONFIGURE OUTPUT all_rules.cpp CONTENT [[
#include "diagnose/rule.h"
namespace cuquirks::diagnose {
extern const Rule @rule_names@;
std::vector<const Rule*> all_rules() { return {&@rule_addresses@}; }
}
]] @ONLY)

file(GLOB case_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cases/*/*.cu")
add_custom_command(OUTPUT declared_cases.cpp
  COMMAND "${CMAKE_COMMAND}" "-DCASES=${PROJECT_SOURCE_DIR}/cases" -DOUT=declared_cases.cpp
    -P "${CMAKE_CURRENT_SOURCE_DIR}/ListCures.cmake"
  DEPENDS ListCures.cmake ${case_sources} VERBATIM)

set(generated "${CMAKE_CURRENT_BINARY_DIR}/all_rules.cpp"
  "${CMAKE_CURRENT_BINARY_DIR}/declared_cases.cpp")
target_sources(cuquirks_diagnose PRIVATE ${generated})
set_source_files_properties(${generated} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The program behind the tests labelled `minimal`. Like those of the cases, they need no GoogleTest.
add_library(minimal_trials STATIC trials.cpp)
target_link_libraries(minimal_trials PUBLIC cuquirks_report)
add_executable(check_minimal main.cpp)
target_link_libraries(check_minimal PRIVATE minimal_trials)
set_target_properties(check_minimal PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CUQUIRKS_BIN_DIR}")

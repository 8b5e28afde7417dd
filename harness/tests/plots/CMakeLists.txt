# Python is looked for when the test runs, so installing matplotlib needs no new configuration.
if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME plots_tests COMMAND "${CMAKE_COMMAND}" "-DTESTS=${PROJECT_SOURCE_DIR}/scripts/tests"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/RunPytest.cmake")
  # It is the longest test, and its cost makes ctest start it first.
  set_tests_properties(plots_tests PROPERTIES LABELS unit TIMEOUT 600 COST 100
    ENVIRONMENT "CUQUIRKS=$<TARGET_FILE:cuquirks>"
    SKIP_REGULAR_EXPRESSION "skipped: no Python")
endif()

cuquirks_add_unit_tests(cuquirks_run)

add_executable(fake_traced_case programs/fake_traced_case.cpp)
target_link_libraries(fake_traced_case PRIVATE cuquirks_os)
target_compile_definitions(evidence_tests PRIVATE FAKE_CASE="$<TARGET_FILE:fake_traced_case>")
add_dependencies(evidence_tests fake_traced_case)

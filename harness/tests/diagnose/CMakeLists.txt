cuquirks_add_unit_tests(cuquirks_report ZLIB::ZLIB $<TARGET_NAME_IF_EXISTS:SQLite::SQLite3>)

set_tests_properties(diagnose_tests PROPERTIES ENVIRONMENT "GTEST_FILTER=-*.Large*")
add_test(NAME large_traces COMMAND diagnose_tests --gtest_brief=1 "--gtest_filter=*.Large*")
set_tests_properties(large_traces PROPERTIES LABELS slow TIMEOUT 600)

# For ctest, by way of CaseTests.cmake: a test for each of `cases`, labelled with the tags that its
# program in `case_folder` describes. A case that was not built has none, and its test says why.
foreach(name IN LISTS cases)
  set(labels gpu)
  execute_process(COMMAND "${case_folder}/${name}" --describe OUTPUT_VARIABLE description
    ERROR_QUIET TIMEOUT 60)
  string(JSON count ERROR_VARIABLE undescribed LENGTH "${description}" tags)
  while(count GREATER 0)
    math(EXPR count "${count} - 1")
    string(JSON tag GET "${description}" tags ${count})
    list(APPEND labels "${tag}")
  endwhile()
  add_test(${name} "${cuquirks}" run ${name} --ctest)
  # Serial, since a busy CPU distorts a measurement as a busy GPU does.
  set_tests_properties(${name} PROPERTIES
    LABELS "${labels}" FIXTURES_SETUP ${name} RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 900)
endforeach()

# Builds every folder of cases/, gives each a test, and ends ctest with the table of verdicts.

include(Cases)
include(MinimalTests)

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cases/*/*.cu")
list(FILTER sources EXCLUDE REGEX "/minimal(-[^/]*)?[.]cu$")
add_custom_target(cases)
set(case_names "")
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  cuquirks_add_case("${source}" FOLDER "${PROJECT_BINARY_DIR}/libexec/cuquirks/cases")
  if(TARGET ${name})
    add_dependencies(cases ${name})
  endif()

  list(APPEND case_names ${name})

  cmake_path(GET source PARENT_PATH folder)
  cuquirks_add_minimal_programs("${folder}" "${name}-gpu0.json")
endforeach()

# The tests of the cases are added as ctest starts, since only a built case can tell its tags.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/case-tests.cmake" CONTENT "
set(cases [[${case_names}]])
set(case_folder [[${CUQUIRKS_LIBEXEC_DIR}/cases]])
set(cuquirks [[${CUQUIRKS_BIN_DIR}/cuquirks${CMAKE_EXECUTABLE_SUFFIX}]])
include([[${CMAKE_CURRENT_LIST_DIR}/AddCaseTests.cmake]])
")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/case-tests.cmake")

# ctest runs this file as it starts, and its tests inherit the variable.
file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/CTestCustom.cmake" CONTENT "
string(RANDOM LENGTH 16 token)
foreach(temporary IN ITEMS /tmp \"\$ENV{TEMP}\" \"\$ENV{TMPDIR}\")
  if(IS_DIRECTORY \"\${temporary}\")
    set(ENV{CUQUIRKS_CTEST_FOLDER} \"\${temporary}/cuquirks-ctest-\${token}\")
  endif()
endforeach()
set(CTEST_CUSTOM_POST_TEST
  [[\"${CUQUIRKS_BIN_DIR}/cuquirks\" merge --ctest --out \"${PROJECT_BINARY_DIR}/results\"]])
")

# Builds every folder of cases/, gives each a test, and ends ctest with the table of verdicts.

include(Cases)
include(MinimalTests)

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cases/*/*.cu")
list(FILTER sources EXCLUDE REGEX "/minimal(-[^/]*)?[.]cu$")
add_custom_target(cases)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  cuquirks_add_case("${source}" FOLDER "${PROJECT_BINARY_DIR}/libexec/cuquirks/cases")
  if(TARGET ${name})
    add_dependencies(cases ${name})
  endif()

  file(STRINGS "${source}" tags REGEX "\\.tags = " LIMIT_COUNT 1)
  string(REGEX MATCHALL "\"[a-z-]+\"" tags "${tags}")
  string(REPLACE "\"" "" tags "${tags}")
  add_test(NAME ${name} COMMAND cuquirks run ${name} --ctest)
  # Serial, since a busy CPU distorts a measurement as a busy GPU does.
  set_tests_properties(${name} PROPERTIES
    LABELS "gpu;${tags}" FIXTURES_SETUP ${name} RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 900)

  cmake_path(GET source PARENT_PATH folder)
  cuquirks_add_minimal_programs("${folder}" "${name}-gpu0.json")
endforeach()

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

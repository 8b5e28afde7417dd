# Builds the cases' minimal programs, and holds each against the harness's verdicts.

add_custom_target(minimal_programs)

# cuquirks_add_minimal_programs(folder result): each minimal*.cu of a case's folder becomes
# libexec/cuquirks/minimal/CASE/STEM, and a test CASE/STEM that reads the result which the case's
# own test writes under that name in CUQUIRKS_CTEST_FOLDER.
function(cuquirks_add_minimal_programs folder result)
  cmake_path(GET folder FILENAME case)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/minimal*.cu")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM stem)
    cuquirks_read_libraries("${source}" libraries missing)
    if(missing)
      message(STATUS "${case}/${stem} is left out: it needs ${missing}")
      continue()
    endif()

    set(target ${case}-${stem})
    add_executable(${target} "${source}")
    target_link_libraries(${target} PRIVATE ${libraries})
    set_target_properties(${target} PROPERTIES CUDA_STANDARD 17 OUTPUT_NAME ${stem}
      RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/libexec/cuquirks/minimal/${case}>")
    add_dependencies(minimal_programs ${target})

    add_test(NAME ${case}/${stem}
      COMMAND check_minimal "${result}" ${case} ${stem}.cu "$<TARGET_FILE:${target}>")
    set_tests_properties(${case}/${stem} PROPERTIES
      LABELS minimal FIXTURES_REQUIRED ${case} RUN_SERIAL ON SKIP_RETURN_CODE 77 TIMEOUT 900)
    if(WIN32)
      # CUPTI's DLL is copied beside the cases.
      set_tests_properties(${case}/${stem} PROPERTIES ENVIRONMENT_MODIFICATION
        "PATH=path_list_prepend:${PROJECT_BINARY_DIR}/libexec/cuquirks/cases")
    endif()
  endforeach()
endfunction()

# A module is a folder of harness/ that builds into one library, cuquirks_<folder>.

# Compiles a target's sources in a few large units. The JSON, CLI11 and GoogleTest headers cost
# seconds a file, so this is several times faster; file-local names must be unique within a module.
function(cuquirks_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
endfunction()

# cuquirks_add_module([FOLDERS subfolder...] [LINK library...])
function(cuquirks_add_module)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "" "FOLDERS;LINK")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME module)
  list(TRANSFORM arg_FOLDERS APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${arg_FOLDERS})
  add_library(cuquirks_${module} STATIC ${sources})
  target_include_directories(cuquirks_${module} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness>")
  target_link_libraries(cuquirks_${module} PUBLIC ${arg_LINK})
  # -O3 takes a fifth longer to compile. The cases and the recorder are no modules, and keep it.
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O3")
    target_compile_options(cuquirks_${module} PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
  cuquirks_unite(cuquirks_${module})
endfunction()

# Adds every subfolder that has a CMakeLists.txt, so that there is no list to keep.
function(cuquirks_add_subfolders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# cuquirks_register_tests(program filter [label]): the program's tests that pass the filter, each
# as PROGRAM.SUITE.TEST. They are listed as ctest starts, so that building runs no program.
function(cuquirks_register_tests program filter)
  set(labels unit ${ARGN})
  if(CMAKE_CROSSCOMPILING)
    # An emulator takes longer to start than most tests take to run.
    string(JOIN "." name ${program} ${ARGN})
    add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 "--gtest_filter=${filter}")
    set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 600)
    return()
  endif()
  # A list would not survive as one value, but ctest adds up repeated labels.
  list(TRANSFORM labels PREPEND "LABELS;")
  include(GoogleTest)
  gtest_discover_tests(${program} TEST_PREFIX "${program}." TEST_FILTER "${filter}" NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES ${labels} TIMEOUT 600)
endfunction()

# cuquirks_add_unit_tests(library... [SLOW filter]): the .cpp files of this folder as one test
# program. The tests that pass GoogleTest's filter also get the label `slow`.
function(cuquirks_add_unit_tests)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "SLOW" "")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME module)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${module}_tests ${sources})
  target_link_libraries(${module}_tests PRIVATE ${arg_UNPARSED_ARGUMENTS}
    cuquirks_support GTest::gtest_main)
  # Optimising assertions takes longer than running them.
  target_compile_options(${module}_tests PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
  cuquirks_unite(${module}_tests)
  add_dependencies(${module}_tests cuquirks)
  cuquirks_register_tests(${module}_tests "*-${arg_SLOW}")
  if(arg_SLOW)
    cuquirks_register_tests(${module}_tests "${arg_SLOW}" slow)
  endif()
endfunction()

if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()

add_executable(os_child child/main.cpp child/${system}.cpp)
target_link_libraries(os_child PRIVATE cuquirks_os)
cuquirks_unite(os_child)

add_library(os_plugin MODULE child/plugin.cpp)
set_target_properties(os_plugin PROPERTIES WINDOWS_EXPORT_ALL_SYMBOLS ON)

cuquirks_add_unit_tests(cuquirks_os)
target_sources(os_tests PRIVATE ${system}/${system}_test.cpp)
if(NOT WIN32)
  target_sources(os_tests PRIVATE posix/cpus_test.cpp posix/output_test.cpp)
endif()
target_compile_definitions(os_tests PRIVATE
  OS_CHILD="$<TARGET_FILE:os_child>" OS_PLUGIN="$<TARGET_FILE:os_plugin>")
add_dependencies(os_tests os_child os_plugin)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cuquirks ${sources})
target_link_libraries(cuquirks PRIVATE CLI11::CLI11 cuquirks_bundle)
add_dependencies(cuquirks cuquirks_share)
target_compile_definitions(cuquirks PRIVATE CUQUIRKS_VERSION="${PROJECT_VERSION}"
  CUQUIRKS_TOOLKIT_VERSION="${CUDAToolkit_VERSION}")
# At -O3, CLI11 would be the longest step of the build. -O0 would slow every module, since the linker
# keeps the first copy of each inline function, and that is the one made here.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O3")
  target_compile_options(cuquirks PRIVATE $<$<CONFIG:Release>:-O1>)
endif()
set_target_properties(cuquirks PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CUQUIRKS_BIN_DIR}")
cuquirks_unite(cuquirks)

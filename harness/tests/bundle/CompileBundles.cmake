# cmake -DBUILD=tree -DOUT=folder -DNVCC=program [-DONLY=regex] [-DCOST_STEP=n]
#       [-DPART=k -DPARTS=n] [-DHOST_COMPILER=program] [-DCUPTI=library] -P CompileBundles.cmake
# Writes the bundles, and builds those whose folder matches ONLY, by default all. With PARTS, it
# builds only the k-th of every n, so that several tests can share the work.
cmake_minimum_required(VERSION 3.25)
include("${CMAKE_CURRENT_LIST_DIR}/WriteBundles.cmake")

file(GLOB reports "${OUT}/*/*/REPORT.md")
list(FILTER reports INCLUDE REGEX "${ONLY}.*REPORT")
if(NOT reports)
  message(FATAL_ERROR "No bundle matches ${ONLY}")
endif()
if(NOT PARTS)
  set(PART 1)
  set(PARTS 1)
endif()
list(LENGTH reports count)
foreach(number RANGE ${PART} ${count} ${PARTS})
  math(EXPR position "${number} - 1")
  list(GET reports ${position} report)
  cmake_path(GET report PARENT_PATH folder)
  build_bundle("${folder}")
endforeach()

# record_all.py runs the scenes beside the Python programs. They need a GPU.
if(NOT TARGET CUDA::cupti)
  return()
endif()

add_executable(diagnose_scenes EXCLUDE_FROM_ALL scenes.cu)
set_target_properties(diagnose_scenes PROPERTIES CUDA_STANDARD 17)
target_link_libraries(diagnose_scenes PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(TARGET CUDA::cublas)
  add_executable(diagnose_busy_scenes EXCLUDE_FROM_ALL busy_scenes.cu)
  set_target_properties(diagnose_busy_scenes PROPERTIES CUDA_STANDARD 17)
  target_link_libraries(diagnose_busy_scenes PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})
endif()

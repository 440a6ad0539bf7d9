# Adds the WGSL files under a folder to a target, as a table that NAMESPACE::kernel_files() returns.
function(weft_embed_kernels target folder namespace)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake)
  set(table ${PROJECT_BINARY_DIR}/generated/${target}_kernels.cpp)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/*.wgsl)
  add_custom_command(
    OUTPUT ${table}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=${table} -DNAMESPACE=${namespace} -P ${script}
    DEPENDS ${files} ${script}
    COMMENT "Embedding the kernels of ${target}"
    VERBATIM)
  target_sources(${target} PRIVATE ${table})
endfunction()

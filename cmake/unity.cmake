# Compiles each folder's sources as one translation unit. Most of a small file's time goes into the
# standard headers and their templates, so this builds much faster.
function(weft_unite_folders target)
  if(NOT WEFT_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes the included sources for headers, where an unnamed namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  # Highway includes its file again for each instruction set, and the rest are large alone.
  list(FILTER sources EXCLUDE REGEX "/(generated/.*|fmt|simd/dispatch|[a-z0-9_]*_simd|json|http|parse)\\.cpp$")
  # WEFT_CURL replaces this file, and the rest of its folder need not be compiled again for that.
  list(FILTER sources EXCLUDE REGEX "/src/io/digest\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(REGEX REPLACE "/(posix|native|web)$" "" folder ${folder})  # too little for a unit of its own
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

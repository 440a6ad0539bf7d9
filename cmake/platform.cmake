# Sources in a folder named after a platform are compiled for that platform alone: `posix` and
# `windows`, `native` for both of them, and `web`.
function(weft_keep_platform_sources list)
  if(EMSCRIPTEN)
    set(others "windows|native")
  elseif(WIN32)
    set(others "posix|web")
  else()
    set(others "windows|web")
  endif()
  list(FILTER ${list} EXCLUDE REGEX "/(${others})/[^/]*$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

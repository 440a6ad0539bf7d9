# WEFT_SANITIZE, for every target in this build. A report ends the program.

if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      -g1)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
  # These catch an index past the end of a container or view whose memory goes on.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

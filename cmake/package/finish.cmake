# CPack runs this on the staged files of each package. An archive takes its libraries along, and a
# .deb depends on the system's.

cmake_policy(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)

set(prefix ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX})
set(doc ${prefix}/${CPACK_WEFT_DOCDIR})
set(bundled "")
if(CPACK_GENERATOR STREQUAL "DEB")
  file(COPY_FILE ${doc}/LICENSE ${doc}/copyright)
  # Debian's zsh looks for packages' completions under another name.
  if(EXISTS ${prefix}/share/zsh/site-functions)
    file(RENAME ${prefix}/share/zsh/site-functions ${prefix}/share/zsh/vendor-completions)
  endif()
elseif(CPACK_WEFT_BUNDLE)
  weft_bundle_libraries(bundled ${prefix}/${CPACK_WEFT_LIBDIR})
endif()
weft_write_notices(${doc}/licenses ${CPACK_WEFT_GPU} ${bundled})

# The native driver, and the kernels' source as a table in the library.

find_program(WEFT_CARGO cargo HINTS $ENV{HOME}/.cargo/bin)
if(NOT WEFT_CARGO)
  message(FATAL_ERROR "The GPU back end needs Rust's cargo; -DWEFT_GPU=OFF omits it")
endif()
set(WEFT_CARGO_DIR ${PROJECT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds the driver")

set(bridge ${PROJECT_SOURCE_DIR}/src/driver/native/bridge)
set(bridge_folder ${WEFT_CARGO_DIR})
set(cargo_target "")
if(WEFT_RUST_TARGET)
  string(APPEND bridge_folder /${WEFT_RUST_TARGET})
  set(cargo_target --target ${WEFT_RUST_TARGET})
elseif(CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "A cross build of the GPU back end needs cargo's target in WEFT_RUST_TARGET")
endif()
set(bridge_library
    ${bridge_folder}/release/${CMAKE_STATIC_LIBRARY_PREFIX}weft_bridge${CMAKE_STATIC_LIBRARY_SUFFIX})
set(bridge_stamp ${PROJECT_BINARY_DIR}/bridge.stamp)
file(GLOB bridge_sources CONFIGURE_DEPENDS ${bridge}/Cargo.* ${bridge}/src/*.rs)
add_custom_command(
  OUTPUT ${bridge_stamp}
  BYPRODUCTS ${bridge_library}
  COMMAND ${WEFT_CARGO} build --release --locked --manifest-path ${bridge}/Cargo.toml --target-dir
          ${WEFT_CARGO_DIR} ${cargo_target}
  COMMAND ${CMAKE_COMMAND} -E touch ${bridge_stamp}
  DEPENDS ${bridge_sources}
  COMMENT "Building the wgpu driver"
  VERBATIM)
add_custom_target(weft_bridge ALL DEPENDS ${bridge_stamp})

target_link_libraries(weft PRIVATE ${bridge_library} ${CMAKE_DL_LIBS})
if(APPLE)
  target_link_libraries(weft PRIVATE "-framework Foundation" "-framework Metal"
                                     "-framework QuartzCore" "-framework CoreGraphics" objc)
elseif(WIN32)
  target_link_libraries(weft PRIVATE bcrypt ntdll ole32 oleaut32 propsys runtimeobject userenv ws2_32)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/kernels.cmake)
weft_embed_kernels(weft ${PROJECT_SOURCE_DIR}/src/backend/gpu/kernels weft::gpu)
if(NOT CMAKE_GENERATOR MATCHES "Ninja")
  # Ninja finds the dependency through the library's path, and so compiles C++ while cargo runs.
  add_dependencies(weft weft_bridge)
endif()

// An Emscripten library: host.h, passed on to the `host` that the worker gives the module.
/* global hostBytes */

addToLibrary({
  $hostBytes: (pointer, size) => HEAPU8.subarray(pointer >>> 0, (pointer >>> 0) + (size >>> 0)),

  weft_host_request__deps: ["$hostBytes"],
  weft_host_request: (pointer, size) => Module["host"]["request"](hostBytes(pointer, size)),

  weft_host_post__deps: ["$hostBytes"],
  weft_host_post: (pointer, size) => Module["host"]["post"](hostBytes(pointer, size)),

  weft_host_attach__deps: ["$hostBytes"],
  weft_host_attach: (call, pointer, size) =>
    Module["host"]["attach"](call, hostBytes(pointer, size)),

  weft_host_read__deps: ["$hostBytes"],
  weft_host_read: (source, offset, pointer, size) =>
    Module["host"]["read"](source, offset, hostBytes(pointer, size)),

  weft_host_release: (source) => Module["host"]["release"](source),
});

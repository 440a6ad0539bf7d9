// Text on its way between wasm and the JavaScript engine. engine.h declares the calls.
/* global heldResult, textDecoder */
addToLibrary({
  $textDecoder: "new TextDecoder('utf-8', { ignoreBOM: true })",
  $readText__deps: ["$textDecoder"],
  $readText: (start, size) => textDecoder.decode(HEAPU8.subarray(start, start + size)),

  $heldResult: { bytes: null },
  $holdResult__deps: ["$heldResult"],
  $holdResult: (result) => {
    heldResult.bytes =
      typeof result === "string" ? new TextEncoder().encode(result) : new Uint8Array(result.buffer);
    return heldResult.bytes.length;
  },

  weft_text_take__sig: "vp",
  weft_text_take__deps: ["$heldResult"],
  weft_text_take: (destination) => {
    HEAPU8.set(heldResult.bytes, destination);
    heldResult.bytes = null;
  },
});

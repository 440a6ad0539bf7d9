// Split patterns on RegExp, with offsets in bytes of UTF-8.
/* global holdResult, readText, splitPatterns, toRegExp */
addToLibrary({
  $splitPatterns: "new Map()",

  weft_pattern_compile__sig: "pppp",
  weft_pattern_compile__deps: ["$holdResult", "$readText", "$splitPatterns", "$toRegExp"],
  weft_pattern_compile: (key, source, size) => {
    try {
      const pattern = toRegExp(readText(source, size));
      pattern.test(""); // the engine finds a pattern too large only when it runs
      splitPatterns.set(key, pattern);
      return holdResult("");
    } catch (error) {
      if (error.feature) return holdResult(`uses ${error.feature}, which Weft lacks on the web`);
      // The engine's message starts with the whole translated pattern.
      return holdResult(`does not compile: ${error.message.split(": ").pop()}`);
    }
  },

  weft_pattern_free__sig: "vp",
  weft_pattern_free__deps: ["$splitPatterns"],
  weft_pattern_free: (key) => splitPatterns.delete(key),

  weft_pattern_search__sig: "ppppp",
  weft_pattern_search__deps: ["$holdResult", "$readText", "$splitPatterns"],
  weft_pattern_search: (key, start, size, failed) => {
    const offsets = [];
    try {
      const text = readText(start, size);
      let index = 0;
      let offset = 0;
      const offsetOf = (later) => {
        for (; index < later; ++index) {
          const unit = text.charCodeAt(index);
          const isSurrogate = unit >= 0xd800 && unit < 0xe000;
          offset += unit < 0x80 ? 1 : unit < 0x800 || isSurrogate ? 2 : 3;
        }
        return offset;
      };
      const pattern = splitPatterns.get(key);
      let lastEnd = -1;
      for (let from = 0; from < text.length;) {
        pattern.lastIndex = from;
        const match = pattern.exec(text);
        if (!match) break;
        const end = pattern.lastIndex;
        if (end !== lastEnd) offsets.push(offsetOf(match.index), offsetOf(end));
        from = lastEnd = end;
        if (end === match.index) from += text.codePointAt(end) > 0xffff ? 2 : 1;
      }
    } catch {
      HEAPU8[failed] = 1; // out of room to backtrack
      return 0;
    }
    return holdResult(Uint32Array.from(offsets));
  },
});

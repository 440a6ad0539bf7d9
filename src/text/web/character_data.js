// Unicode's tables, as the JavaScript engine has them.
/* global holdResult, orderMarks, readText */
addToLibrary({
  weft_text_category: (code) => {
    // One group for each Category of character_data.h, in its order.
    const categories =
      /(\p{Lu})|(\p{Ll})|(\p{L})|(\p{M})|(\p{Nd})|(\p{Nl})|(\p{Pc})|([\p{No}\p{P}\p{S}])|(\p{Zs})|(\p{Z})|(.)/su;
    const character = code > 0x10ffff ? "\0" : String.fromCodePoint(code);
    return categories.exec(character).indexOf(character, 1) - 1;
  },

  weft_text_change_case: (code, upper) => {
    const character = String.fromCodePoint(code);
    const changed = [...(upper ? character.toUpperCase() : character.toLowerCase())];
    if (changed.length === 1) return changed[0].codePointAt(0);
    // The engine knows only the full mappings. These letters have a different simple one.
    if (code === 0x130) return 0x69;
    if (code === 0xdf) return 0x1e9e;
    if (code >= 0x1f80 && code <= 0x1faf) return code | 8;
    return [0x1fb3, 0x1fc3, 0x1ff3].includes(code) ? code + 9 : code;
  },

  // Sorts a run of marks by combining class, which the engine does in quadratic time. It tells a
  // class only by how it orders two marks.
  $orderMarks: (run) => {
    const swaps = (a, b) => a !== b && (a + b).normalize("NFD") !== a + b;
    const marks = [...run].flatMap((mark) => [...mark.normalize("NFD")]);
    // U+0334 has the lowest class above zero, and U+0345 the highest.
    const moving = [...new Set(marks)].filter((m) => swaps(m, "\u0334") || swaps("\u0345", m));
    moving.sort((a, b) => swaps(a, b) - swaps(b, a));
    const ranks = new Map();
    moving.forEach((mark, i) => {
      ranks.set(mark, i > 0 && !swaps(mark, moving[i - 1]) ? ranks.get(moving[i - 1]) : i + 1);
    });
    let stretch = 0; // no mark passes one of class zero
    return marks
      .map((mark) => ({ mark, stretch: ranks.has(mark) ? stretch : ++stretch }))
      .sort((a, b) => a.stretch - b.stretch || (ranks.get(a.mark) ?? 0) - (ranks.get(b.mark) ?? 0))
      .map(({ mark }) => mark)
      .join("");
  },

  weft_text_nfc__sig: "ppp",
  weft_text_nfc__deps: ["$holdResult", "$orderMarks", "$readText"],
  weft_text_nfc: (text, size) =>
    holdResult(
      readText(text, size)
        .replace(/\p{M}{64,}/gu, orderMarks)
        .normalize("NFC"),
    ),
});

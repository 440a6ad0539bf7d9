// Seeded text that is hard to tokenize. It keeps to characters of Unicode 10, on which the tables
// of every supported engine and library agree.

const fragments = [
  ..."'s 'S 'ſ 't 'RE 've 'Ll 'd 'M k K \u212a ab abab İ ß ǅ É é ς 1 1234567 ² Ⅳ ٣ _ - .".split(
    " ",
  ),
  ..."   \t\n\n\r\v\f\x1c\x85\xa0\u1680\u180e\u2003\u200b\u200d\u2028\u2029\u3000\ufeff\ufffd",
  ...["\r\n", "  \n ", "e\u0301", "\u1112\u1161\u11ab", "\u212b", "🙂", "\u{10ffff}", "\ue000"],
];

const ranges = [
  [0x01, 0x7f],
  [0x61, 0x7a],
  [0x80, 0x24f], // Latin
  [0x300, 0x377], // marks
  [0x3a3, 0x52f], // Greek and Cyrillic
  [0x620, 0x6ff], // Arabic
  [0x900, 0x97f], // Devanagari
  [0x1f00, 0x1fff], // accented Greek
  [0x2000, 0x2064], // punctuation
  [0x3041, 0x30ff], // kana
  [0x4e00, 0x9fa5], // Han
  [0xac00, 0xd7a3], // Hangul
  [0x10400, 0x1044f], // Deseret, which has case
  [0x1d400, 0x1d7ff], // mathematical letters and digits
  [0x1f600, 0x1f64f], // emoji
  [0x20000, 0x2a6d6], // Han
];

export function randomText(seed, parts) {
  let state = seed;
  const below = (count) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * count);
  };
  const part = () => {
    if (below(3) > 0) return fragments[below(fragments.length)];
    const [first, last] = ranges[below(ranges.length)];
    const codes = Array.from({ length: 1 + below(3) }, () => first + below(last - first + 1));
    return String.fromCodePoint(...codes);
  };
  // A file's first character must not be a byte-order mark, which the native command would drop.
  return `a${Array.from({ length: parts }, part).join("")}`;
}

// From the patterns that to_pcre2_dialect gives to the RegExp with the same meaning. Node 20 has
// no (?i:...), and no engine has possessive counts or atomic groups, so these are spelled out.
/* global caseVariants, patternReader, refusePattern, translateSet, translateToken */
addToLibrary({
  $refusePattern: (feature) => {
    throw Object.assign(new Error(feature), { feature });
  },

  // take(regexp) consumes a match of a sticky expression, or gives null.
  $patternReader: (source) => {
    let at = 0;
    return {
      done: () => at === source.length,
      take: (expression) => {
        expression.lastIndex = at;
        const match = expression.exec(source);
        if (match) at = expression.lastIndex;
        return match;
      },
    };
  },

  // The characters that equal one of a set's `members` when case is ignored.
  $caseVariants: (members) => {
    if (!caseVariants.cased) {
      const planes = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code));
      caseVariants.cased = planes.join("").replace(/\P{Changes_When_Casemapped}/gu, "");
    }
    return caseVariants.cased.match(new RegExp(`[${members}]`, "giu"))?.join("") ?? "";
  },

  // One character or escape, as members of a set. `single` tells a character from a property.
  $translateToken__deps: ["$refusePattern"],
  $translateToken: (reader) => {
    const { take } = reader; // Emscripten loses a function that unpacks its parameter
    const single = (code) => ({ members: `\\u{${code.toString(16)}}`, single: true });
    let match;
    if ((match = take(/\\([pP])(?:\{(\^?)([^}]*)\}|([A-Z]))/y))) {
      const negated = (match[1] === "P") !== (match[2] === "^");
      const name = (match[3] ?? match[4]).replace("L&", "LC");
      if (!/^([A-Z][a-zC]?|sc:\w+)$/.test(name)) refusePattern(match[0]);
      const property = name.replace(/sc:(.)/, (_, initial) => `sc=${initial.toUpperCase()}`);
      return { members: `\\${negated ? "P" : "p"}{${property}}` };
    }
    if (take(/\\d/y)) return { members: "\\p{Nd}" };
    if (take(/\\D/y)) return { members: "\\P{Nd}" };
    // Left only inside a set. PCRE2 counts U+180E as a space there.
    if (take(/\\S/y)) refusePattern("\\S inside a class");
    if ((match = take(/\\x(?:\{([\da-fA-F]+)\}|([\da-fA-F]{1,2}))/y))) {
      return single(parseInt(match[1] ?? match[2], 16));
    }
    if ((match = take(/\\([tnfrae])/y))) {
      return single({ t: 9, n: 10, f: 12, r: 13, a: 7, e: 27 }[match[1]]);
    }
    if ((match = take(/\\([\da-zA-Z]|$)/y))) refusePattern(match[0]);
    if (!(match = take(/\\?(.)/suy))) refusePattern("an unclosed bracket");
    return single(match[1].codePointAt(0));
  },

  // Reads on from the opening bracket.
  $translateSet__deps: ["$caseVariants", "$translateToken"],
  $translateSet: (reader, caseless) => {
    const sign = reader.take(/\^?/y)[0];
    let characters = "";
    let properties = "";
    do {
      const { members, single } = translateToken(reader);
      const range = reader.take(/-(?!\])/y) ? `-${translateToken(reader).members}` : "";
      if (single) characters += members + range;
      else properties += members + range;
    } while (!reader.take(/\]/y));
    return `[${sign}${characters}${properties}${caseless ? caseVariants(characters) : ""}]`;
  },

  $toRegExp__deps: [
    "$caseVariants",
    "$patternReader",
    "$refusePattern",
    "$translateSet",
    "$translateToken",
  ],
  $toRegExp: (source) => {
    const maxDepth = 250; // as PCRE2
    const reader = patternReader(source);
    const { take } = reader;
    let names = 0;
    let choices = 0; // alternatives and open counts so far

    // A lookahead never backtracks, so matching again what it captured is atomic.
    const atomic = (body) => `(?:(?=(?<g${++names}>${body}))\\k<g${names}>)`;

    const group = (scope) => {
      if (scope.depth === maxDepth) refusePattern(`groups nested over ${maxDepth} deep`);
      const [, kind = "", flag] = take(/(\?(?:[:=!>]|<[=!]|<\w+>|(-?i):))?/y);
      const unknown = kind === "" && take(/[?*].?/suy);
      if (unknown) refusePattern(`(${unknown[0]}`);
      const body = alternatives({
        depth: scope.depth + 1,
        caseless: flag ? flag === "i" : scope.caseless,
        behind: scope.behind || /<[=!]/.test(kind),
      });
      if (!take(/\)/y)) refusePattern("an unclosed parenthesis");
      if (kind === "?>") return possess(body, scope);
      return /[=!]/.test(kind) ? `(${kind}${body})` : `(?:${body})`;
    };

    const possess = (body, scope) =>
      scope.behind ? refusePattern("an atomic part in a lookbehind") : atomic(body);

    const atom = (scope) => {
      if (take(/\(/y)) return group(scope);
      if (take(/\[/y)) return translateSet(reader, scope.caseless);
      // PCRE2 ends a line at \n alone, and starts none after the last.
      if (take(/\./y)) return "[^\\n]";
      if (take(/\^/y)) return "(?:^|(?<=\\n)(?!$))";
      if (take(/\$/y)) return "(?=\\n|$)";
      if (take(/\\A/y)) return "^";
      if (take(/\\z/y)) return "$";
      if (take(/\\Z/y)) return "(?=\\n?$)";
      if (take(/[?*+]/y)) refusePattern("a count of nothing");
      const { members, single } = translateToken(reader);
      return `[${members}${single && scope.caseless ? caseVariants(members) : ""}]`;
    };

    const repeated = (scope) => {
      const choicesBefore = choices;
      const body = atom(scope);
      const [, count, manner] = take(/([?*+]|\{\d+(?:,\d*)?\})([?+]?)/y) ?? [];
      if (!count) return body;
      // RegExp has no limit on its steps, and these can take exponentially many.
      if (count !== "?" && choices > choicesBefore) {
        refusePattern("a repeated group that holds a choice or a count");
      }
      if (!/^\{\d+\}$/.test(count)) ++choices;
      return manner === "+" ? possess(body + count, scope) : body + count + manner;
    };

    const alternatives = (scope) => {
      let out = "";
      while (!reader.done() && !take(/(?=\))/y)) {
        const option = take(/\(\?(-?)i\)/y);
        if (option) {
          scope.caseless = !option[1];
        } else if (take(/\|/y)) {
          out += "|";
          ++choices;
        } else {
          out += repeated(scope);
        }
      }
      return out;
    };

    const translated = alternatives({ depth: 0, caseless: false, behind: false });
    if (!reader.done()) refusePattern("an unopened parenthesis");
    return new RegExp(translated, "gu");
  },
});

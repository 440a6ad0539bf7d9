/**
 * Each rule lists its choices, between bars. In a choice, {name} expands that rule afresh, and
 * {=name} once for the whole paragraph, so that a tale keeps its hero.
 */
export type Grammar = { paragraph: string } & Record<string, string>;

/** Paragraphs of at least `length` characters in all, the same at every call. */
export function compose(grammar: Grammar, length: number): string {
  let state = 1;
  const below = (count: number) => {
    state = (state * 48271) % 2147483647; // Lehmer's generator
    return state % count;
  };

  const expand = (name: string, kept: Map<string, string>): string => {
    const choices = (grammar[name] ?? name).split("|");
    return (choices[below(choices.length)] ?? "").replace(
      /\{(=?)(\w+)\}/g,
      (_, keep: string, rule: string) => {
        if (!keep) return expand(rule, kept);
        const text = kept.get(rule) ?? expand(rule, kept);
        kept.set(rule, text);
        return text;
      },
    );
  };

  let text = "";
  while (text.length < length) text += `${expand("paragraph", new Map())}\n\n`;
  return text.replace(
    /(^|[.?]"? |\n)([a-z])/g,
    (_, before: string, letter: string) => before + letter.toUpperCase(),
  );
}

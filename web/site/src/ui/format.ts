const formatter = (options: Intl.NumberFormatOptions) => {
  const format = new Intl.NumberFormat("en", options);
  return (value: number) => format.format(value);
};

export const whole = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1 });
const threeDigits = formatter({ maximumSignificantDigits: 3 });

export function bytes(count: number): string {
  const units = ["bytes", "kB", "MB", "GB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), units.length - 1);
  return `${threeDigits(count / 1000 ** power)} ${units[power]}`;
}

export const speed = (tokensPerSecond: number) => `${threeDigits(tokensPerSecond)} tokens/s`;

export const counted = (count: number, noun: string) =>
  `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A token on its own, with its white space made visible. */
export const spelled = (token: string) =>
  token.replaceAll(" ", "·").replaceAll("\n", "↵").replaceAll("\t", "⇥") || "∅";

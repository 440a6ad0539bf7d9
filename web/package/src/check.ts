// Checks of arguments, which may come from untyped JavaScript. C++ checks their ranges.
import { WeftError } from "./errors.js";

export interface Rule<T = unknown> {
  expected: string;
  accepts(value: unknown): value is T;
}

export function rule<T>(expected: string, accepts: (value: unknown) => boolean): Rule<T> {
  return { expected, accepts: accepts as Rule<T>["accepts"] };
}

export function oneOf<T extends string>(...choices: T[]): Rule<T> {
  const expected = `one of ${choices.map((choice) => `"${choice}"`).join(", ")}`;
  return rule(expected, (value) => choices.includes(value as T));
}

export function arrayOf<T>(item: Rule<T>): Rule<T[]> {
  const accepts = (value: unknown) => Array.isArray(value) && [...value].every(item.accepts);
  return rule(`an array in which each is ${item.expected}`, accepts);
}

export const text = rule<string>("a string", (value) => typeof value === "string");
export const boolean = rule<boolean>("true or false", (value) => typeof value === "boolean");
export const number = rule<number>("a finite number", Number.isFinite);
export const count = rule<number>(
  "a whole number, 0 or more",
  (value) => Number.isSafeInteger(value) && (value as number) >= 0,
);
export const callback = rule("a function", (value) => typeof value === "function");
export const signal = rule<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal);
export const blob = rule<Blob>("a Blob", (value) => value instanceof Blob);

function describe(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (Array.isArray(value)) return `[${value.slice(0, 8).map(describe).join(", ")}]`;
  if (typeof value === "function") return "a function";
  if (ArrayBuffer.isView(value)) return `this ${value.constructor.name}`;
  return typeof value === "object" && value !== null ? "an object" : String(value);
}

export function refuse(name: string, expected: string, value: unknown): never {
  throw new WeftError("argument", `[weft] ${name} must be ${expected}, not ${describe(value)}`);
}

export function checked<T>(name: string, value: unknown, by: Rule<T>): T {
  return by.accepts(value) ? value : refuse(name, by.expected, value);
}

/** An array or a typed array of token ids. */
export function checkedIds(name: string, value: unknown): number[] {
  const ids = ArrayBuffer.isView(value) ? Array.from(value as Int32Array) : value;
  return [...checked(name, ids, arrayOf(count))];
}

/** Refuses an option that has no rule. Returns those that the worker can take: no callback or signal. */
export function checkedOptions<Options extends object>(
  options: Options | undefined,
  rules: Record<keyof Options, Rule>,
): Record<string, unknown> {
  if (options === undefined) return {};
  if (typeof options !== "object" || options === null) refuse("the options", "an object", options);
  const values: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    if (!Object.hasOwn(rules, name)) {
      const known = Object.keys(rules).join(", ");
      throw new WeftError("argument", `[weft] there is no option "${name}"; there are ${known}`);
    }
    const by = rules[name as keyof Options];
    checked(name, value, by);
    if (by !== callback && by !== signal) values[name] = Array.isArray(value) ? [...value] : value;
  }
  return values;
}

/** For GenerateOptions, without `context`. */
export const replyRules = {
  maxTokens: count,
  temperature: number,
  topK: count,
  topP: number,
  minP: number,
  repetitionPenalty: number,
  seed: count,
  stop: arrayOf(text),
  endIds: arrayOf(count),
  signal,
};
export const generateRules = { ...replyRules, context: count };

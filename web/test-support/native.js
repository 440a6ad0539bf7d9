// The native `weft` command, which makes the tests' models and says what is right.
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const weftProgram = resolve(root, process.env.WEFT_BIN ?? "build/weft");

/** Runs `weft ARGS… --device cpu --json`, and returns what it prints. */
export function weft(...args) {
  const all = [...args.map(String), "--device", "cpu", "--threads", "1", "--json"];
  const stdio = ["ignore", "pipe", "pipe"];
  return JSON.parse(execFileSync(weftProgram, all, { encoding: "utf8", stdio }));
}

/** What native Weft adds to a prompt of text or ids: greedily, unless `flags` say otherwise. */
export function nativeCompletion(model, prompt, maxTokens, ...flags) {
  const start = typeof prompt === "string" ? ["--prompt", prompt] : ["--ids", prompt.join(",")];
  const result = weft("generate", model, ...start, "--max-tokens", maxTokens, ...flags);
  return {
    promptTokens: result.tokens.slice(0, result.prompt_len),
    tokens: result.tokens.slice(result.prompt_len),
    probabilities: result.steps.map((step) => step.probability),
    wholeText: result.text,
  };
}

import { type ErrorCode, WeftError } from "weft";

/** A failure in the user's terms. The site throws one for the input that it refuses itself. */
export class Problem extends Error {
  readonly advice: string;
  /** The library's own words. */
  readonly detail: string | undefined;

  constructor(title: string, advice: string, detail?: string) {
    super(title);
    this.advice = advice;
    this.detail = detail;
  }
}

const unexpected = ["Something went wrong", "Try again, or reload the page."] as const;

const wording: Record<ErrorCode, readonly [title: string, advice: string]> = {
  "no-gpu": [
    "WebGPU is not available here",
    "It needs a recent browser, a GPU that the browser allows, and a page on HTTPS or localhost. " +
      "Everything works on the CPU too, more slowly.",
  ],
  "device-lost": [
    "The GPU was lost",
    "The system took it back, as it may after sleep or when memory runs short. " +
      "The models on it are gone, but what you typed is kept.",
  ],
  "out-of-memory": [
    "That is too large for this device",
    "Try a smaller or quantized model, unload the one in use, or check the memory limit in Settings.",
  ],
  format: ["Weft cannot read that file", "It is of another kind, damaged or incomplete."],
  unsupported: ["Weft does not support that", ""],
  "not-found": ["Something needed was not found", "Check the name, or that no file is missing."],
  network: [
    "The download failed",
    "Check the address and your connection. The server must allow other sites to read it (CORS).",
  ],
  argument: ["Weft cannot work with that", ""],
  diverged: ["The training diverged", "Start again with a lower learning rate."],
  closed: ["That model is no longer loaded", "Load it again."],
  internal: unexpected,
};

export function problemFor(code: ErrorCode, detail: string): Problem {
  return new Problem(...wording[code], detail);
}

export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof WeftError) return problemFor(error.code, error.message);
  return problemFor("internal", error instanceof Error ? error.message : String(error));
}

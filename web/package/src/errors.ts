import type { ErrorCode } from "./types.js";

export class WeftError extends Error {
  override readonly name = "WeftError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

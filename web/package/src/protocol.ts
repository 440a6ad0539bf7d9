// The messages between the main thread and the worker.
import type { ErrorCode } from "./types.js";

/** JSON values, and anywhere among them a Binary, which C++ reads with Call::bytes. */
export type Args = Record<string, unknown>;

/** A file that Node reads in place. */
export interface FilePath {
  $path: string;
}

/** Reads by range, without waiting. */
export interface Reader {
  size: number;
  /** Fills all of `destination`, or throws. */
  read(offset: number, destination: Uint8Array): void;
  close?(): void;
}

/** Made inside the worker alone. `name` stands for the bytes in errors. */
export interface NamedReader {
  $open(): Reader;
  name: string;
}

export type Binary = Blob | Uint8Array | FilePath | NamedReader;

export interface Request {
  id: number;
  /** Left out of a message that cancels a call under way. */
  command?: string;
  args?: Args;
  cancelled?: boolean;
}

export type Reply =
  | { id: number; item: unknown }
  | { id: number; result: unknown }
  | { id: number; error: { code: ErrorCode; message: string } }
  | { log: string; level: "info" | "warning" }
  /** The worker can do nothing more. A GPU that runs out of memory is lost too. */
  | { fatal: { code: ErrorCode; message: string; outOfMemory?: boolean } };

export function isBinary(value: unknown): value is Binary {
  if (value instanceof Blob || value instanceof Uint8Array) return true;
  return typeof value === "object" && value !== null && ("$path" in value || "$open" in value);
}

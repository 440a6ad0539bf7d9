// What the worker does differently in a browser and under Node.
import type { Binary, FilePath, Reader, Reply } from "../protocol.js";

export type StoredFile = Blob | FilePath;

/** Where downloads are kept, by URL. A version is any text that changes when the file does. */
export interface Store {
  /** The file in that version, or in any if none is given. */
  find(url: string, version?: string): Promise<StoredFile | undefined>;
  /** Whether keep() has a chance. */
  hasRoom(bytes: number): Promise<boolean>;
  /** Keeps all of the body, or throws and keeps nothing. */
  keep(url: string, version: string, body: ReadableStream<Uint8Array>): Promise<StoredFile>;
  remove(url: string): Promise<void>;
  clear(): Promise<void>;
  /** Holds a body outside the cache, until `discard` is called. */
  hold(body: ReadableStream<Uint8Array>): Promise<{ file: StoredFile; discard?(): Promise<void> }>;
}

/** Files that are at hand, by name, and the one among them that was asked for. */
export interface Listing {
  files: Record<string, Binary>;
  chosen?: string;
}

export interface WorkerPlatform {
  post(reply: Reply, transfer?: ArrayBuffer[]): void;
  /** Resolves once the messages that have arrived are handled. */
  nextTask(): Promise<void>;
  /** The bytes of weft.wasm, where it cannot be fetched. */
  wasm?(): Promise<Uint8Array>;
  /** What navigator.gpu is. Throws "no-gpu". */
  gpu(): Promise<unknown>;
  open(file: StoredFile): Reader;
  /** The folder that a path under Node names, or that holds it. */
  list?(path: string): Promise<Listing>;
  store: Store;
}

// What the worker does differently in a browser and under Node.
import type { Binary, FilePath, Reply } from "../protocol.js";

/** Reads a Binary by range, without waiting. */
export interface Reader {
  size: number;
  /** Fills all of `destination`, or throws. */
  read(offset: number, destination: Uint8Array): void;
  close?(): void;
}

/** What a download was kept with, to ask the server whether it has changed. */
export interface Version {
  etag?: string;
  modified?: string;
  size?: number;
}

export interface Kept {
  file: Blob | FilePath;
  version: Version;
}

/** Where downloads are kept, by URL. */
export interface Store {
  find(url: string): Promise<Kept | undefined>;
  /** Keeps all of the body, or throws and keeps nothing. */
  keep(url: string, version: Version, body: ReadableStream<Uint8Array>): Promise<Kept>;
  /** Holds a body for one load, outside the cache. `discard` may precede the last read. */
  hold(body: ReadableStream<Uint8Array>): Promise<{ file: Blob | FilePath; discard?(): void }>;
  remove(url: string): Promise<void>;
  clear(): Promise<void>;
}

export interface WorkerPlatform {
  post(reply: Reply, transfer?: ArrayBuffer[]): void;
  /** Resolves once the messages that have arrived are handled. */
  nextTask(): Promise<void>;
  /** What navigator.gpu is. Throws "no-gpu". */
  gpu(): Promise<unknown>;
  open(file: Exclude<Binary, Uint8Array>): Reader;
  /** The files that a path under Node stands for, by name. */
  list?(path: string): Promise<Record<string, FilePath>>;
  store: Store;
}

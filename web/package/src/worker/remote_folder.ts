// A model's folder on a server, seen through the cache.
import { messageOf, WeftError } from "../errors.js";
import type { Binary, Reader } from "../protocol.js";
import type { Folder } from "./folder.js";
import { download, probe, shown, Unreachable, type RequestOptions } from "./http.js";
import type { Store, StoredFile } from "./platform.js";

/** How long a server may take to answer for a file of which there is a copy. */
const patienceMilliseconds = 10_000;
/** Above the headers of real models, vocabularies included. */
const headBytes = 32 << 20;

export interface RemoteOptions extends RequestOptions {
  store: Store;
  cache: boolean;
  warn(message: string): void;
}

interface Entry {
  size?: number;
  version?: string;
  /** The cached copy, or the finished download. */
  stored?: StoredFile;
}

export class RemoteFolder implements Folder {
  readonly name: string;
  /** Told how much of a file has been downloaded. */
  onBytes?: (file: string, soFar: number) => void;
  readonly #base: URL;
  readonly #exact: Map<string, URL>;
  readonly #options: RemoteOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #discards: (() => Promise<void>)[] = [];
  #outage?: WeftError;

  /** The files lie beside `base`, and take its query. `exact` has those with URLs of their own. */
  constructor(name: string, base: URL, options: RemoteOptions, exact = new Map<string, URL>()) {
    this.name = name;
    this.#base = base;
    this.#options = options;
    this.#exact = exact;
  }

  nameOf(file: string): string {
    return shown(this.#urlOf(file));
  }

  async has(file: string, required = false): Promise<boolean> {
    if (this.#entries.has(file)) return true;
    const url = this.#urlOf(file);
    const copy = await this.#cached(url);
    try {
      if (this.#outage) throw this.#outage;
      this.#entries.set(file, await this.#lookUp(url, copy !== undefined));
      return true;
    } catch (error) {
      this.#options.signal?.throwIfAborted();
      const isOutage = error instanceof WeftError && error.code === "network";
      if (isOutage && copy) {
        if (required && !this.#outage) this.#options.warn(`${error.message}; using the cache`);
        if (required) this.#outage = error;
        this.#entries.set(file, { stored: copy });
        return true;
      }
      if (required) throw error;
      if (isOutage && !this.#outage) {
        // A page cannot tell a failure from a 404 that lacks the CORS headers.
        if (!(error instanceof Unreachable) || typeof location === "undefined") throw error;
        this.#options.warn(`${error.message}; going on without it`);
      }
      return false;
    }
  }

  async get(file: string): Promise<Binary> {
    const entry = this.#entries.get(file) as Entry;
    return (entry.stored ??= await this.#download(file, entry));
  }

  /** The bytes that get() would download; undefined if the server does not say. */
  bytesToDownload(file: string): number | undefined {
    const entry = this.#entries.get(file) as Entry;
    return entry.stored ? 0 : entry.size;
  }

  /** A file of its true size, of which at least the header can be read. */
  async head(file: string): Promise<Binary> {
    const { size = 0, stored } = this.#entries.get(file) as Entry;
    if (stored) return stored;
    const { body, cancel } = await download(this.#urlOf(file), this.#options, () => {});
    const head = new Uint8Array(Math.min(size, headBytes));
    const reader = body.getReader();
    for (let filled = 0; filled < head.length;) {
      const { done, value } = await reader.read();
      if (done) break;
      head.set(value.subarray(0, head.length - filled), filled);
      filled += value.length;
    }
    await cancel();
    const read: Reader["read"] = (offset, into) => {
      if (offset + into.length > head.length) throw new RangeError("past the header");
      into.set(head.subarray(offset, offset + into.length));
    };
    return { name: this.nameOf(file), $open: () => ({ size, read }) };
  }

  /** Drops the files that an error names: a server may have ended one early, unnoticed. */
  async evictNamedIn(message: string): Promise<void> {
    for (const file of this.#entries.keys()) {
      if (message.includes(`[${this.nameOf(file)}]`)) await this.#remove(this.#urlOf(file));
    }
  }

  /** Deletes the downloads that are not in the cache. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#discards.map((discard) => discard()));
  }

  #urlOf(file: string): URL {
    const path = file.split("/").map(encodeURIComponent).join("/");
    return this.#exact.get(file) ?? new URL(`./${path}${this.#base.search}`, this.#base);
  }

  async #cached(url: URL, version?: string): Promise<StoredFile | undefined> {
    const { cache, store } = this.#options;
    return cache ? store.find(url.href, version).catch(() => undefined) : undefined;
  }

  async #remove(url: URL): Promise<void> {
    if (this.#options.cache) await this.#options.store.remove(url.href).catch(() => {});
  }

  async #lookUp(url: URL, hasCopy: boolean): Promise<Entry> {
    const signals = [this.#options.signal, hasCopy && AbortSignal.timeout(patienceMilliseconds)];
    const signal = AbortSignal.any(signals.filter((one) => one instanceof AbortSignal));
    const { size, version } = await probe(url, { ...this.#options, signal });
    const stored = version === undefined ? undefined : await this.#cached(url, version);
    // At once, or an outage could later pair this old file with new ones.
    if (hasCopy && !stored) await this.#remove(url);
    return { size, version, stored };
  }

  async #download(file: string, { size = 0, version = "" }: Entry): Promise<StoredFile> {
    const url = this.#urlOf(file);
    const { store, cache, warn, signal } = this.#options;
    const into = async <T>(sink: (body: ReadableStream<Uint8Array>) => Promise<T>) => {
      const started = await download(url, this.#options, (soFar) => this.onBytes?.(file, soFar));
      try {
        return await sink(started.body);
      } catch (error) {
        await started.cancel();
        throw started.failure ?? error;
      }
    };
    if (cache) {
      try {
        if (!(await store.hasRoom(size))) throw new Error("there is no room for it");
        return await into((body) => store.keep(url.href, version, body));
      } catch (error) {
        if (error instanceof WeftError || signal?.aborted) throw error;
        warn(`[${shown(url)}] cannot be cached (${messageOf(error)}), so it is used just once`);
      }
    }
    try {
      const { file: held, discard } = await into((body) => store.hold(body));
      if (discard) this.#discards.push(discard);
      return held;
    } catch (error) {
      if (error instanceof WeftError) throw error;
      const cause = `there is nowhere to put the download (${messageOf(error)})`;
      throw new WeftError("out-of-memory", `[${shown(url)}] ${cause}`);
    }
  }
}

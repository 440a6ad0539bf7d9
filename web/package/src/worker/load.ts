// From a model's source to its files, and from those to the device.
import { WeftError } from "../errors.js";
import type { Binary, NamedReader } from "../protocol.js";
import { hubNamePattern, type Source } from "../sources.js";
import type { LoadProgress } from "../types.js";
import { openReader, type Engine, type Outcome, type RunOptions } from "./engine.js";
import { findParts, type FileNames, type Folder, type ModelParts } from "./folder.js";
import { probe, shown } from "./http.js";
import { LocalFolder } from "./local_folder.js";
import type { Listing, WorkerPlatform } from "./platform.js";
import { RemoteFolder, type RemoteOptions } from "./remote_folder.js";

export interface LoadRequest {
  source: Source;
  dtype?: string;
  cache?: boolean;
  hub?: string;
  token?: string;
}

const progressMilliseconds = 50;

const sum = (values: Iterable<number>) => [...values].reduce((a, b) => a + b, 0);

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment; // a lone "%"
  }
}

export class Load {
  readonly #engine: Engine;
  readonly #platform: WorkerPlatform;
  readonly #request: LoadRequest;
  readonly #options: RunOptions;
  #nextReport = 0;

  constructor(engine: Engine, platform: WorkerPlatform, request: LoadRequest, options: RunOptions) {
    this.#engine = engine;
    this.#platform = platform;
    this.#request = request;
    this.#options = options;
  }

  async run(): Promise<Outcome> {
    const [folder, chosen] = await this.#openFolder();
    const remote = folder instanceof RemoteFolder ? folder : undefined;
    try {
      const parts = await findParts(folder, chosen, async (contents) => {
        const index = this.#named(folder, "model.safetensors.index.json", contents);
        return (await this.#engine.run<string[]>("listShards", { index })).result;
      });
      if (remote) await this.#download(remote, parts);
      const names = new Map([...parts.settings, ...parts.weights]);
      return await this.#upload(folder.name, await this.#gather(folder, names));
    } catch (error) {
      if (error instanceof WeftError && error.code === "format") {
        await remote?.evictNamedIn(error.message);
      }
      throw error;
    } finally {
      await remote?.close();
    }
  }

  /** The folder, and the file in it that was asked for. */
  async #openFolder(): Promise<[Folder, string | undefined]> {
    const { source, cache = true } = this.#request;
    const options: RemoteOptions = {
      cache,
      store: this.#platform.store,
      signal: this.#options.signal,
      warn: (log) => this.#platform.post({ level: "warning", log }),
    };
    if ("url" in source) return this.#openUrl(new URL(source.url), options);
    if ("hubName" in source) {
      const { hub = "https://huggingface.co", token } = this.#request;
      const [, repo, revision = "main", file] = hubNamePattern.exec(source.hubName) ?? [];
      const base = `${hub.replace(/\/+$/, "")}/${repo}/resolve/${encodeURIComponent(revision)}/`;
      return [new RemoteFolder(source.hubName, new URL(base), { ...options, token }), file];
    }
    const folder =
      "path" in source
        ? new LocalFolder((await this.#platform.list?.(source.path)) as Listing, source.path)
        : new LocalFolder(source);
    return [folder, folder.chosen];
  }

  async #openUrl(url: URL, options: RemoteOptions): Promise<[Folder, string | undefined]> {
    url.hash = "";
    const isHttp = url.protocol.startsWith("http");
    const file = isHttp ? decoded(url.pathname.split("/").at(-1) as string) : "model";
    const asFile = (): [Folder, string] => {
      const settings = { ...options, cache: options.cache && isHttp };
      return [new RemoteFolder(shown(url), url, settings, new Map([[file, url]])), file];
    };
    if (!isHttp || /\.(gguf|safetensors)$/i.test(file)) return asFile();
    const base = new URL(url);
    if (file !== "") base.pathname += "/";
    const folder = new RemoteFolder(shown(url), base, options);
    try {
      await folder.has("config.json", true);
    } catch (error) {
      // Some servers keep a GGUF file under a name with no extension.
      if (file !== "" && (await probe(url, options).catch(() => false))) return asFile();
      throw error;
    }
    return [folder, undefined];
  }

  async #download(folder: RemoteFolder, { settings, weights }: ModelParts): Promise<void> {
    const files = [...settings.values(), ...weights.values()];
    const sizes = files.map((file) => folder.bytesToDownload(file));
    const total = sizes.includes(undefined) ? undefined : sum(sizes as number[]);
    const received = new Map<string, number>();
    folder.onBytes = (file, soFar) => {
      const loaded = sum(received.set(file, soFar).values());
      // A compressed file is longer than its stated length.
      this.#report({ stage: "download", loaded, total: total && Math.max(total, loaded) });
    };
    const known = await this.#gather(folder, settings);
    await this.#checkEarly(folder, known, weights);
    await this.#gather(folder, weights);
    const loaded = sum(received.values());
    if (loaded > 0) this.#report({ stage: "download", loaded, total: loaded }, true);
  }

  /** Refuses what it can of a model before its weights are downloaded. */
  async #checkEarly(folder: RemoteFolder, settings: object, weights: FileNames): Promise<void> {
    const bytes = sum([...weights.values()].map((file) => folder.bytesToDownload(file) ?? 0));
    if (bytes === 0) return;
    const { result: left } = await this.#engine.run<number | null>("memoryLeft");
    const mayNotFit = left !== null && bytes > left;
    const heads = mayNotFit ? await this.#gather(folder, weights, (file) => folder.head(file)) : {};
    const files = { ...settings, ...heads };
    const args = { name: folder.name, files, dtype: this.#request.dtype };
    // A load gets as far as the first bytes that are not here, and reports those as not found.
    await this.#engine.run(mayNotFit ? "checkFit" : "load", args).catch((error: WeftError) => {
      if (error.code !== "not-found") throw error;
    });
  }

  async #gather(
    folder: Folder,
    names: FileNames,
    get = (file: string) => folder.get(file),
  ): Promise<Record<string, NamedReader>> {
    const files: [string, NamedReader][] = [];
    for (const [name, file] of names) {
      files.push([name, this.#named(folder, file, await get(file))]);
    }
    return Object.fromEntries(files);
  }

  #named(folder: Folder, file: string, contents: Binary): NamedReader {
    return { name: folder.nameOf(file), $open: () => openReader(contents, this.#platform) };
  }

  async #upload(name: string, files: Record<string, NamedReader>): Promise<Outcome> {
    this.#options.signal?.throwIfAborted();
    let loaded = 0;
    let total = 0;
    // Headers are read more than once, so the count may pass the total.
    const onRead = (bytes: number, ofAll: number) => {
      total = ofAll;
      this.#report({ stage: "upload", loaded: Math.min((loaded += bytes), total), total });
    };
    this.#nextReport = 0;
    const args = { name, files, dtype: this.#request.dtype };
    const outcome = await this.#engine.run("load", args, { onRead }).catch(async (error) => {
      await this.#engine.run("releaseMemory").catch(() => {});
      throw error;
    });
    this.#report({ stage: "upload", loaded: total, total }, true);
    return outcome;
  }

  #report(progress: LoadProgress, isLast = false): void {
    if (!isLast && performance.now() < this.#nextReport) return;
    this.#nextReport = performance.now() + progressMilliseconds;
    this.#options.onItem?.(progress, []);
  }
}

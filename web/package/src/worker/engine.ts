// Runs the commands of web/bindings, and is their host.
import { messageOf, WeftError } from "../errors.js";
import { isBinary, type Args, type Binary, type Reader, type Reply } from "../protocol.js";
import createModule, { type Host, type WeftModule } from "../wasm/weft.js";
import type { WorkerPlatform } from "./platform.js";

/** As in dispatcher.cpp. */
const Progress = { done: 0, runnable: 1, waiting: 2 };

/** How long calls may run before the worker looks at its messages. */
const sliceMilliseconds = 8;

export interface RunOptions {
  signal?: AbortSignal;
  /** `transfer` has the buffers of the item's arrays. */
  onItem?(item: unknown, transfer: ArrayBuffer[]): void;
  /** Told of each read of the arguments' files, and of their whole size. */
  onRead?(bytes: number, ofAll: number): void;
}

export interface Outcome<Result = unknown> {
  result: Result;
  transfer: ArrayBuffer[];
}

interface RunningCall extends RunOptions {
  arrays: Map<number, ArrayBuffer>;
  sourceBytes: number;
  outcome?: Outcome | WeftError;
}

export function openReader(file: Binary, platform: WorkerPlatform): Reader {
  if ("$open" in file) return file.$open();
  if (!(file instanceof Uint8Array)) return platform.open(file);
  return {
    size: file.length,
    read: (offset, into) => into.set(file.subarray(offset, offset + into.length)),
  };
}

export class Engine implements Host {
  module!: WeftModule;
  readonly #platform: WorkerPlatform;
  readonly #calls = new Map<number, RunningCall>();
  readonly #sources = new Map<number, { reader: Reader; call: RunningCall }>();
  readonly #decoder = new TextDecoder();
  #request = new Uint8Array();
  #lastNumber = 0;
  #sliceEnd = 0;
  #pause?: Promise<void>;
  #stopped = false;

  private constructor(platform: WorkerPlatform) {
    this.#platform = platform;
  }

  static async create(platform: WorkerPlatform): Promise<Engine> {
    const engine = new Engine(platform);
    engine.module = await createModule({ host: engine, wasmBinary: await platform.wasm?.() });
    return engine;
  }

  async run<Result>(
    command: string,
    args: Args = {},
    options: RunOptions = {},
  ): Promise<Outcome<Result>> {
    const id = ++this.#lastNumber;
    const call: RunningCall = { ...options, arrays: new Map(), sourceBytes: 0 };
    this.#request = this.#encode(call, command, args);
    this.#calls.set(id, call);
    try {
      await this.#drive(id, call);
    } catch (error) {
      // A trap skips C++'s destructors, so nothing in the module can be trusted after it.
      const message = `[weft] WebAssembly failed: ${messageOf(error)}`;
      this.#platform.post({ fatal: { code: "internal", message } });
    } finally {
      this.#calls.delete(id);
    }
    if (call.outcome && !(call.outcome instanceof WeftError)) {
      return call.outcome as Outcome<Result>;
    }
    throw call.outcome ?? new WeftError("closed", "[weft] the runtime has been closed");
  }

  /** Abandons every call, and closes every file. */
  stop(): void {
    this.#stopped = true;
    for (const source of this.#sources.keys()) this.release(source);
  }

  async #drive(id: number, call: RunningCall): Promise<void> {
    let progress = this.module._weft_start(id, this.#request.length);
    while (progress !== Progress.done && !this.#stopped) {
      if (call.signal?.aborted) this.module._weft_cancel(id);
      progress = this.module._weft_resume(id);
      if (progress === Progress.waiting) await this.module.gpuProgress();
      if (progress !== Progress.done) await this.#turn();
    }
  }

  /** Awaiting it lets the other calls run, and now and then the event loop. */
  #turn(): Promise<void> | undefined {
    if (performance.now() < this.#sliceEnd) return undefined;
    return (this.#pause ??= this.#platform.nextTask().then(() => {
      this.#pause = undefined;
      this.#sliceEnd = performance.now() + sliceMilliseconds;
    }));
  }

  #encode(call: RunningCall, command: string, args: Args): Uint8Array<ArrayBuffer> {
    const sources: { id: number; name: string; size: number }[] = [];
    const replace = (key: string, value: unknown) => {
      if (typeof value === "string") return value.replace(/\p{Surrogate}/gu, "\uFFFD");
      if (!isBinary(value)) return value;
      const id = ++this.#lastNumber;
      const reader = openReader(value, this.#platform);
      this.#sources.set(id, { reader, call });
      call.sourceBytes += reader.size;
      const name = "$open" in value ? value.name : key;
      return { $source: sources.push({ id, name, size: reader.size }) - 1 };
    };
    try {
      return new TextEncoder().encode(JSON.stringify({ command, args, sources }, replace));
    } catch (error) {
      for (const { id } of sources) this.release(id);
      throw error;
    }
  }

  request(destination: Uint8Array): void {
    destination.set(this.#request);
    this.#request = new Uint8Array();
  }

  post(json: Uint8Array): void {
    const text = this.#decoder.decode(json);
    const reply = JSON.parse(text) as Reply;
    if (!("id" in reply)) return this.#platform.post(reply);
    const call = this.#calls.get(reply.id) as RunningCall;
    const transfer: ArrayBuffer[] = [];
    const revive = (_key: string, value: { $array?: number; type?: string } | null) => {
      const buffer = call.arrays.get(value?.$array ?? 0);
      if (!buffer) return value;
      call.arrays.delete(value?.$array as number);
      transfer.push(buffer);
      return value?.type === "f32" ? new Float32Array(buffer) : new Uint8Array(buffer);
    };
    const whole = (call.arrays.size > 0 ? JSON.parse(text, revive) : reply) as typeof reply;
    if ("item" in whole) call.onItem?.(whole.item, transfer);
    else if ("result" in whole) call.outcome = { result: whole.result, transfer };
    else call.outcome = new WeftError(whole.error.code, whole.error.message);
  }

  attach(call: number, bytes: Uint8Array): number {
    this.#calls.get(call)?.arrays.set(++this.#lastNumber, bytes.slice().buffer);
    return this.#lastNumber;
  }

  read(id: number, offset: number, destination: Uint8Array): boolean {
    const source = this.#sources.get(id);
    if (!source) return false;
    try {
      source.reader.read(offset, destination);
    } catch {
      return false; // C++ throws the error, since one from here would skip its destructors
    }
    if (!source.call.outcome) source.call.onRead?.(destination.length, source.call.sourceBytes);
    return true;
  }

  release(id: number): void {
    this.#sources.get(id)?.reader.close?.();
    this.#sources.delete(id);
  }
}

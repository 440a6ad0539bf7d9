import * as check from "./check.js";
import { checkedOptions } from "./check.js";
import { Connection, type StartWorker } from "./connection.js";
import { council } from "./council.js";
import { classifyDigits } from "./digits.js";
import { ModelHandle, type AddedModel } from "./model.js";
import { toSource, type Locate } from "./sources.js";
import { train } from "./training.js";
import type * as api from "./types.js";

/** What the main thread does differently in a page and under Node. */
export interface Platform {
  startWorker: StartWorker;
  locate: Locate;
  hubDefaults(): { hub?: string; token?: string };
}

const openRules = {
  device: check.oneOf("gpu", "cpu", "auto"),
  maxMemory: check.count,
  onLog: check.callback,
  onDeviceLost: check.callback,
};

const loadRules = {
  dtype: check.oneOf("f32", "f16"),
  cache: check.boolean,
  hub: check.rule("a URL", (value) => URL.canParse(String(value))),
  token: check.text,
  onProgress: check.callback,
  signal: check.signal,
};

/** Rejects as soon as the signal aborts: the worker cannot hear of it in mid-upload. */
function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
  });
}

class RuntimeHandle implements api.Runtime {
  readonly device: api.DeviceInfo;
  readonly #connection: Connection;
  readonly #platform: Platform;

  constructor(connection: Connection, platform: Platform, device: api.DeviceInfo) {
    this.#connection = connection;
    this.#platform = platform;
    this.device = device;
  }

  async loadModel(source: api.ModelSource, options?: api.LoadOptions): Promise<api.Model> {
    const settings = { ...this.#platform.hubDefaults(), ...checkedOptions(options, loadRules) };
    const { signal, onProgress } = options ?? {};
    signal?.throwIfAborted();
    const args = {
      ...settings,
      hub: settings.hub?.toString(),
      source: toSource(source, this.#platform.locate),
    };
    const onItem = (progress: api.LoadProgress) => signal?.aborted || onProgress?.(progress);
    const loading = this.#connection
      .call<AddedModel, api.LoadProgress>("loadModel", args, { signal, onItem })
      .then(async (added) => {
        const model = new ModelHandle(this.#connection, added);
        if (signal?.aborted) await model.close();
        return model;
      });
    return abortable(loading, signal);
  }

  train(text: string | Blob, options?: api.TrainOptions): Promise<api.Training> {
    return train(this.#connection, text, options);
  }

  classifyDigits(files: api.DigitFiles, options?: api.DigitOptions): Promise<api.DigitClassifier> {
    return classifyDigits(this.#connection, files, options);
  }

  council(members: readonly api.Model[]): Promise<api.Council> {
    return council(this.#connection, members);
  }

  memory(): Promise<{ deviceBytes: number; wasmBytes: number }> {
    return this.#connection.call("memory");
  }

  async clearCache(): Promise<void> {
    await this.#connection.call("clearCache");
  }

  close(): Promise<void> {
    return this.#connection.end();
  }
}

export async function openOn(platform: Platform, options?: api.OpenOptions): Promise<api.Runtime> {
  const args = checkedOptions(options, openRules);
  const connection = new Connection(platform.startWorker, { ...options });
  try {
    const device = await connection.call<api.DeviceInfo>("start", args);
    return new RuntimeHandle(connection, platform, device);
  } catch (error) {
    await connection.end();
    throw error;
  }
}

// The worker's end of the protocol. A command that is not named here is one of web/bindings.
import { messageOf, WeftError } from "../errors.js";
import type { Args, Request } from "../protocol.js";
import type { DeviceInfo, OpenOptions } from "../types.js";
import { Engine, type Outcome, type RunOptions } from "./engine.js";
import { Load, type LoadRequest } from "./load.js";
import type { WorkerPlatform } from "./platform.js";

export class Server {
  readonly #platform: WorkerPlatform;
  readonly #cancellations = new Map<number, AbortController>();
  #engine?: Engine;

  constructor(platform: WorkerPlatform) {
    this.#platform = platform;
  }

  async receive({ id, command, args = {}, cancelled }: Request): Promise<void> {
    if (command === undefined) return this.#cancellations.get(id)?.abort();
    const cancellation = new AbortController();
    if (cancelled) cancellation.abort();
    this.#cancellations.set(id, cancellation);
    try {
      const { result, transfer } = await this.#run(command, args, {
        signal: cancellation.signal,
        onItem: (item, arrays) => this.#platform.post({ id, item }, arrays),
      });
      this.#platform.post({ id, result }, transfer);
    } catch (error) {
      const code = error instanceof WeftError ? error.code : "internal";
      this.#platform.post({ id, error: { code, message: messageOf(error) } });
    } finally {
      this.#cancellations.delete(id);
    }
  }

  /** Ends all work, so that the worker can exit. */
  async stop(): Promise<void> {
    for (const cancellation of this.#cancellations.values()) cancellation.abort();
    this.#engine?.stop();
    await this.#engine?.module.disconnectGpu();
  }

  async #run(command: string, args: Args, options: RunOptions): Promise<Outcome> {
    if (command === "start") return this.#start(args);
    const engine = this.#engine as Engine;
    switch (command) {
      case "loadModel":
        return new Load(engine, this.#platform, args as unknown as LoadRequest, options).run();
      case "memory": {
        const { result: deviceBytes } = await engine.run("deviceBytes");
        return { result: { deviceBytes, wasmBytes: engine.module.HEAPU8.length }, transfer: [] };
      }
      case "clearCache":
        return { result: await this.#platform.store.clear(), transfer: [] };
      default:
        return engine.run(command, args, options);
    }
  }

  async #start({ device = "gpu", maxMemory }: OpenOptions): Promise<Outcome<DeviceInfo>> {
    const engine = (this.#engine = await Engine.create(this.#platform));
    let gpu = device !== "cpu";
    try {
      if (gpu) await this.#connectGpu(engine);
    } catch (error) {
      if (device === "gpu") throw error;
      gpu = false;
    }
    return engine.run("open", { gpu, maxMemory });
  }

  async #connectGpu({ module }: Engine): Promise<void> {
    const onLost = (reason: string, outOfMemory: boolean) => {
      const message = `[gpu] the device was lost: ${reason}`;
      this.#platform.post({ fatal: { code: "device-lost", message, outOfMemory } });
    };
    const gpu = await this.#platform.gpu();
    const failure = await module
      .connectGpu(gpu, onLost)
      .then((found) => (found ? undefined : "there is no adapter"), messageOf);
    if (failure !== undefined) {
      const advice = `update the GPU's driver, or open Weft with device: "cpu"`;
      throw new WeftError("no-gpu", `[gpu] WebGPU cannot be used: ${failure}; ${advice}`);
    }
  }
}

// The main thread's end of the worker.
import { WeftError } from "./errors.js";
import type { Args, Reply, Request } from "./protocol.js";
import { BufferedStream } from "./stream.js";
import type { Cancellable, OpenOptions, Stream } from "./types.js";

/** A worker, in a browser or under Node. */
export interface WorkerLink {
  post(request: Request): void;
  /** Calls `use` with arguments that can be posted, and that the worker can read. */
  carry<T>(args: Args, use: (args: Args) => Promise<T>): Promise<T>;
  /** Whether the worker keeps the process alive. */
  setBusy(busy: boolean): void;
  stop(): Promise<void>;
}

export type StartWorker = (receive: (reply: Reply) => void) => WorkerLink;

export interface CallOptions<Item> extends Cancellable {
  onItem?: (item: Item) => void;
}

interface PendingCall {
  onItem(item: unknown): void;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class Connection {
  readonly #link: WorkerLink;
  readonly #options: OpenOptions;
  readonly #pending = new Map<number, PendingCall>();
  #lastId = 0;
  #end?: { error: WeftError; stopped: Promise<void> };

  constructor(startWorker: StartWorker, options: OpenOptions) {
    this.#options = options;
    this.#link = startWorker((reply) => this.#receive(reply));
  }

  /** Runs a command of web/bindings or of the worker. The signal asks it to end early. */
  call<Result, Item = never>(
    command: string,
    args: Args = {},
    options: CallOptions<Item> = {},
  ): Promise<Result> {
    return this.#link.carry(args, (carried) => this.#send(command, carried, options));
  }

  /** A command's items. What `makeArgs` throws becomes the stream's failure. */
  stream<Item, Result>(
    command: string,
    makeArgs: () => Args | Promise<Args>,
    options?: Cancellable,
  ): Stream<Item, Result> {
    return new BufferedStream<Item, Result>(
      async (onItem, signal) => this.call(command, await makeArgs(), { onItem, signal }),
      options?.signal instanceof AbortSignal ? options.signal : undefined,
    );
  }

  /** Fails every call, now and later, and stops the worker. */
  end(error = new WeftError("closed", "[weft] the runtime has been closed")): Promise<void> {
    if (!this.#end) {
      this.#failPending(error);
      this.#end = { error, stopped: this.#link.stop() };
    }
    return this.#end.stopped;
  }

  async #send<Result, Item>(
    command: string,
    args: Args,
    { signal, onItem }: CallOptions<Item>,
  ): Promise<Result> {
    if (this.#end) throw this.#end.error;
    const id = ++this.#lastId;
    const cancel = () => this.#link.post({ id, cancelled: true });
    try {
      return await new Promise<Result>((resolve, reject) => {
        this.#pending.set(id, { resolve, reject, onItem: (item) => onItem?.(item as Item) });
        this.#link.setBusy(true);
        this.#link.post({ id, command, args, cancelled: signal?.aborted });
        signal?.addEventListener("abort", cancel);
      });
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#pending.delete(id);
      if (!this.#end) this.#link.setBusy(this.#pending.size > 0);
    }
  }

  #failPending(error: WeftError): void {
    for (const call of this.#pending.values()) call.reject(error);
  }

  #receive(reply: Reply): void {
    if (this.#end) return;
    if ("log" in reply) {
      const { onLog } = this.#options;
      if (onLog) onLog(reply.level, reply.log);
      else console[reply.level === "info" ? "info" : "warn"](`weft: ${reply.log}`);
    } else if ("fatal" in reply) {
      const { code, message, outOfMemory } = reply.fatal;
      if (outOfMemory) this.#failPending(new WeftError("out-of-memory", message));
      void this.end(new WeftError(code, message));
      if (code === "device-lost") this.#options.onDeviceLost?.(message);
    } else if ("item" in reply) {
      this.#pending.get(reply.id)?.onItem(reply.item);
    } else if ("result" in reply) {
      this.#pending.get(reply.id)?.resolve(reply.result);
    } else {
      this.#pending.get(reply.id)?.reject(new WeftError(reply.error.code, reply.error.message));
    }
  }
}

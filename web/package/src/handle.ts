import type { Connection } from "./connection.js";
import { WeftError } from "./errors.js";
import type { Closable } from "./types.js";

/** Stands for an Object of web/bindings. */
export class Handle implements Closable {
  readonly #connection: Connection;
  readonly #handle: number;

  constructor(connection: Connection, handle: number) {
    this.#connection = connection;
    this.#handle = handle;
  }

  /** The number for a command's arguments, of an object that a user passed as `name`. */
  static of(name: string, object: unknown, connection: Connection): number {
    if (object instanceof Handle && object.#connection === connection) return object.#handle;
    throw new WeftError("argument", `[weft] ${name} must come from this runtime`);
  }

  protected get connection(): Connection {
    return this.#connection;
  }

  protected get handle(): number {
    return this.#handle;
  }

  async close(): Promise<void> {
    try {
      await this.#connection.call("close", { handle: this.#handle });
      await this.#connection.call("releaseMemory");
    } catch (error) {
      const isGone = error instanceof WeftError && ["closed", "device-lost"].includes(error.code);
      if (!isGone) throw error;
    }
  }
}

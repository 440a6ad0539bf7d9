import type { Stream } from "./types.js";

/** Keeps the items that `work` emits until they are read. */
export class BufferedStream<Item, Result> implements Stream<Item, Result> {
  readonly result: Promise<Result>;
  readonly #cancellation = new AbortController();
  #items: Item[] = [];
  #ended = false;
  #readers: (() => void)[] = [];
  #taken = 0;

  constructor(
    work: (emit: (item: Item) => void, signal: AbortSignal) => Promise<Result>,
    signal?: AbortSignal,
  ) {
    const cancel = () => this.cancel();
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    const end = () => {
      signal?.removeEventListener("abort", cancel);
      this.#ended = true;
      this.#wakeReaders();
    };
    this.result = work((item) => {
      this.#items.push(item);
      this.#wakeReaders();
    }, this.#cancellation.signal);
    // A caller may look only at the items, so a failure must not count as unhandled.
    this.result.then(end, end);
  }

  cancel(): void {
    this.#cancellation.abort();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Item> {
    try {
      while (this.#taken < this.#items.length || !this.#ended) {
        if (this.#taken < this.#items.length) {
          yield this.#items[this.#taken++] as Item;
        } else {
          this.#items = [];
          this.#taken = 0;
          await new Promise<void>((resolve) => this.#readers.push(resolve));
        }
      }
      await this.result;
    } finally {
      this.cancel();
    }
  }

  #wakeReaders(): void {
    for (const wake of this.#readers.splice(0)) wake();
  }
}

import { signal } from "@preact/signals";

const redrawMilliseconds = 100;

/** A list that may grow by hundreds of items a second, and tells the page less often. */
export class Trace<Item> {
  readonly items = signal<readonly Item[]>([]);
  #pending: Item[] = [];

  add(item: Item): void {
    if (this.#pending.push(item) === 1) setTimeout(() => this.flush(), redrawMilliseconds);
  }

  flush(): void {
    if (this.#pending.length > 0) this.items.value = this.items.value.concat(this.#pending);
    this.#pending = [];
  }

  /** Adds all that a stream yields, and shows it however the stream ends. */
  async follow(stream: AsyncIterable<Item>): Promise<void> {
    try {
      for await (const item of stream) this.add(item);
    } finally {
      this.flush();
    }
  }

  clear(): void {
    this.#pending = [];
    this.items.value = [];
  }
}

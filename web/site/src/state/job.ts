import { signal } from "@preact/signals";
import { WeftError } from "weft";

import { type Problem, toProblem } from "./problem.ts";
import { onRestart, status } from "./runtime.ts";

/** Work that runs one at a time, can be stopped, and keeps its failure for the page to show. */
export class Job {
  readonly busy = signal(false);
  readonly problem = signal<Problem>();
  #controller: AbortController | undefined;
  #finished: Promise<void> = Promise.resolve();

  constructor() {
    onRestart(() => void this.reset());
  }

  /** Does nothing while busy. It never rejects. */
  run(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    if (!this.busy.value) this.#finished = this.#attempt(work);
    return this.#finished;
  }

  /** Resolves once the work has ended. */
  stop = (): Promise<void> => {
    this.#controller?.abort();
    return this.#finished;
  };

  reset(): Promise<void> {
    this.problem.value = undefined;
    return this.stop();
  }

  async #attempt(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal } = (this.#controller = new AbortController());
    this.busy.value = true;
    this.problem.value = undefined;
    try {
      await work(signal);
    } catch (error) {
      // The shell tells of a runtime that has stopped, but not that this work was too large for it.
      const tooLarge = error instanceof WeftError && error.code === "out-of-memory";
      const isNews = tooLarge || status.value.kind === "ready";
      if (isNews && !signal.aborted) this.problem.value = toProblem(error);
    } finally {
      this.busy.value = false;
    }
  }
}

import { Handle } from "./handle.js";
import type { Args } from "./protocol.js";
import { BufferedStream } from "./stream.js";
import type { Cancellable, Stream } from "./types.js";

/** Something that trains. Its runs take turns, so one may be started while another is ending. */
export class Learner extends Handle {
  #earlierRuns: Promise<unknown> = Promise.resolve();

  protected streamSteps<Step>(
    command: string,
    makeArgs: () => Args,
    options?: Cancellable,
  ): Stream<Step, Step | undefined> {
    const turn = this.#earlierRuns;
    const run = new BufferedStream<Step, Step | undefined>(
      async (onItem, signal) => {
        const args = makeArgs();
        await new Promise((resolve) => {
          void turn.then(resolve);
          signal.addEventListener("abort", resolve);
          if (signal.aborted) resolve(undefined);
        });
        if (signal.aborted) return undefined;
        const last = this.connection.call<Step | null, Step>(command, args, { onItem, signal });
        return (await last) ?? undefined;
      },
      options?.signal instanceof AbortSignal ? options.signal : undefined,
    );
    this.#earlierRuns = Promise.allSettled([turn, run.result]).then(() => {});
    return run;
  }
}

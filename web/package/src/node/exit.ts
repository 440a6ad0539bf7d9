// Dawn aborts the process if its thread is ended while it has work. So when the process exits, the
// main thread stops each worker that uses it, and waits. An exit handler can wait only on memory.

/** One word that both threads see: 1 while the worker uses Dawn. */
export type GpuFlag = Int32Array;

const patienceMilliseconds = 30_000;
const liveWorkers = new Map<GpuFlag, () => void>();

function stopAll(): void {
  for (const stop of liveWorkers.values()) stop();
  for (const flag of liveWorkers.keys()) Atomics.wait(flag, 0, 1, patienceMilliseconds);
}

export function newGpuFlag(): GpuFlag {
  return new Int32Array(new SharedArrayBuffer(4));
}

/** On the main thread. Returns what to call once the worker has gone. */
export function stopBeforeExit(flag: GpuFlag, stop: () => void): () => void {
  if (liveWorkers.size === 0) process.on("exit", stopAll);
  liveWorkers.set(flag, stop);
  return () => {
    liveWorkers.delete(flag);
    if (liveWorkers.size === 0) process.off("exit", stopAll);
  };
}

/** In the worker: holds the process back until this thread's event loop has ended. */
export function delayExit(flag: GpuFlag): void {
  Atomics.store(flag, 0, 1);
  process.once("exit", () => {
    Atomics.store(flag, 0, 0);
    Atomics.notify(flag, 0);
  });
}

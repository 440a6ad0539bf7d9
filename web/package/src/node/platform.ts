// The main thread's side under Node.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { Worker } from "node:worker_threads";
import type { WorkerLink } from "../connection.js";
import { messageOf, WeftError } from "../errors.js";
import type { Args, Reply } from "../protocol.js";
import type { Platform } from "../runtime.js";
import { isHubName, urlSource, type Locate } from "../sources.js";
import { newGpuFlag, stopBeforeExit } from "./exit.js";
import { spool } from "./spool.js";

/** Node cannot read a Blob without waiting, so a small one is copied and a larger one spooled. */
const largestCopiedBlob = 4 << 20;

function holdsBlob(value: unknown): boolean {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return false;
  return value instanceof Blob || Object.values(value).some(holdsBlob);
}

async function carry<T>(args: Args, use: (args: Args) => Promise<T>): Promise<T> {
  if (!holdsBlob(args)) return use(args);
  const discards: (() => Promise<void>)[] = [];
  const convert = async (value: unknown): Promise<unknown> => {
    if (!holdsBlob(value)) return value;
    if (!(value instanceof Blob)) {
      const entries = Object.entries(value as object);
      for (const entry of entries) entry[1] = await convert(entry[1]);
      return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
    }
    if (value.size <= largestCopiedBlob) return new Uint8Array(await value.arrayBuffer());
    const { file, discard } = await spool(value.stream());
    discards.push(discard);
    return file;
  };
  try {
    const converted = await convert(args).catch((error: unknown) => {
      throw new WeftError("not-found", `[weft] cannot read a Blob: ${messageOf(error)}`);
    });
    return await use(converted as Args);
  } finally {
    await Promise.allSettled(discards.map((discard) => discard()));
  }
}

function startWorker(script: URL, receive: (reply: Reply) => void): WorkerLink {
  const gpuFlag = newGpuFlag();
  // Flags such as --input-type would stop the worker from starting.
  const worker = new Worker(script, { execArgv: [], workerData: gpuFlag });
  const forget = stopBeforeExit(gpuFlag, () => worker.postMessage("stop"));
  worker.once("exit", forget);
  const fail = (cause: string) =>
    receive({ fatal: { code: "internal", message: `[weft] the worker ${cause}` } });
  const exited = new Promise<void>((done) => worker.once("exit", () => done()));
  worker.on("message", receive);
  worker.on("error", (error) => fail(`failed: ${messageOf(error)}`));
  worker.on("exit", () => fail("exited"));
  return {
    post: (request) => worker.postMessage(request),
    carry,
    setBusy: (busy) => (busy ? worker.ref() : worker.unref()),
    stop() {
      worker.ref();
      worker.postMessage("stop");
      return exited;
    },
  };
}

const locate: Locate = (source) => {
  const text = String(source);
  if (text.startsWith("file:")) return { path: fileURLToPath(source) };
  if (source instanceof URL || /^\w\w+:\/\//.test(text)) return urlSource(source);
  return !existsSync(text) && isHubName(text) ? { hubName: text } : { path: resolve(text) };
};

/** `script` is the worker's entry. */
export function nodePlatform(script: URL): Platform {
  return {
    startWorker: (receive) => startWorker(script, receive),
    locate,
    hubDefaults: () => ({
      hub: process.env.HF_ENDPOINT || undefined,
      token: process.env.HF_TOKEN || undefined,
    }),
  };
}

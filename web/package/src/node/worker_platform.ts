// The worker's side under Node.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { readdir, readFile, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { parentPort, workerData, type MessagePort } from "node:worker_threads";
import { messageOf, WeftError } from "../errors.js";
import type { FilePath, Reader, Request } from "../protocol.js";
import type { Listing, WorkerPlatform } from "../worker/platform.js";
import { Server } from "../worker/server.js";
import { delayExit } from "./exit.js";
import { diskStore } from "./store.js";

const port = parentPort as MessagePort;
/** readSync takes a 32-bit length. */
const readBytes = 1 << 30;

function unreadable(path: string, error: unknown): WeftError {
  const isMissing = (error as { code?: string }).code === "ENOENT";
  const cause = isMissing ? "there is no such file or folder" : messageOf(error);
  return new WeftError("not-found", `[${path}] ${cause}`);
}

function openFile({ $path: path }: FilePath): Reader {
  let file: number;
  try {
    file = openSync(path, "r");
  } catch (error) {
    throw unreadable(path, error);
  }
  const read = (offset: number, destination: Uint8Array) => {
    for (let done = 0; done < destination.length;) {
      const piece = destination.subarray(done, done + readBytes);
      const count = readSync(file, piece, 0, piece.length, offset + done);
      if (count === 0) throw new Error("the file has shrunk");
      done += count;
    }
  };
  return { size: fstatSync(file).size, read, close: () => closeSync(file) };
}

async function list(path: string): Promise<Listing> {
  try {
    const isFolder = (await stat(path)).isDirectory();
    const folder = isFolder ? path : dirname(path);
    const names = await readdir(folder);
    const files = Object.fromEntries(names.map((name) => [name, { $path: join(folder, name) }]));
    return { files, chosen: isFolder ? undefined : basename(path) };
  } catch (error) {
    throw unreadable(path, error);
  }
}

async function gpu(): Promise<unknown> {
  delayExit(workerData);
  let webgpu;
  try {
    webgpu = await import("webgpu");
  } catch (error) {
    const cause =
      (error as { code?: string }).code === "ERR_MODULE_NOT_FOUND"
        ? "is not installed: run `npm install webgpu`"
        : `cannot be loaded (${messageOf(error)})`;
    const advice = 'or open Weft with device: "cpu"';
    throw new WeftError("no-gpu", `[gpu] Node needs the package webgpu, which ${cause}, ${advice}`);
  }
  return webgpu.create([]);
}

export const workerPlatform: WorkerPlatform = {
  post: (reply, transfer) => port.postMessage(reply, transfer),
  nextTask: () => setImmediate(),
  wasm: () => readFile(new URL("../wasm/weft.wasm", import.meta.url)),
  gpu,
  open: (file) => openFile(file as FilePath),
  list,
  store: diskStore,
};

export function serve(platform: WorkerPlatform): void {
  const server = new Server(platform);
  port.on("message", (request: Request | "stop") => {
    if (request !== "stop") return void server.receive(request);
    void server.stop().finally(() => port.close());
  });
}

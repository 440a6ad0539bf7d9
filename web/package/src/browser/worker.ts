// The worker's entry in a browser.
import { WeftError } from "../errors.js";
import type { Request } from "../protocol.js";
import { Server } from "../worker/server.js";
import { cacheStore } from "./store.js";

declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}

/** Bounds the copy that a read makes on its way to wasm's memory. */
const readBytes = 16 << 20;

// Timers are slowed to 4 ms, or far more in a hidden tab. Messages are not.
const channel = new MessageChannel();
const sleepers: (() => void)[] = [];
channel.port1.onmessage = () => sleepers.shift()?.();

const server = new Server({
  post: (reply, transfer = []) => self.postMessage(reply, { transfer }),
  nextTask: () =>
    new Promise((resolve) => {
      sleepers.push(resolve);
      channel.port2.postMessage(0);
    }),
  async gpu() {
    const { gpu } = navigator as { gpu?: unknown };
    if (gpu) return gpu;
    const cause = self.isSecureContext
      ? "this browser has no WebGPU, or has it turned off"
      : "WebGPU needs a page that is served over HTTPS, or from localhost";
    throw new WeftError("no-gpu", `[gpu] ${cause}`);
  },
  open(file) {
    const blob = file as Blob;
    const reader = new FileReaderSync();
    const read = (offset: number, destination: Uint8Array) => {
      for (let done = 0; done < destination.length; done += readBytes) {
        const count = Math.min(readBytes, destination.length - done);
        const bytes = reader.readAsArrayBuffer(blob.slice(offset + done, offset + done + count));
        destination.set(new Uint8Array(bytes, 0, count), done);
      }
    };
    return { size: blob.size, read };
  },
  store: cacheStore,
});

self.onmessage = (event: MessageEvent<Request>) => server.receive(event.data);

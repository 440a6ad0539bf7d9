// The package's entry in a page.
import type { StartWorker } from "../connection.js";
import { WeftError } from "../errors.js";
import type { Reply } from "../protocol.js";
import { openOn } from "../runtime.js";
import { isHubName, urlSource, type Locate } from "../sources.js";
import type { OpenOptions, Runtime } from "../types.js";

export { WeftError };
export type * from "../types.js";

function createWorker(): Worker {
  const here = import.meta.url;
  if (!/^https?:/.test(here) || new URL(here).origin === location.origin) {
    // Bundlers look for exactly this form.
    return new Worker(new URL("./worker.js", import.meta.url), { type: "module", name: "weft" });
  }
  // A worker's script must have the page's origin, but may import from another.
  const script = `import ${JSON.stringify(new URL("./worker.js", here))};`;
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  return new Worker(url, { type: "module", name: "weft" });
}

const startWorker: StartWorker = (receive) => {
  const worker = createWorker();
  worker.onmessage = (event: MessageEvent<Reply>) => receive(event.data);
  worker.onerror = ({ message }) => {
    const cause = message ?? "its script could not be loaded";
    receive({ fatal: { code: "internal", message: `[weft] the worker failed: ${cause}` } });
  };
  return {
    post: (request) => worker.postMessage(request),
    carry: (args, use) => use(args),
    setBusy() {},
    stop: async () => worker.terminate(),
  };
};

const locate: Locate = (source) => {
  if (typeof source === "string" && isHubName(source)) return { hubName: source };
  return urlSource(source, globalThis.document?.baseURI ?? location.href);
};

/** Starts Weft in a worker of its own. */
export function open(options?: OpenOptions): Promise<Runtime> {
  return openOn({ startWorker, locate, hubDefaults: () => ({}) }, options);
}

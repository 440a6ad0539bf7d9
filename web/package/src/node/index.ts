// The package's entry under Node.
import { WeftError } from "../errors.js";
import { openOn } from "../runtime.js";
import type { OpenOptions, Runtime } from "../types.js";
import { nodePlatform } from "./platform.js";

export { WeftError };
export type * from "../types.js";

/** Starts Weft in a worker of its own. */
export function open(options?: OpenOptions): Promise<Runtime> {
  return openOn(nodePlatform(new URL("./worker.js", import.meta.url)), options);
}

// Downloads on disk: a folder for each URL, with a file that is named after its version. A file
// gets that name only once all of it has been written.
import { createHash, randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { mkdir, readdir, rename, rm, stat, statfs } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Store } from "../worker/platform.js";
import { spool } from "./spool.js";

const unfinished = ".part";
/** An unfinished file that nobody has written to for this long was left by a killed process. */
const abandonedMilliseconds = 10 * 60 * 1000;

/** A later layout takes another name. */
function root(): string {
  const { WEFT_CACHE_DIR: own, XDG_CACHE_HOME: shared } = process.env;
  return join(own || join(shared || join(homedir(), ".cache"), "weft"), "downloads-1");
}

const digest = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 32);
const folderOf = (url: string) => join(root(), digest(url));

async function filesOf(url: string): Promise<string[]> {
  const names = await readdir(folderOf(url)).catch(() => []);
  return names.map((name) => join(folderOf(url), name));
}

async function removeAbandoned(url: string): Promise<void> {
  for (const path of (await filesOf(url)).filter((path) => path.endsWith(unfinished))) {
    const { mtimeMs } = await stat(path).catch(() => ({ mtimeMs: 0 }));
    if (Date.now() - mtimeMs > abandonedMilliseconds) await rm(path, { force: true });
  }
}

export const diskStore: Store = {
  async find(url, version) {
    const path = (await filesOf(url)).find((path) =>
      version === undefined ? !path.endsWith(unfinished) : path.endsWith(digest(version)),
    );
    return path === undefined ? undefined : { $path: path };
  },

  async hasRoom(bytes) {
    await mkdir(root(), { recursive: true });
    const { bavail, bsize } = await statfs(root());
    return bytes <= bavail * bsize;
  },

  async keep(url, version, body) {
    await mkdir(folderOf(url), { recursive: true });
    await removeAbandoned(url);
    const draft = join(folderOf(url), randomUUID() + unfinished);
    const path = join(folderOf(url), digest(version));
    try {
      await pipeline(body, createWriteStream(draft, { flush: true }));
      await rename(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
    return { $path: path };
  },

  async remove(url) {
    for (const path of await filesOf(url)) {
      if (!path.endsWith(unfinished)) await rm(path, { force: true });
    }
  },

  clear: () => rm(root(), { recursive: true, force: true }),
  hold: spool,
};

// Downloads in the Cache API, which shows an entry only once all of it has been written, and
// gives it back as a Blob that stays on disk.
import type { Store } from "../worker/platform.js";

/** A later layout takes another name. */
const cacheName = "weft-downloads-1";
const versionHeader = "x-weft-version";

export const cacheStore: Store = {
  async find(url, version) {
    const response = await caches.match(url, { cacheName });
    const kept = response?.headers.get(versionHeader);
    if (version !== undefined && kept !== encodeURIComponent(version)) return undefined;
    return response?.blob();
  },

  async hasRoom(bytes) {
    if (typeof caches === "undefined") return false;
    const { quota = Infinity, usage = 0 } = (await navigator.storage?.estimate?.()) ?? {};
    return bytes <= quota - usage;
  },

  async keep(url, version, body) {
    const cache = await caches.open(cacheName);
    const headers = { [versionHeader]: encodeURIComponent(version) };
    await cache.put(url, new Response(body, { headers }));
    const response = await cache.match(url);
    if (!response) throw new Error("the browser dropped it");
    return response.blob();
  },

  async remove(url) {
    await (await caches.open(cacheName)).delete(url);
  },

  async clear() {
    // Where storage is missing or forbidden, nothing was kept.
    await globalThis.caches?.delete(cacheName).catch(() => {});
  },

  hold: async (body) => ({ file: await new Response(body).blob() }),
};

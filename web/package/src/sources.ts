// Turns a ModelSource into what the worker loads from.
import { refuse } from "./check.js";
import { WeftError } from "./errors.js";
import type { Binary } from "./protocol.js";

export type Source =
  | { url: string }
  | { hubName: string }
  /** A file or a folder under Node. */
  | { path: string }
  | { files: Record<string, Binary> };

/** What a string or a URL means, which differs between a page and Node. */
export type Locate = (source: string | URL) => Source;

/** "owner/name[@revision][:file]". */
export const hubNamePattern = /^(\w[\w.-]*\/\w[\w.-]*)(?:@([^:]+))?(?::(.+))?$/;

export function isHubName(name: string): boolean {
  return hubNamePattern.test(name) && (name.includes(":") || !/\.(gguf|safetensors)$/i.test(name));
}

function nameOf(file: Blob): string {
  const { webkitRelativePath, name } = file as Partial<File>;
  return webkitRelativePath || name || "model";
}

export function toSource(source: unknown, locate: Locate): Source {
  if ((typeof source === "string" && source) || source instanceof URL) return locate(source);
  if (source instanceof Blob) return { files: { [nameOf(source)]: source } };
  if (typeof source === "object" && source !== null && !ArrayBuffer.isView(source)) {
    const entries: [string, unknown][] =
      Symbol.iterator in source
        ? Array.from(source as Iterable<Blob>, (file) => [file ? nameOf(file) : "", file])
        : Object.entries(source);
    if (entries.length > 0 && entries.every(([, file]) => file instanceof Blob)) {
      const files = Object.fromEntries(entries) as Record<string, Blob>;
      if (Object.keys(files).length === entries.length) return { files };
      throw new WeftError("argument", "[weft] two of the model's files have the same name");
    }
  }
  return refuse("a model", "a URL, a hub name, a path, a Blob, files, or files by name", source);
}

export function urlSource(source: string | URL, base?: string): Source {
  const url = URL.canParse(source, base) ? new URL(source, base) : undefined;
  if (url && ["http:", "https:", "blob:"].includes(url.protocol)) return { url: url.href };
  return refuse("a model's URL", "of http or https", String(source));
}

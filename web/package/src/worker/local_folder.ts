import { WeftError } from "../errors.js";
import type { Binary } from "../protocol.js";
import { firstPart, type Folder } from "./folder.js";
import type { Listing } from "./platform.js";

const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** Files that are at hand: picked ones, or a folder under Node. */
export class LocalFolder implements Folder {
  readonly name: string;
  /** The file that stands for the model, unless the whole folder does. */
  readonly chosen: string | undefined;
  readonly #files = new Map<string, Binary>();

  constructor({ files, chosen }: Listing, name?: string) {
    // macOS leaves a "._" file beside each one that it copies.
    const paths = Object.keys(files).filter((path) => !baseName(path).startsWith("._"));
    // A picked folder's files come with their paths. The model is the shallowest one among them.
    const [top = ""] = paths
      .filter((path) => /(^|\/)config\.json$|\.gguf$/i.test(path))
      .map((path) => path.slice(0, path.lastIndexOf("/") + 1))
      .sort((a, b) => a.length - b.length);
    for (const path of paths.filter((path) => path.startsWith(top))) {
      this.#files.set(path.slice(top.length), files[path] as Binary);
    }
    this.chosen = chosen ?? this.#choose();
    this.name = name ?? this.chosen ?? (baseName(top.slice(0, -1)) || "model");
  }

  nameOf(file: string): string {
    return file;
  }

  async has(file: string): Promise<boolean> {
    return this.#files.has(file);
  }

  async get(file: string): Promise<Binary> {
    return this.#files.get(file) as Binary;
  }

  #choose(): string | undefined {
    const names = [...this.#files.keys()];
    if (names.some((name) => /^model\.safetensors(\.index\.json)?$/.test(name))) return undefined;
    const weights = names.filter((name) => /^[^/]*\.(gguf|safetensors)$/i.test(name));
    const models = [...new Set(weights.map(firstPart))];
    const isShard = (name: string) => /-of-\d{5}\.safetensors$/.test(name);
    if (models.length > 1 && !models.some(isShard)) {
      const cause = `there are ${models.length} models among the files`;
      throw new WeftError("argument", `[weft] ${cause}; give one, such as ${models[0]}`);
    }
    // A lone file of any other name may be GGUF.
    return models[0] ?? (names.length === 1 && names[0] !== "config.json" ? names[0] : undefined);
  }
}

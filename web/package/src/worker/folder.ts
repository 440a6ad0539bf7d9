// Which of a folder's files a model needs, under the names that the library's ModelFiles uses.
import { WeftError } from "../errors.js";
import type { Binary } from "../protocol.js";

/** A model's folder: on a server, on disk, or as picked files. */
export interface Folder {
  /** Stands for the model in errors. */
  readonly name: string;
  /** Stands for a file in errors. */
  nameOf(file: string): string;
  /** Whether the file is there. Of a `required` one, a folder may throw why it is not. */
  has(file: string, required?: boolean): Promise<boolean>;
  /** The contents of a file that has() has confirmed. */
  get(file: string): Promise<Binary>;
}

/** From the library's name for a file to the folder's. */
export type FileNames = Map<string, string>;

export interface ModelParts {
  /** The configuration and the tokenizer. */
  settings: FileNames;
  weights: FileNames;
}

const ggufPart = /^(.*)-(\d{5})-of-(\d{5})(\.gguf)$/i;
const shardIndex = "model.safetensors.index.json";

/** The first part's name, from that of any part of a split GGUF file. */
export function firstPart(file: string): string {
  return file.replace(ggufPart, "$1-00001-of-$3$4");
}

async function insistOn(folder: Folder, file: string): Promise<void> {
  if (await folder.has(file, true)) return;
  throw new WeftError("not-found", `[${folder.name}] ${file} is missing`);
}

async function ggufParts(folder: Folder, file: string): Promise<FileNames> {
  const [, stem, , count, extension] = ggufPart.exec(file) ?? [];
  const parts: FileNames = new Map([["model.gguf", firstPart(file)]]);
  await insistOn(folder, firstPart(file));
  for (let number = 2; number <= Number(count); number++) {
    const suffix = `-${String(number).padStart(5, "0")}-of-${count}`;
    await insistOn(folder, stem + suffix + extension);
    parts.set(`model${suffix}.gguf`, stem + suffix + extension);
  }
  return parts;
}

async function present(folder: Folder, ...files: string[]): Promise<string[]> {
  const found = await Promise.all(files.map((file) => folder.has(file)));
  return files.filter((_, index) => found[index]);
}

async function settingsFiles(folder: Folder): Promise<string[]> {
  await insistOn(folder, "config.json");
  const files = await present(
    folder,
    "generation_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
    "chat_template.json",
  );
  const older = files.includes("tokenizer.json")
    ? []
    : await present(folder, "vocab.json", "merges.txt", "added_tokens.json", "tokenizer.model");
  return ["config.json", ...files, ...older];
}

/** `chosen` is the file that was asked for, if any. `listShards` reads a safetensors index. */
export async function findParts(
  folder: Folder,
  chosen: string | undefined,
  listShards: (index: Binary) => Promise<string[]>,
): Promise<ModelParts> {
  if (chosen !== undefined && !chosen.endsWith(".safetensors")) {
    return { settings: new Map(), weights: await ggufParts(folder, chosen) };
  }
  const asNamed = (files: string[]): FileNames => new Map(files.map((file) => [file, file]));
  const settings = asNamed(await settingsFiles(folder));
  const isShard = /-\d{5}-of-\d{5}\.safetensors$/.test(chosen ?? "");
  const single = (isShard ? undefined : chosen) ?? "model.safetensors";
  if ((chosen && !isShard) || (await folder.has(single)) || !(await folder.has(shardIndex))) {
    if (!(await folder.has(single)) && (await folder.has("pytorch_model.bin"))) {
      const advice = "load the model in transformers and call save_pretrained()";
      const cause = "the weights are a PyTorch pickle, and Weft reads safetensors";
      throw new WeftError("unsupported", `[${folder.name}] ${cause}; ${advice}`);
    }
    await insistOn(folder, single);
    return { settings, weights: new Map([["model.safetensors", single]]) };
  }
  const shards = await listShards(await folder.get(shardIndex));
  for (const shard of shards) await insistOn(folder, shard);
  return { settings: settings.set(shardIndex, shardIndex), weights: asNamed(shards) };
}

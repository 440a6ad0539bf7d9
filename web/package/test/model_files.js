// Models in forms that the native command does not write.
import * as fs from "node:fs";
import { join } from "node:path";
import { newFolder } from "./support.js";

export function copyOf(folder, ...without) {
  const copy = newFolder();
  for (const file of fs.readdirSync(folder).filter((name) => !without.includes(name))) {
    fs.copyFileSync(join(folder, file), join(copy, file));
  }
  return copy;
}

/** `tensors` are [name, shape, bytes], of f32. */
function writeSafetensors(path, tensors) {
  let end = 0;
  const entries = tensors.map(([name, shape, bytes]) => [
    name,
    { dtype: "F32", shape, data_offsets: [end, (end += bytes.length)] },
  ]);
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  fs.writeFileSync(path, new BigUint64Array([BigInt(header.length)]));
  for (const bytes of [header, ...tensors.map((tensor) => tensor[2])]) {
    fs.appendFileSync(path, bytes);
  }
}

function readSafetensors(path) {
  const bytes = fs.readFileSync(path);
  const start = 8 + Number(bytes.readBigUInt64LE());
  return Object.entries(JSON.parse(bytes.toString("utf8", 8, start)))
    .filter(([name]) => name !== "__metadata__")
    .map(([name, { shape, data_offsets: range }]) => [
      name,
      shape,
      bytes.subarray(start + range[0], start + range[1]),
    ]);
}

/** A copy of a model's folder with its weights in two shards. */
export function shardedCopyOf(folder) {
  const copy = copyOf(folder, "model.safetensors");
  const tensors = readSafetensors(join(folder, "model.safetensors"));
  const shardOf = {};
  [tensors.slice(0, 9), tensors.slice(9)].forEach((part, index) => {
    const shard = `model-0000${index + 1}-of-00002.safetensors`;
    writeSafetensors(join(copy, shard), part);
    for (const [name] of part) shardOf[name] = shard;
  });
  const index = JSON.stringify({ weight_map: shardOf });
  fs.writeFileSync(join(copy, "model.safetensors.index.json"), index);
  return copy;
}

/** A copy of a GPT-2 whose embedding has `rows` rows, of zeros. */
export function enlargedCopyOf(folder, rows) {
  const copy = copyOf(folder);
  const edit = (file, change) => change(join(copy, file));
  edit("config.json", (path) => {
    const config = JSON.parse(fs.readFileSync(path, "utf8"));
    fs.writeFileSync(path, JSON.stringify({ ...config, vocab_size: rows }));
  });
  edit("model.safetensors", (path) => {
    const enlarge = ([name, shape, bytes]) =>
      name.endsWith("wte.weight")
        ? [name, [rows, shape[1]], Buffer.alloc(4 * rows * shape[1])]
        : [name, shape, bytes];
    writeSafetensors(path, readSafetensors(path).map(enlarge));
  });
  return copy;
}

/** Cuts a GGUF file into its metadata, its tensors' descriptions and their data. */
function readGguf(bytes) {
  let at = 24;
  const u32 = () => bytes.readUInt32LE((at += 4) - 4);
  const u64 = () => Number(bytes.readBigUInt64LE((at += 8) - 8));
  const [string, array] = [8, 9];
  const skip = (type) => {
    if (type === array) {
      for (let itemType = u32(), left = u64(); left > 0; left--) skip(itemType);
    } else {
      const size = type === string ? u64() : [1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8][type];
      at += size;
    }
  };
  const keys = Number(bytes.readBigUInt64LE(16));
  for (let key = 0; key < keys; key++) {
    skip(string);
    skip(u32());
  }
  const metadata = bytes.subarray(24, at);
  const tensors = Array.from({ length: Number(bytes.readBigUInt64LE(8)) }, () => {
    const start = at;
    skip(string);
    const rank = u32();
    at += 8 * rank + 4;
    return { description: bytes.subarray(start, at), offset: u64() };
  });
  return { keys, metadata, tensors, data: bytes.subarray(Math.ceil(at / 32) * 32) };
}

/** A folder with a GGUF file as STEM-00001-of-00002.gguf and its sibling. */
export function splitCopyOf(file, stem) {
  const { keys, metadata, tensors, data } = readGguf(fs.readFileSync(file));
  const raw = (Type, value) => Buffer.from(new Type([value]).buffer);
  const u64 = (value) => raw(BigUint64Array, BigInt(value));
  const key = (name, type, value) => [
    ...[u64(name.length), Buffer.from(name)],
    ...[raw(Uint32Array, type), value],
  ];
  const folder = newFolder();
  [tensors.slice(0, 5), tensors.slice(5)].forEach((part, index) => {
    const start = part[0].offset;
    const header = Buffer.concat([
      ...[Buffer.from("GGUF"), raw(Uint32Array, 3), u64(part.length)],
      ...(index === 0 ? [u64(keys + 3), metadata] : [u64(3)]),
      ...key("split.no", 2, raw(Uint16Array, index)),
      ...key("split.count", 2, raw(Uint16Array, 2)),
      ...key("split.tensors.count", 5, raw(Int32Array, tensors.length)),
      ...part.flatMap(({ description, offset }) => [description, u64(offset - start)]),
    ]);
    const own = data.subarray(start, index === 0 ? tensors[5].offset : undefined);
    const whole = Buffer.concat([header, Buffer.alloc(-header.length & 31), own]);
    fs.writeFileSync(join(folder, `${stem}-0000${index + 1}-of-00002.gguf`), whole);
  });
  return folder;
}

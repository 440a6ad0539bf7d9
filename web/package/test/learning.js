// What the tests of training share.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { weft } from "../../test-support/native.js";
import { newFolder } from "./support.js";

/** Sizes that a software GPU trains in seconds. */
export const tinySizes = { layers: 1, heads: 2, width: 32, context: 16, batch: 4 };

export async function savedFile(model) {
  const folder = newFolder();
  const path = join(folder, "model.gguf");
  const bytes = Buffer.from(await (await model.save()).arrayBuffer());
  writeFileSync(path, bytes);
  return { folder, path, bytes };
}

/** The bytes of each tensor of a savedFile(). They are f32, padded to 32 bytes, and come last. */
export function tensorBytes({ path, bytes }) {
  const tensors = new Map();
  let end = bytes.length;
  const lastFirst = (a, b) => bytes.indexOf(b.name) - bytes.indexOf(a.name);
  for (const { name, shape } of weft("inspect", path).tensors.sort(lastFirst)) {
    const size = shape.reduce((product, side) => product * side, 4);
    end -= Math.ceil(size / 32) * 32;
    tensors.set(name, bytes.subarray(end, end + size));
  }
  return tensors;
}

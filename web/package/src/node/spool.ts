import { createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { FilePath } from "../protocol.js";

/** Writes a stream to a temporary file. */
export async function spool(
  body: ReadableStream<Uint8Array>,
): Promise<{ file: FilePath; discard(): Promise<void> }> {
  const folder = await mkdtemp(join(tmpdir(), "weft-"));
  const discard = () => rm(folder, { recursive: true, force: true });
  const path = join(folder, "file");
  try {
    await pipeline(body, createWriteStream(path));
  } catch (error) {
    await discard();
    throw error;
  }
  return { file: { $path: path }, discard };
}

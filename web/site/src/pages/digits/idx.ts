import { Problem } from "../../state/problem.ts";

export interface IdxFile {
  file: File;
  holds: "images" | "labels";
  count: number;
}

const headerBytes = 8;
const kinds: Record<number, IdxFile["holds"]> = { 0x801: "labels", 0x803: "images" };

async function header(file: File): Promise<DataView> {
  const start = await file.slice(0, headerBytes).arrayBuffer();
  const [first, second] = new Uint8Array(start);
  if (first !== 0x1f || second !== 0x8b) return new DataView(start);
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const { value = new Uint8Array() } = await reader.read();
  await reader.cancel().catch(() => undefined); // damage further on is for the library to report
  return new DataView(value.slice(0, headerBytes).buffer);
}

/** Goes by the content, since copies of these files have many names. */
export async function identify(file: File): Promise<IdxFile> {
  const view = await header(file).catch(() => undefined);
  const holds = view?.byteLength === headerBytes && kinds[view.getUint32(0)];
  if (view && holds) return { file, holds, count: view.getUint32(4) };
  throw new Problem(
    "That is not an MNIST file",
    `${file.name} holds neither images nor labels in the idx format. If it is a zip archive, unpack it first.`,
  );
}

/** The largest set that has both its images and its labels, or else the latest file of each kind. */
export function choose(files: readonly IdxFile[]): Partial<Record<IdxFile["holds"], IdxFile>> {
  const latest = (holds: IdxFile["holds"], count?: number) =>
    files.findLast((file) => file.holds === holds && file.count === (count ?? file.count));
  const whole = files
    .map(({ count }) => count)
    .filter((count) => latest("images", count) && latest("labels", count));
  const count = whole.length > 0 ? Math.max(...whole) : undefined;
  return { images: latest("images", count), labels: latest("labels", count) };
}

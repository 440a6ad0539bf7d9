import * as check from "./check.js";
import { checked, checkedOptions } from "./check.js";
import type { Connection } from "./connection.js";
import { messageOf, WeftError } from "./errors.js";
import { Learner } from "./learner.js";
import type * as api from "./types.js";

/** The library's limit on a file of digits, and room for its header. */
const largestFile = (256 << 20) + 64;

const digitRules = {
  network: check.oneOf("mlp", "cnn"),
  batch: check.count,
  learningRate: check.number,
  seed: check.count,
};

const bytes = check.rule<Uint8Array | Uint8ClampedArray>(
  "a Uint8Array",
  (value) => value instanceof Uint8Array || value instanceof Uint8ClampedArray,
);

/** The WebAssembly build has no zlib. */
async function gunzipped(name: string, file: Blob): Promise<Blob> {
  const pieces: Uint8Array<ArrayBuffer>[] = [];
  let size = 0;
  try {
    const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    if (first !== 0x1f || second !== 0x8b) return file;
    const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
    for (let piece; (piece = (await reader.read()).value);) {
      pieces.push(piece);
      size += piece.length;
      if (size > largestFile) await reader.cancel();
    }
  } catch (error) {
    const cause = `cannot read or unzip it (${messageOf(error)}); download it again`;
    throw new WeftError("format", `[${name}] ${cause}`);
  }
  if (size > largestFile) {
    throw new WeftError("format", `[${name}] unzipped, it is over the limit of 256 MiB`);
  }
  return new Blob(pieces);
}

interface AddedDigits {
  handle: number;
  examples: api.DigitClassifier["examples"];
}

class DigitsHandle extends Learner implements api.DigitClassifier {
  readonly examples: api.DigitClassifier["examples"];

  constructor(connection: Connection, { handle, examples }: AddedDigits) {
    super(connection, handle);
    this.examples = examples;
  }

  run(options?: { epochs?: number } & api.Cancellable) {
    const makeArgs = () => ({
      digits: this.handle,
      ...checkedOptions(options, { epochs: check.number, signal: check.signal }),
    });
    return this.streamSteps<api.DigitStep>("digitsRun", makeArgs, options);
  }

  async predict(pixels: Uint8Array, options?: api.PredictOptions): Promise<number[]> {
    const settings = checkedOptions(options, { width: check.count, prepare: check.boolean });
    const { length } = checked("the pixels", pixels, bytes);
    const width = options?.width ?? Math.sqrt(length);
    if (!Number.isInteger(width) || !Number.isInteger(length / width)) {
      const shape = options?.width === undefined ? "a square" : `rows of ${width}`;
      throw new WeftError("argument", `[weft] ${length} pixels do not make ${shape}`);
    }
    const args = { ...settings, digits: this.handle, pixels: new Uint8Array(pixels), width };
    return this.connection.call("digitsPredict", args);
  }

  async example(index: number): Promise<{ pixels: Uint8Array; label: number }> {
    const args = { digits: this.handle, index: checked("the index", index, check.count) };
    return this.connection.call("digitsExample", args);
  }
}

export async function classifyDigits(
  connection: Connection,
  files: api.DigitFiles,
  options?: api.DigitOptions,
): Promise<api.DigitClassifier> {
  const args: Record<string, unknown> = { options: checkedOptions(options, digitRules) };
  for (const part of ["images", "labels"] as const) {
    const name = `the ${part} file`; // an argument's name stands for its bytes in errors
    args[name] = await gunzipped(name, checked(name, files?.[part], check.blob));
  }
  return new DigitsHandle(connection, await connection.call<AddedDigits>("digits", args));
}

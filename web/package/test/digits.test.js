import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { collect, openRuntime } from "./support.js";

// Digits as a calculator shows them. Each bar is [left, top, right, bottom] in a grid of 6 × 10.
const bars = {
  a: [0, 0, 6, 1],
  b: [5, 0, 6, 5],
  c: [5, 5, 6, 10],
  d: [0, 9, 6, 10],
  e: [0, 5, 1, 10],
  f: [0, 0, 1, 5],
  g: [0, 4.5, 6, 5.5],
};
const lit = "abcdef bc abged abgcd fgbc afgcd afgedc abc abcdefg abcdfg".split(" ");

function draw(digit, { side = 28, scale = 2, left, top }) {
  const pixels = new Uint8Array(side * side);
  for (const bar of lit[digit]) {
    const [x0, y0, x1, y1] = bars[bar].map((edge) => edge * scale);
    for (let y = top + y0; y < top + y1; y++) {
      pixels.fill(255, y * side + left + x0, y * side + left + x1);
    }
  }
  return pixels;
}

/** Near the middle, as MNIST's are, and shifted by up to two pixels. */
function sample(index) {
  const digit = index % 10;
  const middle = { 1: 3, 3: 7, 4: 8, 7: 6 }[digit] ?? 8;
  const shift = (period) => (Math.floor(index / period) % 5) - 2;
  return draw(digit, { left: middle + shift(10), top: (digit === 7 ? 6 : 4) + shift(50) });
}

function idx(shape, ...parts) {
  const header = Buffer.alloc(4 + 4 * shape.length);
  header.writeUInt32BE(0x800 + shape.length);
  shape.forEach((size, axis) => header.writeUInt32BE(size, 4 + 4 * axis));
  return Buffer.concat([header, ...parts]);
}

const count = 400;
const labelFile = (length, classes = 10) =>
  new Blob([
    idx(
      [length],
      Uint8Array.from({ length }, (_, i) => i % classes),
    ),
  ]);
const imageBytes = idx([count, 28, 28], ...Array.from({ length: count }, (_, i) => sample(i)));
const files = { images: new Blob([gzipSync(imageBytes)]), labels: labelFile(count) };
const likeliest = (probabilities) => probabilities.indexOf(Math.max(...probabilities));

for (const [device, network, epochs] of [
  ["cpu", "mlp", 8],
  ["gpu", "cnn", 3],
]) {
  test(`the ${network} learns digits on the ${device}, and reads drawings`, async (t) => {
    const runtime = await openRuntime(device);
    t.after(() => runtime.close());
    const classifier = await runtime.classifyDigits(files, { network, batch: 18 });
    assert.deepEqual(classifier.examples, { training: 360, heldOut: 40 });
    const steps = await collect(classifier.run({ epochs }));
    const last = steps.at(-1);
    assert.deepEqual([last.step, last.epoch], [20 * epochs, epochs]);
    assert.ok(last.loss < steps[0].loss / 4, `the loss is ${last.loss}`);
    assert.ok(last.accuracy >= 0.9, `the accuracy is ${last.accuracy}`);

    const { pixels, label } = await classifier.example(3);
    assert.deepEqual([pixels, label], [sample(363), 3]);
    assert.equal(likeliest(await classifier.predict(pixels, { prepare: false })), 3);
    for (let digit = 0; digit < 10; digit++) {
      const drawing = draw(digit, { side: 150, scale: 6, left: 100, top: 5 });
      assert.equal(likeliest(await classifier.predict(drawing)), digit);
    }
  });
}

describe("a digit classifier", () => {
  let runtime;
  before(async () => (runtime = await openRuntime("cpu")));
  after(() => runtime.close());

  test("refuses wrong files, and names the cause", async () => {
    const { images, labels } = files;
    for (const [wrong, message] of [
      [{ images: labels, labels: images }, /the files are swapped/],
      [{ images, labels: labelFile(399) }, /different sets.*400 images.*399 labels/],
      [{ images, labels: images }, /the labels file.*not labels/],
      [{ images, labels: labelFile(count, 26) }, /10 is not a digit/],
      [{ images: new Blob(["<!doctype html>"]), labels }, /the images file.*not an idx file/],
      [{ images: images.slice(0, 500), labels }, /the images file.*download it again/],
      [{ images: new Blob([imageBytes.subarray(0, 5000)]), labels }, /too short for its array/],
    ]) {
      await assert.rejects(runtime.classifyDigits(wrong), { code: "format", message });
    }
    await assert.rejects(runtime.classifyDigits({ images }), /the labels file must be a Blob/);
  });

  test("refuses wrong arguments, is cancelled, and says so when its loss diverges", async () => {
    const classifier = await runtime.classifyDigits(files, { network: "mlp" });
    await assert.rejects(classifier.example(40), /no example 40 among the 40/);
    await assert.rejects(classifier.predict(new Uint8Array(10)), /do not make a square/);
    await assert.rejects(classifier.predict(new Float32Array(784)), /not this Float32Array/);
    await assert.rejects(classifier.run({ epochs: -1 }).result, { code: "argument" });
    const endless = classifier.run({ epochs: 1e5 });
    for await (const { step } of endless) if (step === 2) break;
    assert.ok((await endless.result).epoch < 1e3);

    const wild = await runtime.classifyDigits(files, { network: "mlp", learningRate: 1e30 });
    await assert.rejects(wild.run().result, { code: "diverged" });
  });
});

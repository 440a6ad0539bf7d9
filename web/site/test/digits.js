// Made-up handwriting in MNIST's format.

/** Each digit as one stroke, written as pairs of figures on a 10 × 10 grid. */
export const shapes = [
  "50 22 27 59 87 82 50",
  "50 59",
  "22 50 82 29 89",
  "20 71 44 87 29",
  "69 60 16 86",
  "80 30 24 75 78 29",
  "70 26 49 77 55 26",
  "10 80 49",
  "50 22 77 59 27 72 50",
  "73 23 41 71 69",
].map((stroke) => stroke.split(" ").map(([x, y]) => [x / 9, y / 9]));

function picture(stroke, random) {
  const corners = stroke.map((point) => point.map((value) => 17 * value + 2.5 * random()));
  const dots = corners.slice(1).flatMap(([x, y], index) => {
    const [fromX, fromY] = corners[index];
    const count = Math.ceil(Math.hypot(x - fromX, y - fromY));
    return Array.from({ length: count + 1 }, (_, i) => [
      fromX + ((x - fromX) * i) / count,
      fromY + ((y - fromY) * i) / count,
    ]);
  });
  const [left, top] = [0, 1].map(
    (axis) => dots.reduce((sum, dot) => sum + dot[axis], 0) / dots.length - 13.5,
  );
  const pixels = new Uint8ClampedArray(28 * 28);
  for (const [x, y] of dots.map(([x, y]) => [x - left, y - top])) {
    for (let row = Math.round(y) - 2; row <= y + 2; row++) {
      for (let column = Math.round(x) - 2; column <= x + 2; column++) {
        const at = row * 28 + column;
        pixels[at] = Math.max(pixels[at], 255 * (1.7 - Math.hypot(column - x, row - y)));
      }
    }
  }
  return Buffer.from(pixels.buffer);
}

function header(...numbers) {
  const bytes = Buffer.alloc(4 * numbers.length);
  numbers.forEach((number, index) => bytes.writeUInt32BE(number, 4 * index));
  return bytes;
}

export function digitFiles(count) {
  let state = 1;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const labels = Array.from({ length: count }, () => Math.floor(10 * random()));
  return {
    images: Buffer.concat([
      header(0x803, count, 28, 28),
      ...labels.map((label) => picture(shapes[label], random)),
    ]),
    labels: Buffer.concat([header(0x801, count), Buffer.from(labels)]),
  };
}

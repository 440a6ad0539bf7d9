import type { Point } from "../../ui/chart.tsx";

/** Points from 0 to 1 across the pad. */
export type Stroke = readonly Point[];

const side = 112;
/** The pen's width over the digit's size, about as in MNIST. */
const boldness = 0.14;

/** A stroke as an SVG path. Its first point is doubled, so that a tap leaves a dot. */
export const pathOf = (stroke: Stroke) => `M${[stroke[0], ...stroke].join(" ")}`;

/** A square picture, in which a small digit gets a finer pen. Weft crops and centres it. */
export function rasterize(strokes: readonly Stroke[]): Uint8Array {
  const context = new OffscreenCanvas(side, side).getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("This browser has no 2D canvas");
  const extent = (axis: 0 | 1) => {
    const values = strokes.flat().map((point) => point[axis]);
    return Math.max(...values) - Math.min(...values);
  };
  // The margin holds the pen at the pad's edge.
  const scale = side / (1 + boldness);
  const margin = (side - scale) / 2;
  context.setTransform(scale, 0, 0, scale, margin, margin);
  context.lineWidth = boldness * Math.max(extent(0), extent(1), 0.2);
  context.lineCap = context.lineJoin = "round";
  context.stroke(new Path2D(strokes.map(pathOf).join("")));
  const { data } = context.getImageData(0, 0, side, side);
  return new Uint8Array(data.filter((_, index) => index % 4 === 3));
}

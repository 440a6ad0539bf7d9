import { useLayoutEffect, useRef } from "preact/hooks";

import { scheme } from "../state/settings.ts";

/** A square picture in the text's colour. `opacity` maps each value to 0..1. */
export function Pixels(props: { values: ArrayLike<number>; opacity: (value: number) => number }) {
  const { values, opacity } = props;
  const canvas = useRef<HTMLCanvasElement>(null);
  const side = Math.sqrt(values.length);
  const theme = scheme.value;
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const image = context.createImageData(side, side);
    for (let i = 0; i < values.length; i++) image.data[4 * i + 3] = 255 * opacity(values[i] ?? 0);
    context.putImageData(image, 0, 0);
    context.globalCompositeOperation = "source-in";
    context.fillStyle = getComputedStyle(context.canvas).color;
    context.fillRect(0, 0, side, side);
  }, [values, opacity, side, theme]);
  return <canvas class="pixels" ref={canvas} width={side} height={side} aria-hidden="true" />;
}

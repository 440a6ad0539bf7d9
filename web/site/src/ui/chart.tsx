import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";

import { compact } from "./format.ts";

export type Point = readonly [x: number, y: number];

export interface Series {
  label: string;
  /** Without one, the line is grey. */
  dye?: number;
  points: Point[];
  dotted?: boolean;
}

const margin = { left: 36, right: 14, top: 10, bottom: 24 };
const height = 200;
const mostPoints = 240;

/** Means of neighbours, so that a long run draws quickly and its noise settles. */
function thinned(points: Point[]): Point[] {
  const size = Math.ceil(points.length / mostPoints);
  const means: Point[] = [];
  for (let start = 0; start < points.length; start += size) {
    const group = points.slice(start, start + size);
    const mean = (axis: 0 | 1) => group.reduce((sum, point) => sum + point[axis], 0) / group.length;
    means.push([mean(0), mean(1)]);
  }
  return means;
}

/** About `count` round numbers, from 0 to `most` or just past it. */
function ticks(most: number, count: number): number[] {
  const power = 10 ** Math.floor(Math.log10(most / count));
  const step = power * ([1, 2, 5].find((factor) => factor * power * count >= most) ?? 10);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

function useWidth() {
  const element = useRef<HTMLElement>(null);
  const width = useSignal(300);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => (width.value = entry?.contentRect.width ?? 0));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [width]);
  return { element, width: width.value };
}

export function Chart(props: { label: string; unit: string; length: number; series: Series[] }) {
  const { element, width } = useWidth();
  const series = props.series.map((line) => ({
    ...line,
    class: line.dye === undefined ? "undyed" : `dye-${line.dye}`,
    points: thinned(line.points.filter(([, y]) => Number.isFinite(y))),
  }));
  const levels = ticks(
    Math.max(0, ...series.flatMap((line) => line.points.map(([, y]) => y))) || 1,
    5,
  );
  const x = (value: number) =>
    margin.left + (value / props.length) * (width - margin.left - margin.right);
  const y = (value: number) =>
    margin.top + (1 - value / (levels.at(-1) ?? 1)) * (height - margin.top - margin.bottom);
  const summary = series.flatMap(({ label, points }) => {
    const [first, last] = [points[0], points.at(-1)];
    return first && last ? `${label} from ${first[1].toFixed(2)} to ${last[1].toFixed(2)}` : [];
  });

  return (
    <figure class="chart" ref={element}>
      <svg height={height} role="img" aria-label={[props.label, ...summary].join(". ")}>
        {levels.map((level) => (
          <g key={level}>
            <path class="grid" d={`M${x(0)} ${y(level)}H${x(props.length)}`} />
            <text x={margin.left - 8} y={y(level) + 4} text-anchor="end">
              {compact(level)}
            </text>
          </g>
        ))}
        {ticks(props.length, width < 420 ? 4 : 7)
          .filter((tick) => tick <= props.length)
          .map((tick) => (
            <text key={tick} x={x(tick)} y={height - 4} text-anchor="middle">
              {compact(tick)}
            </text>
          ))}
        {series.map((line, index) => (
          <g key={index} class={line.class}>
            <polyline points={line.points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ")} />
            {(line.dotted ? line.points : line.points.slice(-1)).map(([a, b], dot) => (
              <circle key={dot} cx={x(a)} cy={y(b)} r={3} />
            ))}
          </g>
        ))}
      </svg>
      <figcaption class="legend" aria-hidden="true">
        {series.map((line, index) => (
          <span key={index} class={line.class}>
            {line.label}
          </span>
        ))}
        <small>{props.unit}</small>
      </figcaption>
    </figure>
  );
}

import type { ComponentChildren } from "preact";

const pitch = 12;

/** A scrap of twill on a loom, woven part of the way. While `busy`, its threads move. */
export function Weave({ columns = 13, rows = 4, busy = false }) {
  const threads = [];
  for (let row = 0; row < rows; row++) {
    const woven = columns - Math.floor((row * row * columns) / (rows * rows * 1.2));
    for (let column = row % 3; column + 2 <= woven; column += 3) {
      threads.push(
        <path
          class={`dye-${row % 4}`}
          d={`M${column * pitch + 3} ${(row + 1) * pitch}h${2 * pitch - 6}`}
          style={{ animationDelay: `${(column + row) * 70}ms` }}
        />,
      );
    }
  }
  const [width, height] = [columns * pitch, (rows + 1) * pitch];
  const warp = Array.from({ length: columns }, (_, i) => `M${(i + 0.5) * pitch} 1V${height - 1}`);
  return (
    <svg
      class={busy ? "weave busy" : "weave"}
      viewBox={`0 0 ${width} ${height}`}
      width={width}
      aria-hidden="true"
    >
      <path class="warp" d={warp.join("")} />
      {threads}
    </svg>
  );
}

/** Stands where results will be. */
export function Empty(props: { title: string; busy?: boolean; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <Weave busy={props.busy} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

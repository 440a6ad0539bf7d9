import { percent } from "./format.ts";

export interface Bar {
  label: string;
  share: number;
  dye?: number;
  marked?: boolean;
  note?: string;
}

export function Bars({ label, bars }: { label: string; bars: Bar[] }) {
  return (
    <ol class="bars" aria-label={label}>
      {bars.map((bar, index) => (
        <li key={index} class={`dye-${bar.dye ?? 0}`} aria-current={bar.marked}>
          <bdi>{bar.label}</bdi>
          <span class="meter">
            <i style={{ "--share": bar.share }} />
          </span>
          <span class="figure">{percent(bar.share)}</span>
          {bar.note && <small>{bar.note}</small>}
        </li>
      ))}
    </ol>
  );
}

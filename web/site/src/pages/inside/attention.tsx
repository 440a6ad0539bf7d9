import { useMemo } from "preact/hooks";
import type { Analysis } from "weft";

import { bind, Slider } from "../../ui/fields.tsx";
import { percent, spelled } from "../../ui/format.ts";
import { Card } from "../../ui/panels.tsx";
import { Pixels } from "../../ui/pixels.tsx";
import { Stepper, Tokens } from "../../ui/tokens.tsx";
import { focus } from "./state.ts";

// Most weights are small, and their root keeps them in sight.
const opacity = Math.sqrt;

export function Attention({ analysis }: { analysis: Analysis }) {
  const { tokens, layers, heads, attention } = analysis;
  const { token, layer, head } = focus.value;
  const count = tokens.length;
  const maps = useMemo(() => {
    const all = attention[layer] ?? new Float32Array();
    return Array.from({ length: heads }, (_, index) =>
      all.subarray(index * count ** 2, (index + 1) * count ** 2),
    );
  }, [attention, layer, heads, count]);
  const map = maps[head] ?? new Float32Array();
  const row = map.subarray(token * count, (token + 1) * count);
  const picked = bind(focus, "token");

  return (
    <Card title="Attention" aside={<Stepper count={count} {...picked} />}>
      <div class="attention">
        <div class="stack">
          <Slider
            label="Layer"
            min={0}
            max={layers - 1}
            shown={`${layer + 1} of ${layers}`}
            {...bind(focus, "layer")}
          />
          <div class="heads" role="radiogroup" aria-label="Head">
            {maps.map((values, index) => (
              <label key={index}>
                <input
                  type="radio"
                  name="head"
                  aria-label={`Head ${index + 1}`}
                  checked={index === head}
                  onChange={() => bind(focus, "head").onChange(index)}
                />
                <Pixels values={values} opacity={opacity} />
                <span aria-hidden="true">{index + 1}</span>
              </label>
            ))}
          </div>
          <p class="hint">
            Where head {head + 1} looks from{" "}
            <bdi class="token">{spelled(tokens[token]?.text ?? "")}</bdi>
          </p>
          <Tokens
            label="Tokens by attention"
            class="shaded dye-0"
            pieces={tokens.map(({ text }, index) => ({
              text,
              class: index > token ? "given" : undefined,
              note: index > token ? "not yet seen" : `weight ${percent(row[index] ?? 0)}`,
              strength: opacity(row[index] ?? 0),
            }))}
            {...picked}
          />
        </div>
        <figure>
          <div
            class="matrix"
            onClick={({ currentTarget, clientY }) => {
              const { top, height } = currentTarget.getBoundingClientRect();
              picked.onChange(
                Math.max(0, Math.min(Math.floor(((clientY - top) / height) * count), count - 1)),
              );
            }}
          >
            <Pixels values={map} opacity={opacity} />
            <i style={{ top: `${(100 * token) / count}%`, height: `${100 / count}%` }} />
          </div>
          <figcaption class="hint">Each row shows which tokens one token reads.</figcaption>
        </figure>
      </div>
    </Card>
  );
}

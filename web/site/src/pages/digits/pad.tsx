import type { DigitClassifier } from "weft";

import { Bars } from "../../ui/bars.tsx";
import { Button } from "../../ui/button.tsx";
import type { Point } from "../../ui/chart.tsx";
import { Card, Notice } from "../../ui/panels.tsx";
import { Pixels } from "../../ui/pixels.tsx";
import { pathOf } from "./ink.ts";
import { draw, guessing, probabilities, showExample, strokes, subject } from "./state.ts";

const opacity = (ink: number) => ink / 255;

function pointOf({ clientX, clientY }: PointerEvent, pad: Element): Point {
  const { left, top, width, height } = pad.getBoundingClientRect();
  const within = (share: number) => Math.max(0, Math.min(share, 1));
  return [within((clientX - left) / width), within((clientY - top) / height)];
}

function Pad() {
  const example = subject.value?.label === undefined ? undefined : subject.value;
  return (
    <div
      class="pad"
      role="img"
      aria-label="Drawing pad"
      onPointerDown={(event) => {
        if (!event.isPrimary || event.button !== 0) return;
        event.currentTarget.setPointerCapture(event.pointerId);
        draw([...strokes.value, [pointOf(event, event.currentTarget)]]);
      }}
      onPointerMove={(event) => {
        const stroke = strokes.value.at(-1);
        if (!stroke || !event.isPrimary || !event.currentTarget.hasPointerCapture(event.pointerId))
          return;
        draw(strokes.value.with(-1, [...stroke, pointOf(event, event.currentTarget)]));
      }}
    >
      {example && <Pixels values={example.pixels} opacity={opacity} />}
      {!subject.value && <span class="hint">Draw here, with a mouse or a finger</span>}
      <svg viewBox="0 0 1 1">
        <path d={strokes.value.map(pathOf).join("")} />
      </svg>
    </div>
  );
}

export function Drawing({ network }: { network: DigitClassifier }) {
  const shares = probabilities.value;
  const best = shares?.indexOf(Math.max(...shares));
  const label = subject.value?.label;
  const verdict = (
    <p class="verdict" role="status">
      {best !== undefined && (
        <>
          {label !== undefined && `Labelled ${label}. `}It reads <strong>{best}</strong>
        </>
      )}
    </p>
  );
  return (
    <Card title="Draw a digit" aside={verdict}>
      <div class="drawing">
        <div class="stack">
          <Pad />
          <div class="row">
            <Button disabled={!subject.value} onClick={() => draw([])}>
              Erase
            </Button>
            <Button kind="quiet" onClick={() => showExample(network)}>
              Try a held-out one
            </Button>
          </div>
        </div>
        <Bars
          label="Probability of each digit"
          bars={Array.from({ length: 10 }, (_, digit) => ({
            label: String(digit),
            share: shares?.[digit] ?? 0,
            marked: digit === best,
            dye: digit === best ? 1 : 0,
          }))}
        />
      </div>
      <Notice problem={guessing.problem.value} />
    </Card>
  );
}

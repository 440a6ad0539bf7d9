import type { Signal } from "@preact/signals";
import type { TrainOptions } from "weft";

import { bind, NumberField } from "./fields.tsx";

export type Sizes = Pick<
  TrainOptions,
  "layers" | "heads" | "width" | "context" | "batch" | "learningRate" | "dropout" | "seed"
>;

/** Runs here are short, and dropout would only slow their learning. */
export const defaultSizes: Sizes = { dropout: 0 };

export function SizeFields({ sizes }: { sizes: Signal<Sizes> }) {
  return (
    <>
      <NumberField label="Layers" min={1} max={48} {...bind(sizes, "layers")} />
      <NumberField label="Heads" min={1} max={64} {...bind(sizes, "heads")} />
      <NumberField label="Width" min={8} max={4096} {...bind(sizes, "width")} />
      <NumberField label="Context" min={2} max={4096} {...bind(sizes, "context")} />
      <NumberField label="Batch" min={1} max={4096} {...bind(sizes, "batch")} />
      <NumberField
        label="Learning rate"
        fractional
        min={1e-6}
        max={1}
        {...bind(sizes, "learningRate")}
      />
      <NumberField label="Dropout" fractional min={0} max={0.9} {...bind(sizes, "dropout")} />
      <NumberField label="Seed" min={0} max={2 ** 32 - 1} {...bind(sizes, "seed")} />
    </>
  );
}

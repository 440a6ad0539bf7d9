import { signal } from "@preact/signals";
import type { Analysis, Model } from "weft";

import { announcement } from "../../state/announcement.ts";
import { Job } from "../../state/job.ts";
import { current, onModelChange } from "../../state/model.ts";

const defaultText =
  "The weaver sat at her loom and passed the red thread over the blue. When the cloth was done, " +
  "the weaver took the red thread and fed it to the cat.";
let suggestedText = defaultText;

export const draft = signal({ text: defaultText });
export const looking = new Job();
export const analysis = signal<Analysis>();
export const focus = signal({ token: 0, layer: 0, head: 0 });

export function look(model: Model): Promise<void> {
  return looking.run(async (signal) => {
    const result = await model.analyze(draft.value.text);
    if (signal.aborted) return;
    focus.value = { ...focus.value, token: Math.max(result.tokens.length - 3, 0) };
    analysis.value = result;
    announcement.value = `The text has ${result.tokens.length} tokens. The results follow it.`;
  });
}

onModelChange(async () => {
  analysis.value = undefined;
  focus.value = { token: 0, layer: 0, head: 0 };
  if (draft.value.text === suggestedText) {
    suggestedText = current.value?.example ?? defaultText;
    draft.value = { text: suggestedText };
  }
  await looking.reset();
});

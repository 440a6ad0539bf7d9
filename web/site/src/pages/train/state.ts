import { signal } from "@preact/signals";
import type { Training, TrainStep } from "weft";

import { fables, opening } from "../../samples/texts.ts";
import { announcement } from "../../state/announcement.ts";
import { Job } from "../../state/job.ts";
import { setModel } from "../../state/model.ts";
import { go, type Route } from "../../state/route.ts";
import { onRestart, runtime } from "../../state/runtime.ts";
import { Trace } from "../../state/trace.ts";
import { defaultSizes } from "../../ui/sizes.tsx";

export const checkpointName = "character-gpt.gguf";
const samplesInRun = 10;
const fewestStepsBetweenSamples = 50;

export const draft = signal({ text: fables(), steps: undefined as number | undefined });
export const sizes = signal(defaultSizes);

export interface Session {
  training: Training;
  /** The start of its text, which fits the model's context. */
  example: string;
  prompt: string;
}

export const session = signal<Session>();
export const running = new Job();
export const saving = new Job();
export const steps = new Trace<TrainStep>();
export const samples = signal<readonly { step: number; text: string }[]>([]);

export const stepsTaken = () => steps.items.value.at(-1)?.step ?? 0;

async function sample({ training, prompt }: Session, signal: AbortSignal): Promise<void> {
  const options = { maxTokens: 140, temperature: 0.7, seed: 1, signal };
  // A slow device writes less, so that its time goes to training.
  const milliseconds = stepsTaken() < training.settings.steps ? 1500 : 6000;
  let deadline: number | undefined;
  let text = "";
  for await (const token of training.model.generate(prompt, options)) {
    text += token.text;
    deadline ??= performance.now() + milliseconds;
    if (performance.now() > deadline) break;
  }
  if (!signal.aborted) samples.value = [...samples.value, { step: stepsTaken(), text }];
}

async function trainAndSample(run: Session, signal: AbortSignal): Promise<void> {
  const total = run.training.settings.steps;
  const stride = Math.max(Math.ceil(total / samplesInRun), fewestStepsBetweenSamples);
  if (samples.value.length === 0) await sample(run, signal);
  while (!signal.aborted && stepsTaken() < total) {
    const count = Math.min(stride - (stepsTaken() % stride), total - stepsTaken());
    await steps.follow(run.training.run({ steps: count, signal }));
    if (!signal.aborted) await sample(run, signal);
  }
  const loss = steps.items.value.at(-1)?.loss.toFixed(2) ?? "unknown";
  announcement.value = `Training has ${signal.aborted ? "paused" : "finished"}. The loss is ${loss}.`;
}

function forget(): void {
  session.value = undefined;
  steps.clear();
  samples.value = [];
}

/** The last run stays until the new one is set up, so wrong settings lose nothing. */
export function begin(): Promise<void> {
  return running.run(async (signal) => {
    const { text, steps } = draft.value;
    const training = await (await runtime()).train(text, { ...sizes.value, steps });
    const old = session.value?.training;
    forget();
    const example = opening(text, Math.min(training.settings.context, 100));
    const run = (session.value = { training, example, prompt: opening(example, 8) });
    await Promise.all([old?.close(), old?.model.close()]);
    await trainAndSample(run, signal);
  });
}

export const goOn = (run: Session) => running.run((signal) => trainAndSample(run, signal));

export function download({ training }: Session): Promise<void> {
  return saving.run(async () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(await training.model.save());
    link.download = checkpointName;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

/** The other pages get a copy, which further training leaves as it is. */
export function openIn(page: Route, { training, example }: Session): Promise<void> {
  return saving.run(async () => {
    const file = new File([await training.model.save()], checkpointName);
    const model = await (await runtime()).loadModel(file, { dtype: "f32" });
    await setModel({ model, name: `Your GPT at step ${stepsTaken()}`, example });
    go(page);
  });
}

onRestart(forget);

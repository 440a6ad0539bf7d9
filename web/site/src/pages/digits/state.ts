import { computed, signal } from "@preact/signals";
import type { DigitClassifier, DigitStep } from "weft";

import { announcement } from "../../state/announcement.ts";
import { Job } from "../../state/job.ts";
import { Problem } from "../../state/problem.ts";
import { onRestart, runtime } from "../../state/runtime.ts";
import { Trace } from "../../state/trace.ts";
import { percent, whole } from "../../ui/format.ts";
import { choose, identify, type IdxFile } from "./idx.ts";
import { rasterize, type Stroke } from "./ink.ts";

export const picking = new Job();
const offered = signal<readonly IdxFile[]>([]);
export const chosen = computed(() => choose(offered.value));
export const draft = signal({ network: "mlp" as "mlp" | "cnn", epochs: 3 });

export const learning = new Job();
export const classifier = signal<DigitClassifier>();
export const steps = new Trace<DigitStep>();
/** The epoch at which the present run ends. */
export const goal = signal(1);

export const guessing = new Job();
export const strokes = signal<readonly Stroke[]>([]);
/** The digit in question, with its label if it is a held-out one. */
export const subject = signal<{ pixels: Uint8Array; label?: number }>();
export const probabilities = signal<number[]>();
let nextExample = 0;

export const epochsDone = () => steps.items.value.at(-1)?.epoch ?? 0;
export const accuracy = () =>
  steps.items.value.findLast((step) => step.accuracy !== undefined)?.accuracy;

export function offer(files: File[]): Promise<void> {
  return picking.run(async () => {
    const results = await Promise.allSettled(files.map(identify));
    const found = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
    // A folder may hold a read-me beside the data, so other files matter only if there is no data.
    if (found.length === 0) {
      throw (
        results.find((result) => result.status === "rejected")?.reason ??
        new Problem("That folder has no files", "")
      );
    }
    // A whole set replaces the earlier files, and half of one joins them.
    const both = found.some(({ holds }) => holds !== found[0]?.holds);
    const kept = offered.value.filter(({ holds }) => !both && holds !== found[0]?.holds);
    offered.value = [...kept, ...found];
    const { images, labels } = chosen.value;
    if (images && labels && images.count !== labels.count) {
      throw new Problem(
        "These files are from different sets",
        `There are ${whole(images.count)} images and ${whole(labels.count)} labels. Replace one of the two files.`,
      );
    }
  });
}

async function learn(network: DigitClassifier, signal: AbortSignal): Promise<void> {
  await steps.follow(network.run({ epochs: goal.value - epochsDone(), signal }));
  const reached = accuracy();
  if (reached !== undefined)
    announcement.value = `Training has stopped, at ${percent(reached)} accuracy.`;
  void guess();
}

function forget(): void {
  classifier.value = probabilities.value = undefined;
  steps.clear();
}

export function begin(images: File, labels: File): Promise<void> {
  return learning.run(async (signal) => {
    const { network, epochs } = draft.value;
    const next = await (await runtime()).classifyDigits({ images, labels }, { network });
    const old = classifier.value;
    forget();
    goal.value = epochs;
    classifier.value = next;
    await old?.close();
    await learn(next, signal);
  });
}

export const finished = () => goal.value - epochsDone() < 1e-6;

export function goOn(network: DigitClassifier): Promise<void> {
  if (finished()) goal.value += 1;
  return learning.run((signal) => learn(network, signal));
}

/** Strokes may come faster than answers, so this repeats until it has answered the latest. */
function guess(): Promise<void> {
  return guessing.run(async () => {
    let asked;
    while (subject.value && subject.value !== asked) {
      asked = subject.value;
      const answer = await classifier.value?.predict(asked.pixels, {
        prepare: asked.label === undefined,
      });
      probabilities.value = subject.value && answer;
    }
  });
}

export function draw(next: readonly Stroke[]): void {
  strokes.value = next;
  subject.value = next.length > 0 ? { pixels: rasterize(next) } : undefined;
  if (next.length > 0) void guess();
  else probabilities.value = undefined;
}

export async function showExample(network: DigitClassifier): Promise<void> {
  await guessing.run(async () => {
    subject.value = await network.example(nextExample++ % network.examples.heldOut);
    strokes.value = [];
  });
  if (!guessing.problem.value) await guess();
}

onRestart(forget);

import { signal } from "@preact/signals";
import type { Council, CouncilToken, Model, TrainOptions, TrainStep } from "weft";

import { opening, sampleVoices } from "../../samples/texts.ts";
import { announcement } from "../../state/announcement.ts";
import { Job } from "../../state/job.ts";
import { Problem, toProblem } from "../../state/problem.ts";
import { onRestart, runtime } from "../../state/runtime.ts";
import { Trace } from "../../state/trace.ts";
import { defaultSizes } from "../../ui/sizes.tsx";

export interface Voice {
  name: string;
  text: string;
}

/** One model's training: the ancestor's, then each member's. */
export interface Stage {
  name: string;
  steps: number;
  trace: Trace<TrainStep>;
}

export const [fewestVoices, mostVoices] = [2, 4];

export const voices = signal<readonly Voice[]>(sampleVoices());
export const editing = signal(0);
export const sizes = signal(defaultSizes);
export const defaultSteps = { ancestor: 1000, member: 300 };
export const schedule = signal<Partial<typeof defaultSteps>>({});

export const building = new Job();
export const stages = signal<readonly Stage[]>();
export const seated = signal<{ council: Council; members: Model[]; names: string[] }>();

export const writing = new Job();
export const draft = signal({ prompt: "", temperature: 0.6, maxTokens: 240 });
export const speech = signal<{ prompt: string; tokens: readonly CouncilToken[] }>();
/** The token whose weights are shown; without one, the latest. */
export const picked = signal<number>();

export const nameOf = ({ name }: Voice, index: number) => name.trim() || `Voice ${index + 1}`;

/** Deals the texts out in turns, so that the held-out end of the whole is not one voice alone. */
function shuffledTogether(texts: string[]): string {
  const rounds = 10;
  const cut = (text: string, round: number) => {
    const lineEnd = text.indexOf("\n", (text.length * round) / rounds);
    return round === 0 ? 0 : lineEnd < 0 ? text.length : lineEnd + 1;
  };
  return Array.from({ length: rounds }, (_, round) =>
    texts.map((text) => text.slice(cut(text, round), cut(text, round + 1))).join(""),
  ).join("");
}

async function trainStage(
  stage: Stage,
  text: string,
  options: TrainOptions,
  signal: AbortSignal,
): Promise<Model> {
  const weft = await runtime();
  const training = await weft
    .train(text, { ...options, steps: stage.steps })
    .catch((error: unknown) => {
      const { message, advice, detail } = toProblem(error);
      throw new Problem(`${stage.name}: ${message}`, advice, detail);
    });
  try {
    await stage.trace.follow(training.run({ signal }));
    signal.throwIfAborted();
    return training.model;
  } catch (error) {
    await training.model.close();
    throw error;
  } finally {
    await training.close();
  }
}

const closeAll = (models: Model[]) => Promise.allSettled(models.map((model) => model.close()));

/** A council that is already seated stays until the new one is whole. */
export function convene(): Promise<void> {
  return building.run(async (signal) => {
    const stage = (name: string, steps: number): Stage => ({ name, steps, trace: new Trace() });
    const first = stage("Ancestor", schedule.value.ancestor ?? defaultSteps.ancestor);
    const plans = voices.value.map((voice, index) => ({
      text: voice.text,
      stage: stage(nameOf(voice, index), schedule.value.member ?? defaultSteps.member),
    }));
    const silent = plans.find(({ text }) => !text.trim());
    if (silent)
      throw new Problem(`${silent.stage.name} has no text`, "Give it one, or remove that voice.");

    const [options, earlier] = [sizes.value, stages.value];
    const { batch, dropout, seed } = options;
    const texts = plans.map(({ text }) => text);
    const members: Model[] = [];
    let unwanted: Model[] = [];
    stages.value = [first, ...plans.map(({ stage }) => stage)];
    try {
      const from = await trainStage(first, shuffledTogether(texts), options, signal);
      unwanted.push(from);
      for (const { stage, text } of plans) {
        members.push(
          await trainStage(
            stage,
            text,
            { from, freezeEmbeddings: true, batch, dropout, seed },
            signal,
          ),
        );
      }
      const council = await (await runtime()).council(members);
      await writing.reset();
      unwanted = [from, ...(seated.value?.members ?? [])];
      seated.value = { council, members, names: plans.map(({ stage }) => stage.name) };
    } catch (error) {
      unwanted.push(...members);
      stages.value = seated.value && earlier;
      throw error;
    } finally {
      await closeAll(unwanted);
    }
    draft.value = { ...draft.value, prompt: opening(texts[0] ?? "", 4) };
    void write();
  });
}

export function write(): Promise<void> {
  return writing.run(async (signal) => {
    const { prompt, ...options } = draft.value;
    const stream = seated.value?.council.generate(prompt, { ...options, signal });
    if (!stream) return;
    let tokens: CouncilToken[] = [];
    picked.value = undefined;
    for await (const token of stream)
      speech.value = { prompt, tokens: (tokens = [...tokens, token]) };
    announcement.value = `The council wrote: ${(await stream.result).text}`;
  });
}

onRestart(() => (stages.value = seated.value = speech.value = undefined));

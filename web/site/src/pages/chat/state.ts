import { signal } from "@preact/signals";
import type { Chat, FinishReason, GenerateOptions, Model, Speed } from "weft";

import { announcement } from "../../state/announcement.ts";
import { Job } from "../../state/job.ts";
import { current, onModelChange } from "../../state/model.ts";

export interface Reply {
  prompt: string;
  text: string;
  reasoning: string;
  /** Set once the reply has ended. */
  outcome?: Speed & { tokens: number; reason: FinishReason | "stopped"; droppedTurns?: number };
}

export const view = signal<"chat" | "completion" | "model">("chat");
export const sampling = signal({
  temperature: 0.7,
  topK: 40,
  topP: 0.95,
  repetitionPenalty: 1,
  maxTokens: 256 as number | undefined,
  seed: undefined as number | undefined,
});
const defaultPrompt = "Long before there were computers, the loom";
export const drafts = signal({ message: "", system: "", prompt: defaultPrompt });

export const replying = new Job();
export const turns = signal<readonly Reply[]>([]);
export const completing = new Job();
export const completion = signal<Reply>();

let chat: Chat | undefined;
let suggestedPrompt = defaultPrompt;

function options(signal: AbortSignal): GenerateOptions {
  const { topK, ...rest } = sampling.value;
  return { ...rest, topK: topK || undefined, signal };
}

function outcome(
  result: Speed & { tokens: number[]; finishReason: FinishReason },
  signal: AbortSignal,
) {
  const reason = signal.aborted ? ("stopped" as const) : result.finishReason;
  return { ...result, tokens: result.tokens.length, reason };
}

export function send(model: Model, prompt: string): Promise<void> {
  return replying.run(async (signal) => {
    const earlier = turns.value;
    let reply: Reply = { prompt, text: "", reasoning: "" };
    const show = (changes: Partial<Reply>) =>
      (turns.value = [...earlier, (reply = { ...reply, ...changes })]);
    show({});
    drafts.value = { ...drafts.value, message: "" };
    try {
      chat ??= await model.chat({ system: drafts.value.system.trim() || undefined });
      const stream = chat.send(prompt, options(signal));
      for await (const { text, reasoning } of stream) {
        show({ text: reply.text + text, reasoning: reply.reasoning + reasoning });
      }
      const result = await stream.result;
      show({ text: result.text, outcome: outcome(result, signal) });
      announcement.value = `The model replied: ${reply.text}`;
    } catch (error) {
      // The message goes back where it was typed, to be sent again.
      turns.value = earlier;
      drafts.value = { ...drafts.value, message: drafts.value.message || prompt };
      if (earlier.length === 0) await closeChat();
      throw error;
    }
  });
}

async function closeChat(): Promise<void> {
  const old = chat;
  chat = undefined;
  await old?.close().catch(() => undefined);
}

export async function newChat(): Promise<void> {
  await replying.reset();
  turns.value = [];
  await closeChat();
}

export function complete(model: Model): Promise<void> {
  return completing.run(async (signal) => {
    const { prompt } = drafts.value;
    let reply: Reply = (completion.value = { prompt, text: "", reasoning: "" });
    const stream = model.generate(prompt, options(signal));
    for await (const { text } of stream)
      completion.value = reply = { ...reply, text: reply.text + text };
    const result = await stream.result;
    completion.value = { ...reply, text: result.text, outcome: outcome(result, signal) };
    announcement.value = `The model wrote: ${result.text}`;
  });
}

onModelChange(async () => {
  view.value = current.value?.model.info.hasChatTemplate ? "chat" : "completion";
  if (drafts.value.prompt === suggestedPrompt) {
    suggestedPrompt = current.value?.example?.split(" ", 3).join(" ") ?? defaultPrompt;
    drafts.value = { ...drafts.value, prompt: suggestedPrompt };
  }
  await Promise.all([newChat(), completing.reset()]);
  completion.value = undefined;
});

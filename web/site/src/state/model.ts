import { signal } from "@preact/signals";
import type { LoadProgress, Model, ModelSource } from "weft";

import { announcement } from "./announcement.ts";
import { Job } from "./job.ts";
import { onRestart, runtime } from "./runtime.ts";

export interface LoadedModel {
  model: Model;
  name: string;
  /** A text in its vocabulary, for a model that knows few characters. */
  example?: string;
}

/** The model that the Chat and Inside pages share. */
export const current = signal<LoadedModel>();
export const loading = new Job();
export const progress = signal<{ name: string } & Partial<LoadProgress>>({ name: "" });

const changeListeners: (() => Promise<void>)[] = [];

/** `forget` runs once `current` has changed, and the old model is closed when it resolves. */
export function onModelChange(forget: () => Promise<void>): void {
  changeListeners.push(forget);
}

export async function setModel(next: LoadedModel | undefined): Promise<void> {
  const old = current.value;
  current.value = next;
  await Promise.all(changeListeners.map((forget) => forget()));
  // Closing fails only where the runtime has gone, and the model with it.
  await old?.model.close().catch(() => undefined);
}

/** The model in use stays until the new one has loaded, so a wrong file loses nothing. */
export function loadModel(source: ModelSource, name: string): Promise<void> {
  return loading.run(async (signal) => {
    progress.value = { name };
    const weft = await runtime();
    const model = await weft.loadModel(source, {
      signal,
      onProgress: (update) => (progress.value = { name, ...update }),
    });
    if (signal.aborted) return model.close();
    await setModel({ model, name });
    announcement.value = `${name} is loaded.`;
  });
}

onRestart(() => void setModel(undefined));

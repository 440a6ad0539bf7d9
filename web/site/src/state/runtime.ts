import { batch, signal } from "@preact/signals";
import { type DeviceInfo, open, type Runtime, WeftError } from "weft";

import { type Problem, problemFor, toProblem } from "./problem.ts";
import { settings } from "./settings.ts";

type Status =
  | { kind: "opening" }
  | { kind: "ready"; device: DeviceInfo }
  | { kind: "no-gpu" | "halted"; problem: Problem };

export const status = signal<Status>({ kind: "opening" });

const restartListeners: (() => void)[] = [];
let opening: Promise<Runtime> | undefined;

/** For state that holds a runtime's objects, which a restart ends. */
export function onRestart(forget: () => void): void {
  restartListeners.push(forget);
}

/** Opens Weft as the settings say, in place of the present runtime. */
export function start(): void {
  void opening?.then((old) => old.close()).catch(() => undefined);
  batch(() => {
    for (const forget of restartListeners) forget();
    status.value = { kind: "opening" };
  });

  const report = (next: Status) => {
    if (opening === attempt) status.value = next;
  };
  const { device, memoryLimit } = settings.value;
  const attempt = open({
    device,
    maxMemory: memoryLimit && Math.round(memoryLimit * 1e6),
    onDeviceLost: (message) => {
      report({ kind: "halted", problem: problemFor("device-lost", message) });
    },
  });
  opening = attempt;
  attempt.then(
    ({ device }) => {
      report({ kind: "ready", device });
    },
    (error: unknown) => {
      const noGpu = error instanceof WeftError && error.code === "no-gpu";
      report({ kind: noGpu ? "no-gpu" : "halted", problem: toProblem(error) });
    },
  );
}

export function runtime(): Promise<Runtime> {
  return opening ?? Promise.reject(new Error("Weft has not been started"));
}

export function deviceLabel({ kind }: DeviceInfo): string {
  if (kind === "cpu") return "CPU";
  return kind === "software" ? "Software GPU" : "GPU";
}

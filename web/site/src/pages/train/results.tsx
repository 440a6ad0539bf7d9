import { Button } from "../../ui/button.tsx";
import { Chart } from "../../ui/chart.tsx";
import { CopyButton } from "../../ui/copy.tsx";
import { Fold } from "../../ui/fields.tsx";
import { compact, counted, whole } from "../../ui/format.ts";
import { Card, Notice, Progress, Stats } from "../../ui/panels.tsx";
import {
  checkpointName,
  download,
  goOn,
  openIn,
  running,
  samples,
  saving,
  type Session,
  steps,
  stepsTaken,
} from "./state.ts";

export function Loss({ run }: { run: Session }) {
  const { settings, model } = run.training;
  const all = steps.items.value;
  const last = all.at(-1);
  const heldOut = all.flatMap(({ step, validationLoss }) =>
    validationLoss === undefined ? [] : [[step, validationLoss] as const],
  );
  const busy = running.busy.value;
  const control =
    busy || stepsTaken() < settings.steps ? (
      <Button
        kind="primary"
        icon={busy ? "pause" : "play"}
        onClick={busy ? running.stop : () => goOn(run)}
      >
        {busy ? "Pause" : "Go on"}
      </Button>
    ) : (
      <span class="badge">Finished</span>
    );
  return (
    <Card title="Loss" aside={control}>
      <Stats
        items={{
          Step: `${whole(stepsTaken())} / ${whole(settings.steps)}`,
          Loss: last?.loss.toFixed(3),
          "Held out": heldOut.at(-1)?.[1].toFixed(3),
          "Tokens/s": last && compact(last.tokensPerSecond),
        }}
      />
      <Progress
        label="Training"
        share={busy && !last ? undefined : stepsTaken() / settings.steps}
      />
      <Chart
        label="Loss by step"
        unit="nats a character, by step"
        length={settings.steps}
        series={[
          { label: "Training", dye: 0, points: all.map(({ step, loss }) => [step, loss]) },
          { label: "Held out", dye: 1, points: heldOut, dotted: true },
        ]}
      />
      <p class="hint">
        {compact(model.info.parameters)} parameters: {counted(settings.layers, "layer")} of width{" "}
        {settings.width}, with {counted(settings.heads, "head")} and a context of {settings.context}
        .
      </p>
    </Card>
  );
}

export function Samples({ run }: { run: Session }) {
  const [latest, ...earlier] = samples.value.toReversed().map(({ step, text }) => (
    <div key={step} class="sample">
      <span class="hint figure">Step {whole(step)}</span>
      <p class="prose">
        <span class="given">{run.prompt}</span>
        {text}
      </p>
    </div>
  ));
  return (
    <Card title="What it writes">
      {latest ?? <p class="hint">The first sample is on its way.</p>}
      {earlier.length > 0 && (
        <Fold title="Earlier samples">
          <div class="stack">{earlier}</div>
        </Fold>
      )}
    </Card>
  );
}

export function Checkpoint({ run }: { run: Session }) {
  // Letters and spaces alone need no escaping, in any shell.
  const prompt = /[\p{L}\p{N}][\p{L}\p{N} ]*/u.exec(run.prompt)?.[0] ?? "…";
  const words = ["weft generate", checkpointName, `--prompt "${prompt}"`, "--temperature 0.7"];
  const disabled = saving.busy.value;
  return (
    <Card title="Keep it">
      <div class="row">
        <Button icon="download" disabled={disabled} onClick={() => download(run)}>
          Download
        </Button>
        <Button icon="chat" disabled={disabled} onClick={() => openIn("chat", run)}>
          Write with it
        </Button>
        <Button icon="inside" disabled={disabled} onClick={() => openIn("inside", run)}>
          Look inside
        </Button>
      </div>
      <Notice problem={saving.problem.value} />
      <p class="hint">The download is one GGUF file, which Weft’s command line runs too:</p>
      <div class="command">
        <code>{words.map((word) => [<span key={word}>{word}</span>, " "])}</code>
        <CopyButton text={words.join(" ")} label="Copy the command" />
      </div>
    </Card>
  );
}

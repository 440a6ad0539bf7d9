import { fables } from "../../samples/texts.ts";
import { Button } from "../../ui/button.tsx";
import { Corpus } from "../../ui/corpus.tsx";
import { bind, Fold, Form, NumberField } from "../../ui/fields.tsx";
import { Card, Notice, PageHeader } from "../../ui/panels.tsx";
import { Reveal } from "../../ui/reveal.tsx";
import { SizeFields } from "../../ui/sizes.tsx";
import { Empty } from "../../ui/weave.tsx";
import { Checkpoint, Loss, Samples } from "./results.tsx";
import { begin, draft, running, session, sizes } from "./state.ts";

function Setup() {
  const text = bind(draft, "text");
  return (
    <Card title="Text">
      <Form class="stack" onSubmit={begin}>
        <Corpus label="Text to learn" {...text}>
          <Button kind="quiet" onClick={() => text.onChange(fables())}>
            Sample
          </Button>
        </Corpus>
        <Fold title="Size and schedule">
          <div class="fields">
            <NumberField label="Steps" min={1} max={1e6} {...bind(draft, "steps")} />
            <SizeFields sizes={sizes} />
          </div>
        </Fold>
        <Button
          kind={session.value ? "plain" : "primary"}
          icon="play"
          disabled={running.busy.value || !text.value}
        >
          {session.value ? "Train a new model" : "Start training"}
        </Button>
      </Form>
      <Notice problem={running.problem.value} />
    </Card>
  );
}

export function TrainPage() {
  const run = session.value;
  return (
    <>
      <PageHeader
        title="Train a GPT"
        lead="Watch a model learn to write from nothing, one character at a time. Start with these made-up fables, or drop in a text of your own."
      />
      <div class="with-setup">
        <Setup />
        <Reveal subject={run}>
          {run ? (
            <>
              <Loss run={run} />
              <Samples run={run} />
              <Checkpoint run={run} />
            </>
          ) : (
            <Empty busy={running.busy.value} title="Nothing on the loom yet">
              <p>
                Start training, and the loss and samples of its writing appear here as it learns.
              </p>
            </Empty>
          )}
        </Reveal>
      </div>
    </>
  );
}

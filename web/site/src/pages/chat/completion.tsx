import type { Model } from "weft";

import { Button } from "../../ui/button.tsx";
import { bind, Form, TextBox } from "../../ui/fields.tsx";
import { Card, Notice } from "../../ui/panels.tsx";
import { Empty } from "../../ui/weave.tsx";
import { Outcome } from "./outcome.tsx";
import { complete, completing, completion, drafts } from "./state.ts";

export function Completion({ model }: { model: Model }) {
  const busy = completing.busy.value;
  const reply = completion.value;
  const shown = reply && (busy || reply.text || reply.outcome);
  const writeMore = () => {
    if (reply) drafts.value = { ...drafts.value, prompt: reply.prompt + reply.text };
    return complete(model);
  };
  return (
    <div class="stack">
      <Form class="stack prompt" onSubmit={() => complete(model)}>
        <TextBox label="Prompt" placeholder="Begin a text" {...bind(drafts, "prompt")} />
        <div class="row">
          {busy ? (
            <Button kind="primary" icon="stop" onClick={completing.stop}>
              Stop
            </Button>
          ) : (
            <Button kind="primary" icon="play" disabled={!drafts.value.prompt}>
              Complete
            </Button>
          )}
          {reply?.outcome && <Button onClick={writeMore}>Write more</Button>}
        </div>
      </Form>
      <Notice problem={completing.problem.value} />
      {shown ? (
        <Card title="Completion">
          <p class="prose" aria-busy={busy}>
            <span class="given">{reply.prompt}</span>
            <span class="written">{reply.text}</span>
            {busy && <i class="working" />}
          </p>
          <Outcome reply={reply} />
        </Card>
      ) : (
        <Empty title="Begin a text">
          <p>The model carries on from where you stop.</p>
        </Empty>
      )}
    </div>
  );
}

import type { Analysis } from "weft";

import { current } from "../../state/model.ts";
import { Bars } from "../../ui/bars.tsx";
import { Button } from "../../ui/button.tsx";
import { bind, Form, TextBox } from "../../ui/fields.tsx";
import { percent, spelled, whole } from "../../ui/format.ts";
import { Card, Notice, PageHeader, Stats } from "../../ui/panels.tsx";
import { Stepper, Tokens } from "../../ui/tokens.tsx";
import { Empty } from "../../ui/weave.tsx";
import { ModelPicker, ModelSwitch } from "../model/picker.tsx";
import { Attention } from "./attention.tsx";
import { analysis, draft, focus, look, looking } from "./state.ts";

/** The surprisal that gets the strongest colour. */
const hottestBits = 16;
const bits = (nats: number) => nats / Math.LN2;

function Surprisal({ tokens }: Pick<Analysis, "tokens">) {
  const known = tokens.flatMap(({ surprisal }) => surprisal ?? []);
  const mean = known.length > 0 ? known.reduce((a, b) => a + b) / known.length : undefined;
  const scale = (
    <span class="hint scale" aria-hidden="true">
      expected <i /> surprising
    </span>
  );
  return (
    <Card title="Surprisal" aside={scale}>
      <Tokens
        label="Tokens by surprisal"
        class="shaded dye-1 large grow"
        pieces={tokens.map(({ text, surprisal }) => ({
          text,
          note: surprisal === undefined ? "the first token" : `${bits(surprisal).toFixed(1)} bits`,
          strength: Math.min(bits(surprisal ?? 0) / hottestBits, 1),
        }))}
        {...bind(focus, "token")}
      />
      <Stats
        items={{
          Tokens: whole(tokens.length),
          "Bits a token": mean === undefined ? undefined : bits(mean).toFixed(2),
          Perplexity: mean === undefined ? undefined : Math.exp(mean).toFixed(1),
        }}
      />
    </Card>
  );
}

function NextToken({ tokens, next }: Pick<Analysis, "tokens" | "next">) {
  const { token } = focus.value;
  const actual = tokens[token + 1];
  return (
    <Card title="Next token" aside={<Stepper count={tokens.length} {...bind(focus, "token")} />}>
      <p class="hint">
        After <bdi class="token">{spelled(tokens[token]?.text ?? "")}</bdi>
        {actual ? (
          <>
            {" "}
            came <bdi class="token">{spelled(actual.text)}</bdi> at{" "}
            {percent(Math.exp(-(actual.surprisal ?? 0)))}.
          </>
        ) : (
          " the text ends."
        )}
      </p>
      <Bars
        label="Likeliest next tokens"
        bars={(next[token] ?? []).map(({ id, text, probability }) => ({
          label: spelled(text),
          share: probability,
          marked: id === actual?.id,
          dye: id === actual?.id ? 1 : 0,
        }))}
      />
    </Card>
  );
}

export function InsidePage() {
  const model = current.value?.model;
  const result = analysis.value;
  const busy = looking.busy.value;
  if (!model) {
    return (
      <div class="welcome">
        <PageHeader
          title="Inside the model"
          lead="See what a model expects at each word, what surprises it, and where its attention goes. First, pick a model."
        />
        <ModelPicker />
      </div>
    );
  }
  return (
    <>
      <PageHeader title="Inside the model">
        <ModelSwitch />
      </PageHeader>
      <Form class="prompt beside" onSubmit={() => look(model)}>
        <TextBox label="Text to read" placeholder="A sentence or two" {...bind(draft, "text")} />
        <Button kind="primary" disabled={busy || !draft.value.text}>
          {busy ? "Reading…" : "Look inside"}
        </Button>
      </Form>
      <Notice problem={looking.problem.value} />
      {result ? (
        <>
          <div class="with-aside level">
            <Surprisal tokens={result.tokens} />
            <NextToken tokens={result.tokens} next={result.next} />
          </div>
          <Attention analysis={result} />
        </>
      ) : (
        <Empty busy={busy} title="Give it something to read">
          <p>
            The model reads up to 256 tokens in one pass. Then pick any token to see what it made of
            it.
          </p>
        </Empty>
      )}
    </>
  );
}

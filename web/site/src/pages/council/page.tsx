import { Button } from "../../ui/button.tsx";
import { Chart } from "../../ui/chart.tsx";
import { whole } from "../../ui/format.ts";
import { Card, PageHeader, Progress } from "../../ui/panels.tsx";
import { Reveal } from "../../ui/reveal.tsx";
import { Empty } from "../../ui/weave.tsx";
import { Floor } from "./floor.tsx";
import { building, seated, type Stage, stages } from "./state.ts";
import { Voices } from "./voices.tsx";

const taken = ({ trace }: Stage) => trace.items.value.at(-1)?.step ?? 0;

function Schooling({ all }: { all: readonly Stage[] }) {
  const [ancestor, member] = all;
  const busy = building.busy.value;
  const present = all.find((stage) => taken(stage) < stage.steps);
  const sum = (of: (stage: Stage) => number) => all.reduce((total, stage) => total + of(stage), 0);
  if (!ancestor || !member) return null;
  const control = busy ? (
    <Button icon="stop" onClick={building.stop}>
      Cancel
    </Button>
  ) : (
    <span class="badge">Finished</span>
  );
  return (
    <Card title="Training" aside={control}>
      {busy && present && (
        <>
          <p class="hint figure">
            {present === ancestor ? "The ancestor reads every voice" : `Tuning ${present.name}`}:
            step {whole(taken(present))} of {whole(present.steps)}
          </p>
          <Progress label="Training" share={sum(taken) / sum(({ steps }) => steps) || undefined} />
        </>
      )}
      <Chart
        label="Loss by step"
        unit="loss, by step"
        length={ancestor.steps + member.steps}
        series={all.map((stage, index) => ({
          label: stage.name,
          dye: stage === ancestor ? undefined : index - 1,
          points: stage.trace.items.value.map(({ step, loss }) => [
            step + (stage === ancestor ? 0 : ancestor.steps),
            loss,
          ]),
        }))}
      />
    </Card>
  );
}

export function CouncilPage() {
  const council = building.busy.value ? undefined : seated.value;
  return (
    <>
      <PageHeader
        title="A council of models"
        lead="Several small GPTs, each with a voice of its own, write one text. At every character, the one that is surest has the most say."
      />
      <div class="with-setup">
        <Voices />
        <Reveal subject={stages.value}>
          {council && <Floor names={council.names} />}
          {stages.value ? (
            <Schooling all={stages.value} />
          ) : (
            <Empty title="How the council works">
              <ol>
                <li>One ancestor learns from all the texts.</li>
                <li>
                  A copy of it is tuned on each text, with its embeddings frozen, so that all copies
                  share one language inside.
                </li>
                <li>
                  Their hidden states are mixed with the weights softmax(−2 × entropy), and decoded
                  once.
                </li>
              </ol>
            </Empty>
          )}
        </Reveal>
      </div>
    </>
  );
}

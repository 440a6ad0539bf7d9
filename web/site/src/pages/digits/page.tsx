import type { DigitClassifier } from "weft";

import { Button } from "../../ui/button.tsx";
import { Chart } from "../../ui/chart.tsx";
import { bind, Fold, Form, Segments, Slider } from "../../ui/fields.tsx";
import { DropZone, FileButton } from "../../ui/files.tsx";
import { percent, whole } from "../../ui/format.ts";
import { Icon } from "../../ui/icon.tsx";
import { Card, Notice, PageHeader, Progress, Stats } from "../../ui/panels.tsx";
import { Reveal } from "../../ui/reveal.tsx";
import { Empty } from "../../ui/weave.tsx";
import type { IdxFile } from "./idx.ts";
import { Drawing } from "./pad.tsx";
import * as digits from "./state.ts";

const { learning } = digits;

function Slot({ holds, found }: { holds: string; found: IdxFile | undefined }) {
  return (
    <li class={found && "filled"}>
      <Icon name={found ? "check" : "file"} />
      <div>
        {found ? `${whole(found.count)} ${holds}` : `No ${holds} yet`}
        {found && <bdi class="hint">{found.file.name}</bdi>}
      </div>
    </li>
  );
}

function Setup() {
  const { images, labels } = digits.chosen.value;
  const ready = images && labels && images.count === labels.count;
  const trained = digits.classifier.value;
  return (
    <Card title="Examples">
      <DropZone class="target" onFiles={digits.offer}>
        <p>Drop MNIST’s images and labels here, gzipped or not.</p>
        <FileButton picks="files" onFiles={digits.offer}>
          Choose files
        </FileButton>
      </DropZone>
      <ul class="slots" aria-live="polite">
        <Slot holds="images" found={images} />
        <Slot holds="labels" found={labels} />
      </ul>
      <Notice problem={digits.picking.problem.value} />
      <Fold title="Where do I get these?">
        <p class="hint">
          MNIST is 70,000 handwritten digits, by LeCun, Cortes and Burges. Its files are{" "}
          <code>train-images-idx3-ubyte.gz</code> and <code>train-labels-idx1-ubyte.gz</code>; the
          smaller <code>t10k</code> pair works too. The{" "}
          <a
            href="https://github.com/cvdfoundation/mnist"
            target="_blank"
            rel="noopener noreferrer"
          >
            CVDF’s mirror
          </a>{" "}
          links to them, and torchvision leaves them in <code>MNIST/raw</code>.
        </p>
      </Fold>
      <Form class="stack" onSubmit={() => ready && digits.begin(images.file, labels.file)}>
        <Segments
          label="Network"
          options={{ mlp: "Dense", cnn: "Convolutional" }}
          {...bind(digits.draft, "network")}
        />
        <Slider label="Epochs" min={1} max={10} {...bind(digits.draft, "epochs")} />
        <Button
          kind={trained ? "plain" : "primary"}
          icon="play"
          disabled={!ready || learning.busy.value}
        >
          {trained ? "Train a new network" : "Start training"}
        </Button>
      </Form>
      <Notice problem={learning.problem.value} />
    </Card>
  );
}

function Learning({ network }: { network: DigitClassifier }) {
  const steps = digits.steps.items.value;
  const [done, goal, accuracy] = [digits.epochsDone(), digits.goal.value, digits.accuracy()];
  const control = learning.busy.value ? (
    <Button kind="primary" icon="pause" onClick={learning.stop}>
      Pause
    </Button>
  ) : (
    <Button icon="play" onClick={() => digits.goOn(network)}>
      {digits.finished() ? "One more epoch" : "Go on"}
    </Button>
  );
  return (
    <Card title="Learning" aside={control}>
      <Stats
        items={{
          Epoch: `${done.toFixed(1)} / ${goal}`,
          Loss: steps.at(-1)?.loss.toFixed(3),
          Accuracy: accuracy === undefined ? undefined : percent(accuracy),
          "Held out": whole(network.examples.heldOut),
        }}
      />
      <Progress
        label="Training"
        share={learning.busy.value && done === 0 ? undefined : done / goal}
      />
      <Chart
        label="Loss and accuracy by epoch"
        unit="by epoch"
        length={goal}
        series={[
          { label: "Loss", dye: 0, points: steps.map(({ epoch, loss }) => [epoch, loss]) },
          {
            label: "Held-out accuracy",
            dye: 2,
            dotted: true,
            points: steps.flatMap(({ epoch, accuracy }) =>
              accuracy === undefined ? [] : [[epoch, accuracy] as const],
            ),
          },
        ]}
      />
    </Card>
  );
}

export function DigitsPage() {
  const network = digits.classifier.value;
  return (
    <>
      <PageHeader
        title="Read handwriting"
        lead="Train a small network on handwritten digits, then see what it makes of yours."
      />
      <div class="with-setup">
        <Setup />
        <Reveal subject={network}>
          {network ? (
            <>
              <Learning network={network} />
              <Drawing network={network} />
            </>
          ) : (
            <Empty busy={learning.busy.value} title="It has not seen a digit yet">
              <p>Give it examples and start training. You can draw while it learns.</p>
            </Empty>
          )}
        </Reveal>
      </div>
    </>
  );
}

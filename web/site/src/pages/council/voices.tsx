import { sampleVoices } from "../../samples/texts.ts";
import { Button } from "../../ui/button.tsx";
import { Corpus } from "../../ui/corpus.tsx";
import { bind, Fold, Form, NumberField } from "../../ui/fields.tsx";
import { Card, Notice } from "../../ui/panels.tsx";
import { SizeFields } from "../../ui/sizes.tsx";
import * as council from "./state.ts";

const { voices, editing, building, schedule, defaultSteps } = council;

function VoiceEditor({ index, voice }: { index: number; voice: council.Voice }) {
  const change = (changes: Partial<council.Voice>) =>
    (voices.value = voices.value.with(index, { ...voice, ...changes }));
  const remove = () => {
    editing.value = 0;
    voices.value = voices.value.toSpliced(index, 1);
  };
  return (
    <>
      <div class="row ends">
        <label class="field grow">
          <span>Name</span>
          <input
            type="text"
            maxLength={24}
            value={voice.name}
            onInput={(event) => change({ name: event.currentTarget.value })}
          />
        </label>
        <Button
          kind="quiet"
          disabled={voices.value.length <= council.fewestVoices}
          onClick={remove}
        >
          Remove
        </Button>
      </div>
      <Corpus label="This voice’s text" value={voice.text} onChange={(text) => change({ text })}>
        <Button
          kind="quiet"
          onClick={() => change(sampleVoices().at(index) ?? sampleVoices()[0] ?? {})}
        >
          Sample
        </Button>
      </Corpus>
    </>
  );
}

export function Voices() {
  const voice = voices.value[editing.value];
  const add = () => {
    voices.value = [...voices.value, { name: "", text: "" }];
    editing.value = voices.value.length - 1;
  };
  const full = voices.value.length >= council.mostVoices;
  return (
    <Card
      title="Voices"
      aside={<Button kind="quiet" icon="plus" label="Add a voice" disabled={full} onClick={add} />}
    >
      <Form class="stack" onSubmit={council.convene}>
        <div class="segments voices" role="radiogroup" aria-label="Voice to edit">
          {voices.value.map((each, index) => (
            <label key={index} class={`dye-${index}`}>
              <input
                type="radio"
                name="voice"
                checked={index === editing.value}
                onChange={() => (editing.value = index)}
              />
              <bdi>{council.nameOf(each, index)}</bdi>
            </label>
          ))}
        </div>
        {voice && <VoiceEditor key={editing.value} index={editing.value} voice={voice} />}
        <Fold title="Size and schedule">
          <div class="fields">
            <NumberField
              label="Ancestor’s steps"
              empty={String(defaultSteps.ancestor)}
              min={1}
              max={1e6}
              {...bind(schedule, "ancestor")}
            />
            <NumberField
              label="Members’ steps"
              empty={String(defaultSteps.member)}
              min={1}
              max={1e6}
              {...bind(schedule, "member")}
            />
            <SizeFields sizes={council.sizes} />
          </div>
        </Fold>
        <Button
          kind={council.seated.value ? "plain" : "primary"}
          icon="play"
          disabled={building.busy.value}
        >
          {council.seated.value ? "Train a new council" : "Train the council"}
        </Button>
      </Form>
      <Notice problem={building.problem.value} />
    </Card>
  );
}

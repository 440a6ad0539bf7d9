import type { CouncilToken } from "weft";

import { Bars } from "../../ui/bars.tsx";
import { Button } from "../../ui/button.tsx";
import { bind, Form, Slider } from "../../ui/fields.tsx";
import { percent, spelled } from "../../ui/format.ts";
import { Card, Notice } from "../../ui/panels.tsx";
import { Stepper, Tokens } from "../../ui/tokens.tsx";
import { draft, picked, speech, write, writing } from "./state.ts";

const leader = ({ weights }: CouncilToken) => weights.indexOf(Math.max(...weights));
const pick = (index: number) => (picked.value = index);

/** The members' weights along the text, stacked. */
function Ribbon({
  tokens,
  members,
  at,
}: {
  tokens: readonly CouncilToken[];
  members: number;
  at: number;
}) {
  const edge = (member: number) =>
    tokens.map(({ weights }, index) => {
      const above = weights.slice(0, member).reduce((sum, weight) => sum + weight, 0);
      return `${index},${above} ${index + 1},${above}`;
    });
  return (
    <svg
      class="ribbon"
      viewBox={`0 0 ${tokens.length} 1`}
      preserveAspectRatio="none"
      aria-hidden="true"
      onClick={({ currentTarget, clientX }) => {
        const { left, width } = currentTarget.getBoundingClientRect();
        pick(
          Math.max(
            0,
            Math.min(Math.floor(((clientX - left) / width) * tokens.length), tokens.length - 1),
          ),
        );
      }}
    >
      {Array.from({ length: members }, (_, member) => (
        <polygon
          key={member}
          class={`dye-${member}`}
          points={`0,1 ${edge(member).join(" ")} ${tokens.length},1`}
        />
      ))}
      <path d={`M${at + 0.5} 0V1`} />
    </svg>
  );
}

function Speech({
  names,
  prompt,
  tokens,
}: {
  names: string[];
  prompt: string;
  tokens: readonly CouncilToken[];
}) {
  const at = Math.min(picked.value ?? Infinity, tokens.length - 1);
  const token = tokens[at];
  if (!token) return null;
  return (
    <>
      <Tokens
        label="The council’s text"
        class="led large"
        prefix={prompt}
        pieces={tokens.map((each) => ({
          text: each.text,
          class: `dye-${leader(each)}`,
          note: `${names[leader(each)]} leads with ${percent(Math.max(...each.weights))}`,
          strength: (Math.max(...each.weights) * names.length - 1) / (names.length - 1),
        }))}
        value={at}
        onChange={pick}
      />
      <Ribbon tokens={tokens} members={names.length} at={at} />
      <div class="row apart">
        <p class="hint">
          At <bdi class="token">{spelled(token.text)}</bdi>, <bdi>{names[leader(token)]}</bdi>{" "}
          leads.
        </p>
        <Stepper count={tokens.length} value={at} onChange={pick} />
      </div>
      <div class="weights">
        <Bars
          label="Members’ weights"
          bars={names.map((name, member) => ({
            label: name,
            share: token.weights[member] ?? 0,
            dye: member,
            marked: member === leader(token),
            note: `entropy ${token.entropies[member]?.toFixed(2)}`,
          }))}
        />
      </div>
    </>
  );
}

export function Floor({ names }: { names: string[] }) {
  const prompt = bind(draft, "prompt");
  return (
    <Card title="Writing together">
      <Form class="stack" onSubmit={write}>
        <div class="row ends">
          <label class="field grow">
            <span>Begin with</span>
            <input
              type="text"
              value={prompt.value}
              onInput={(event) => prompt.onChange(event.currentTarget.value)}
            />
          </label>
          {writing.busy.value ? (
            <Button kind="primary" icon="stop" onClick={writing.stop}>
              Stop
            </Button>
          ) : (
            <Button kind="primary" icon="play" disabled={!prompt.value}>
              Write
            </Button>
          )}
        </div>
        <div class="fields two">
          <Slider
            label="Temperature"
            min={0}
            max={2}
            step={0.05}
            shown={draft.value.temperature.toFixed(2)}
            {...bind(draft, "temperature")}
          />
          <Slider label="Length" min={20} max={1000} step={20} {...bind(draft, "maxTokens")} />
        </div>
      </Form>
      <Notice problem={writing.problem.value} />
      {speech.value && <Speech names={names} {...speech.value} />}
    </Card>
  );
}

import { useSignal } from "@preact/signals";

import { current } from "../../state/model.ts";
import { Button } from "../../ui/button.tsx";
import { bind, NumberField, Segments, Slider, TextBox } from "../../ui/fields.tsx";
import { Card, Dialog, PageHeader } from "../../ui/panels.tsx";
import { Weave } from "../../ui/weave.tsx";
import { ModelDetails } from "../model/details.tsx";
import { ModelPicker, ModelSwitch } from "../model/picker.tsx";
import { Completion } from "./completion.tsx";
import { Conversation } from "./conversation.tsx";
import { drafts, newChat, sampling, turns, view } from "./state.ts";

function Sampling() {
  const { temperature, topK, topP, repetitionPenalty } = sampling.value;
  const shown = (value: number, neutral: number, word = "off") =>
    value === neutral ? word : value.toFixed(2);
  return (
    <>
      <Slider
        label="Temperature"
        min={0}
        max={2}
        step={0.05}
        shown={shown(temperature, 0, "greedy")}
        {...bind(sampling, "temperature")}
      />
      <Slider
        label="Top-k"
        min={0}
        max={200}
        shown={topK ? String(topK) : "off"}
        {...bind(sampling, "topK")}
      />
      <Slider
        label="Top-p"
        min={0.05}
        max={1}
        step={0.01}
        shown={shown(topP, 1)}
        {...bind(sampling, "topP")}
      />
      <Slider
        label="Repetition penalty"
        min={1}
        max={2}
        step={0.05}
        shown={shown(repetitionPenalty, 1)}
        {...bind(sampling, "repetitionPenalty")}
      />
      <div class="fields two">
        <NumberField label="Most tokens" min={1} max={100_000} {...bind(sampling, "maxTokens")} />
        <NumberField
          label="Seed"
          empty="random"
          min={0}
          max={2 ** 32 - 1}
          {...bind(sampling, "seed")}
        />
      </div>
      {view.value === "chat" && (
        <label class="field">
          <span>System prompt{turns.value.length > 0 && ", for the next chat"}</span>
          <TextBox
            label="System prompt"
            placeholder="The model’s own"
            {...bind(drafts, "system")}
          />
        </label>
      )}
    </>
  );
}

function Welcome() {
  return (
    <div class="welcome">
      <Weave columns={25} rows={6} />
      <PageHeader
        title={"A language model, in\u00a0this\u00a0tab"}
        lead="Weft runs and trains models on your own hardware. Pick one to begin: nothing is downloaded until you ask, and nothing you write is sent anywhere."
      />
      <ModelPicker />
    </div>
  );
}

export function ChatPage() {
  const sheet = useSignal(false);
  const model = current.value?.model;
  if (!model) return <Welcome />;
  const chats = model.info.hasChatTemplate;
  return (
    <>
      <PageHeader title={chats ? "Chat" : "Completion"}>
        <ModelSwitch />
      </PageHeader>
      <div class="row toolbar">
        <Segments
          label="View"
          options={{ ...(chats && { chat: "Chat" }), completion: "Completion", model: "Model" }}
          value={view.value}
          onChange={(next) => (view.value = next)}
        />
        {view.value === "chat" && turns.value.length > 0 && (
          <Button kind="quiet" icon="plus" label="New chat" onClick={newChat}>
            <span class="wide-only">New chat</span>
          </Button>
        )}
        {view.value !== "model" && (
          <span class="narrow-only">
            <Button
              kind="quiet"
              icon="dice"
              label="Sampling"
              onClick={() => (sheet.value = true)}
            />
          </span>
        )}
      </div>
      {view.value === "model" ? (
        <ModelDetails info={model.info} />
      ) : (
        <div class="with-aside grow">
          {view.value === "chat" ? <Conversation model={model} /> : <Completion model={model} />}
          <div class="wide-only sampling">
            <Card title="Sampling">{!sheet.value && <Sampling />}</Card>
          </div>
        </div>
      )}
      {sheet.value && (
        <Dialog title="Sampling" onClose={() => (sheet.value = false)}>
          <Sampling />
        </Dialog>
      )}
    </>
  );
}

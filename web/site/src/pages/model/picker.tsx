import { signal, useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";

import { current, loading, loadModel, progress, setModel } from "../../state/model.ts";
import { Problem } from "../../state/problem.ts";
import { href } from "../../state/route.ts";
import { Button } from "../../ui/button.tsx";
import { Form } from "../../ui/fields.tsx";
import { DropZone, FileButton } from "../../ui/files.tsx";
import { bytes, compact } from "../../ui/format.ts";
import { Icon } from "../../ui/icon.tsx";
import { Dialog, Notice, Progress } from "../../ui/panels.tsx";
import { Empty } from "../../ui/weave.tsx";

const suggestions = [
  {
    hub: "HuggingFaceTB/SmolLM2-135M-Instruct",
    name: "SmolLM2 135M Instruct",
    about: "A small assistant that chats. Quick, friendly, and often wrong.",
    size: 271e6,
  },
  {
    hub: "distilbert/distilgpt2",
    name: "DistilGPT2",
    about: "Continues any text. Its six layers are a good first look inside.",
    size: 354e6,
  },
];

const address = signal("");

function loadAddress(): void {
  const source = address.value.trim();
  const path = source.replace(/[?#].*/, "");
  if (source) void loadModel(source, path.split(/[/:]/).findLast(Boolean) ?? source);
}

function loadFiles(files: File[], folder?: string): void {
  const weights = files.find(({ name }) => /\.(gguf|safetensors)$/i.test(name)) ?? files[0];
  if (weights) void loadModel(files, folder ?? weights.name);
  else
    loading.problem.value = new Problem(
      "That folder has no files",
      "Choose the one that holds config.json.",
    );
}

function Loading() {
  const { name, stage, loaded = 0, total } = progress.value;
  const doing = stage ? { download: "Downloading", upload: "Loading" }[stage] : "Opening";
  return (
    <div class="card loading">
      <Empty busy title={`${doing} ${name}`}>
        <Progress label={doing} share={total ? loaded / total : undefined} />
        <p class="figure">
          {stage ? bytes(loaded) + (total ? ` of ${bytes(total)}` : "") : "One moment"}
        </p>
        <Button onClick={loading.stop}>Cancel</Button>
      </Empty>
    </div>
  );
}

export function ModelPicker() {
  if (loading.busy.value) return <Loading />;
  return (
    <DropZone class="stack picker" onFiles={loadFiles}>
      <Notice problem={loading.problem.value} />
      <div class="pair">
        {suggestions.map(({ hub, name, about, size }) => (
          <button
            key={hub}
            type="button"
            class="card suggestion"
            onClick={() => void loadModel(hub, name)}
          >
            <strong>{name}</strong>
            <span>{about}</span>
            <small>
              <Icon name="download" /> {bytes(size)} from huggingface.co
            </small>
          </button>
        ))}
      </div>
      <div class="target">
        <p>
          <strong>Or bring your own.</strong> Drop a GGUF file here, or a folder with safetensors,
          config.json and a tokenizer.
        </p>
        <div class="row">
          <FileButton picks="files" onFiles={loadFiles}>
            Choose files
          </FileButton>
          <FileButton picks="folder" onFiles={loadFiles}>
            Choose a folder
          </FileButton>
        </div>
      </div>
      <Form class="row ends" onSubmit={loadAddress}>
        <label class="field grow">
          <span>A model’s URL or hub name</span>
          <input
            type="text"
            inputMode="url"
            autocapitalize="off"
            spellcheck={false}
            placeholder="openai-community/gpt2"
            value={address.value}
            onInput={(event) => (address.value = event.currentTarget.value)}
          />
        </label>
        <Button disabled={!address.value.trim()}>Load</Button>
      </Form>
      <p class="hint">
        Nothing to download? <a href={href("train")}>Train a small model of your own</a> instead.
      </p>
    </DropZone>
  );
}

/** Names the model in use, and opens the picker. */
export function ModelSwitch() {
  const open = useSignal(false);
  const loaded = current.value;
  useEffect(() => void (open.value = false), [loaded, open]);
  if (!loaded) return null;
  return (
    <>
      <button type="button" class="button plain model-switch" onClick={() => (open.value = true)}>
        <bdi>{loaded.name}</bdi>
        <small>{compact(loaded.model.info.parameters)}</small>
        <span>Change</span>
      </button>
      {open.value && (
        <Dialog title="Change the model" onClose={() => (open.value = false)}>
          <ModelPicker />
          <div class="row">
            <Button onClick={() => setModel(undefined)}>Unload the present model</Button>
          </div>
        </Dialog>
      )}
    </>
  );
}

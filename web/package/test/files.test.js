// Loading from paths, Blobs and picked files.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { pathToFileURL } from "node:url";
import { tinyModels } from "../../test-support/models.js";
import { nativeCompletion } from "../../test-support/native.js";
import { copyOf, enlargedCopyOf, shardedCopyOf, splitCopyOf } from "./model_files.js";
import { newFolder, openRuntime, rejects } from "./support.js";

const { gpt2, llama } = tinyModels();
const ids = [40, 270, 280];
const llamaBytes = fs.readFileSync(llama);
const picked = (folder) =>
  fs.readdirSync(folder).map((name) => new File([fs.readFileSync(join(folder, name))], name));

let runtime;
before(async () => (runtime = await openRuntime("cpu")));
after(() => runtime.close());

async function assertLoadsAs(original, ...sources) {
  const { tokens } = nativeCompletion(original, ids, 8);
  for (const source of sources) {
    const model = await runtime.loadModel(source);
    assert.deepEqual((await model.generate(ids, { maxTokens: 8 }).result).tokens, tokens);
    await model.close();
  }
}

it("loads a GGUF file in every form", async () => {
  const split = splitCopyOf(llama, "tiny modèle #1");
  const unnamed = join(newFolder(), "sha256-0123");
  fs.writeFileSync(unnamed, llamaBytes);
  await assertLoadsAs(
    llama,
    ...[pathToFileURL(llama), unnamed, new Blob([llamaBytes]), await fs.openAsBlob(llama)],
    [new File([llamaBytes], "A.GGUF"), new File(["junk"], "._A.GGUF")],
    ...[split, join(split, "tiny modèle #1-00002-of-00002.gguf"), picked(split)],
  );
});

it("loads a folder in every form", async () => {
  const nested = Object.fromEntries(picked(gpt2).map((file) => [`gpt2/${file.name}`, file]));
  nested["gpt2/onnx/config.json"] = new Blob(["{}"]);
  const sharded = shardedCopyOf(gpt2);
  await assertLoadsAs(
    gpt2,
    ...[join(gpt2, "model.safetensors"), new Set(picked(gpt2)), nested],
    ...[sharded, picked(sharded)],
  );
});

it("generates from ids alone where there is no tokenizer", async () => {
  const bare = copyOf(gpt2, "tokenizer.json", "tokenizer_config.json");
  await assertLoadsAs(gpt2, bare);
  const model = await runtime.loadModel(bare);
  assert.equal(model.info.hasTokenizer, false);
  await rejects(model.generate("a").result, "not-found", /no tokenizer/);
  await rejects(model.chat(), "not-found", /no tokenizer/);
});

it("needs its files no longer once it is loaded", async () => {
  const path = join(newFolder(), "model.gguf");
  fs.writeFileSync(path, llamaBytes);
  const model = await runtime.loadModel(path);
  fs.truncateSync(path);
  assert.equal((await (await model.chat()).send("a", { maxTokens: 1 }).result).tokens.length, 1);
});

it("names what is wrong with a model's files", async () => {
  const refuses = (source, ...error) => rejects(runtime.loadModel(source), ...error);
  const file = (contents, name = "a.gguf") => new File([contents], name);
  const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n";
  await refuses(join(gpt2, "nowhere"), "not-found", /no such file or folder/);
  await refuses(join(gpt2, "..", "nowhere.gguf"), "not-found", /nowhere\.gguf/);
  await refuses(file(llamaBytes.subarray(0, -1000)), "format", /a\.gguf.*truncated/);
  await refuses(file(""), "format", /a\.gguf/);
  await refuses(file("<!doctype html><html></html>"), "format", /web page/);
  await refuses(file(pointer), "format", /LFS pointer/);
  await refuses(file("Some notes, at some length.", "notes.txt"), "format", /notes\.txt.*GGUF/);
  await refuses([file(llamaBytes), file(llamaBytes, "b.gguf")], "argument", /2 models/);
  await refuses(picked(splitCopyOf(llama, "s")).slice(0, 1), "not-found", /s-00002-of-00002/);
  await refuses(copyOf(gpt2, "config.json"), "not-found", /config\.json is missing/);
  const weightless = picked(copyOf(gpt2, "model.safetensors"));
  await refuses(weightless, "not-found", /model\.safetensors is missing/);
  await refuses([...weightless, file("PK", "pytorch_model.bin")], "unsupported", /pickle/);
  const index = file('{"weight_map": {"a": "../a"}}', "model.safetensors.index.json");
  await refuses([...weightless, index], "format", /leads out/);
  const foreign = file('{"model_type": "mamba"}', "config.json");
  await refuses([...picked(copyOf(gpt2, "config.json")), foreign], "unsupported", /mamba/);
});

it("refuses a model that is too large, with both sizes, and goes on", async (t) => {
  const small = await openRuntime("cpu", { maxMemory: 200 << 10 });
  t.after(() => small.close());
  await rejects(small.loadModel(gpt2), "out-of-memory", /need 2\d\d\.\d KiB.*200\.0 KiB/);
  assert.equal((await small.loadModel(llama)).info.architecture, "llama");
});

it("streams weights to the GPU, past wasm's memory", async (t) => {
  const folder = enlargedCopyOf(gpt2, 1 << 19); // one tensor of 128 MiB
  const files = {};
  for (const name of fs.readdirSync(folder)) files[name] = await fs.openAsBlob(join(folder, name));
  const gpu = await openRuntime("gpu");
  t.after(() => gpu.close());
  const progress = [];
  await gpu.loadModel(files, { dtype: "f32", onProgress: (step) => progress.push(step) });
  const { deviceBytes, wasmBytes } = await gpu.memory();
  assert.ok(deviceBytes > 128 << 20 && wasmBytes < 40 << 20, `${deviceBytes}, ${wasmBytes}`);
  const total = Object.values(files).reduce((sum, blob) => sum + blob.size, 0);
  assert.deepEqual(progress.at(-1), { stage: "upload", loaded: total, total });

  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(gpu.loadModel(folder, options), { name: "AbortError" });
  while ((await gpu.memory()).deviceBytes > deviceBytes); // the abandoned model is closed
});

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { storyText, tinyModels } from "../../test-support/models.js";
import { nativeCompletion, weft } from "../../test-support/native.js";
import { savedFile, tensorBytes, tinySizes } from "./learning.js";
import { collect, openRuntime } from "./support.js";

const story = storyText(300);

for (const device of ["cpu", "gpu"]) {
  describe(`a character GPT on the ${device}`, () => {
    let runtime, training, steps;
    before(async () => {
      runtime = await openRuntime(device);
      training = await runtime.train(story, { ...tinySizes, steps: 60, learningRate: 0.01 });
      steps = await collect(training.run());
    });
    after(() => runtime.close());

    test("lowers its loss", async () => {
      assert.deepEqual(
        steps.map(({ step }) => step),
        Array.from({ length: 60 }, (_, i) => i + 1),
      );
      assert.ok(Math.abs(steps[0].loss - Math.log(new Set(story).size)) < 0.2);
      assert.ok(steps.at(-1).validationLoss < 0.6 * steps[0].loss);
      assert.ok(steps.at(-1).tokensPerSecond > 0);
      assert.equal(await training.run().result, undefined);
    });

    test("saves a file from which native Weft writes the same tokens", async () => {
      const { path } = await savedFile(training.model);
      const native = nativeCompletion(path, "The café", 24, "--dtype", "f32");
      const own = await training.model.generate("The café", { maxTokens: 24 }).result;
      assert.deepEqual([own.promptTokens, own.tokens], [native.promptTokens, native.tokens]);
      assert.equal(`The café${own.text}`, native.wholeText);
    });

    test("is tuned as a copy, whose frozen embeddings keep their bytes", async () => {
      const original = await savedFile(training.model);
      const options = { from: training.model, freezeEmbeddings: true, batch: 4, steps: 3 };
      const tuning = await runtime.train(story, options);
      assert.equal(tuning.settings.width, tinySizes.width);
      assert.deepEqual((await savedFile(tuning.model)).bytes, original.bytes);
      await tuning.run().result;
      await tuning.close();
      const tuned = tensorBytes(await savedFile(tuning.model));
      assert.equal(tuned.size, 16);
      for (const [name, bytes] of tensorBytes(original)) {
        assert.equal(bytes.equals(tuned.get(name)), !name.startsWith("blk."), name);
      }
      assert.deepEqual((await savedFile(training.model)).bytes, original.bytes);
    });

    test("is sampled in mid-run, and goes on from a cancelled run as if it had not stopped", async () => {
      const again = await runtime.train(story, { ...tinySizes, steps: 60, learningRate: 0.01 });
      const first = again.run();
      const sample = await again.model.generate("The", { maxTokens: 2 }).result;
      first.cancel();
      const second = again.run({ steps: 5 });
      const taken = [...(await collect(first)), ...(await collect(second))];
      assert.equal(sample.tokens.length, 2);
      assert.ok(taken.length < 60);
      assert.equal(taken.length, ((await first.result)?.step ?? 0) + 5);
      assert.deepEqual(
        taken.map(({ loss }) => loss),
        steps.slice(0, taken.length).map(({ loss }) => loss),
      );
    });

    test("says so when its loss diverges", async () => {
      const wild = await runtime.train(story, { ...tinySizes, learningRate: 1e30 });
      const diverged = { code: "diverged", message: /diverged at step \d+.*learning rate/ };
      await assert.rejects(wild.run().result, diverged);
      await assert.rejects(wild.run().result, diverged);
    });

    test("may be replaced by a quantized Llama, which is copied and saved in f32", async () => {
      const llama = await runtime.loadModel(tinyModels().llama);
      const { model } = await runtime.train(story, { from: llama });
      const saved = await savedFile(model);
      assert.deepEqual(saved.bytes, (await savedFile(llama)).bytes);
      assert.ok((await runtime.loadModel(saved.path)).info.hasChatTemplate);
      const tokensOf = (path) => nativeCompletion(path, "The fox", 12, "--dtype", "f32").tokens;
      assert.deepEqual(tokensOf(saved.path), tokensOf(tinyModels().llama));
    });
  });
}

describe("training", () => {
  let runtime;
  before(async () => (runtime = await openRuntime("cpu")));
  after(() => runtime.close());

  test("learns at its default sizes, and native Weft goes on from its file", async () => {
    const training = await runtime.train(story);
    const { loss } = await training.run({ steps: 40 }).result;
    assert.ok(loss < 0.6 * Math.log(new Set(story).size));
    const { folder, path } = await savedFile(training.model);
    const data = join(folder, "story.txt");
    writeFileSync(data, story);
    const paths = ["--data", data, "--out", join(folder, "run"), "--cache-dir", folder];
    assert.ok(weft("train", "--from", path, ...paths, "--steps", 2).val_loss < 1.2 * loss);
  });

  test("reads a file with a byte-order mark, or in UTF-16, as the clean text", async () => {
    const firstLoss = async (text) =>
      (await (await runtime.train(text, tinySizes)).run({ steps: 1 }).result).loss;
    const expected = await firstLoss(story);
    const utf16 = Buffer.from(`\uFEFF${story}`, "utf16le");
    for (const bytes of [`\uFEFF${story}`, utf16, Buffer.from(utf16).swap16()]) {
      assert.equal(await firstLoss(new Blob([bytes])), expected);
    }
  });

  test("refuses what it cannot train on, and names the cause", async () => {
    const { model: from } = await runtime.train(story, tinySizes);
    for (const [text, options, code, message] of [
      ["", {}, "argument", /the text is empty/],
      ["Too short.", {}, "argument", /too short: it has 10 tokens, and needs 64/],
      [story.slice(0, 100), { context: 128 }, "argument", /too short.*a context of 128/],
      [new Blob([Buffer.from(story, "latin1")]), {}, "format", /save it as UTF-8/],
      [await from.save(), {}, "format", /this is not text/],
      [7, {}, "argument", /a string or a Blob/],
      [story, { width: 30, heads: 4 }, "argument", /4 do not divide the width of 30/],
      [story, { batch: 0 }, "argument", /batch.*at least 1/],
      [story, { epochs: 1 }, "argument", /no option "epochs"/],
      [story, { from, layers: 3 }, "argument", /fixes its layers/],
      [`${story}中`, { from }, "argument", /cannot spell the text.*U\+4E2D/],
    ]) {
      await assert.rejects(runtime.train(text, options), { code, message });
    }
  });

  test("fails a run whose training is closed", async () => {
    const training = await runtime.train(story, { ...tinySizes, steps: 100000 });
    const run = training.run();
    await training.close();
    await assert.rejects(run.result, { code: "closed" });
  });
});

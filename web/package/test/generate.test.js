import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";
import { tinyModels } from "../../test-support/models.js";
import { nativeCompletion, weft } from "../../test-support/native.js";
import { assertClose, collect, openRuntime, rejects } from "./support.js";

const paths = tinyModels();
const prompt = "The owl mends the";
const endless = { maxTokens: 1e6, endIds: [] };
const native = (name, ...flags) => nativeCompletion(paths[name], prompt, 24, ...flags);

for (const device of ["cpu", "gpu"]) {
  describe(`on the ${device}`, () => {
    let runtime;
    const models = {};
    before(async () => {
      runtime = await openRuntime(device);
      for (const name of ["gpt2", "llama"]) models[name] = await runtime.loadModel(paths[name]);
    });
    after(() => runtime.close());

    it("is on that device", () => assert.equal(runtime.device.kind === "cpu", device === "cpu"));

    for (const name of ["gpt2", "llama"]) {
      it(`gives native Weft's greedy tokens for ${name}`, async () => {
        const expected = native(name);
        const stream = models[name].generate(prompt, { maxTokens: 24 });
        const tokens = await collect(stream);
        const result = await stream.result;
        assert.deepEqual(result.promptTokens, expected.promptTokens);
        assert.deepEqual(result.tokens, expected.tokens);
        assert.equal(prompt + result.text, expected.wholeText);
        assert.equal(result.finishReason, "length");
        assert.ok(result.tokensPerSecond > 0 && result.secondsToFirstToken > 0);
        assert.equal(tokens.map((token) => token.text).join(""), result.text);
        const probabilities = tokens.map((token) => token.probability);
        assertClose(probabilities, expected.probabilities, 0.01);
      });
    }

    it("samples as native Weft does from a seed", async () => {
      const expected = native("gpt2", "--temperature", 1.5, "--top-k", 5, "--seed", 7).tokens;
      const options = { maxTokens: 24, temperature: 1.5, topK: 5, seed: 7 };
      assert.deepEqual((await models.gpt2.generate(prompt, options).result).tokens, expected);
      assert.notDeepEqual(expected, native("gpt2").tokens);
    });

    it("ends at a stop string or an end id", async () => {
      const { tokens, wholeText } = native("gpt2");
      const stopped = await models.gpt2.generate(prompt, { stop: ["."] }).result;
      assert.deepEqual(
        [prompt + stopped.text, stopped.finishReason],
        [wholeText.split(".")[0], "stop"],
      );
      const ended = await models.gpt2.generate(prompt, { endIds: [tokens[1]] }).result;
      assert.deepEqual([ended.tokens, ended.finishReason], [tokens.slice(0, 2), "eos"]);
    });

    it("interleaves streams", async () => {
      const names = ["gpt2", "llama", "gpt2"];
      const order = [];
      const results = names.map(async (name, index) => {
        const stream = models[name].generate(prompt, { maxTokens: 24 });
        for await (const token of stream) order.push({ index, token });
        assert.deepEqual((await stream.result).tokens, expected[name]);
      });
      const expected = { gpt2: native("gpt2").tokens, llama: native("llama").tokens };
      await Promise.all(results);
      const indices = order.map(({ index }) => index);
      assert.ok(indices.indexOf(2) < indices.lastIndexOf(0));
    });

    it("cancels by cancel(), a signal or leaving the loop", async () => {
      for (const how of ["cancel", "signal", "break"]) {
        const controller = new AbortController();
        const stream = models.gpt2.generate(prompt, { ...endless, signal: controller.signal });
        for await (const token of stream) {
          assert.ok(token.id >= 0);
          if (how === "break") break;
          if (how === "cancel") stream.cancel();
          else controller.abort();
        }
        const { tokens, finishReason } = await stream.result;
        assert.ok(tokens.length >= 1 && finishReason === "stop");
      }
      const never = models.gpt2.generate(prompt, { signal: AbortSignal.abort() });
      assert.deepEqual((await never.result).tokens, []);
    });

    it("holds a conversation, with each reply's own settings", async () => {
      const chat = await models.llama.chat({ system: "Tell" });
      const stream = chat.send("The fox", { maxTokens: 8 });
      const second = chat.send("The owl", { maxTokens: 3 }); // waits for its turn
      const pieces = await collect(stream);
      const reply = await stream.result;
      const laidOut = "system: Tell\nuser: The fox\nassistant: ";
      assert.deepEqual(
        reply.tokens,
        nativeCompletion(paths.llama, laidOut, 8, "--stop", "\n").tokens,
      );
      assert.equal(pieces.map((piece) => piece.text).join(""), reply.text);
      assert.equal((await second.result).tokens.length, 3);
      const contents = (await chat.messages()).map((message) => message.content);
      assert.deepEqual(contents, [
        "Tell",
        "The fox",
        reply.text,
        "The owl",
        (await second.result).text,
      ]);

      const cleared = chat.send("The child");
      await chat.clear();
      assert.equal((await cleared.result).finishReason, "stop");
      assert.deepEqual(await chat.messages(), [{ role: "system", content: "Tell" }]);
      await rejects(chat.send("x".repeat(500)).result, "argument", /no room/);
      assert.deepEqual((await chat.send("The fox", { maxTokens: 8 }).result).tokens, reply.tokens);
      await chat.close();
    });

    it("analyzes a text", async () => {
      const { wholeText, promptTokens, tokens, probabilities } = native("gpt2");
      const analysis = await models.gpt2.analyze(wholeText, { top: 3 });
      const { next, layers, heads, attention, truncated } = analysis;
      const length = analysis.tokens.length;
      assert.equal(analysis.tokens.map((token) => token.text).join(""), wholeText);
      assert.equal(analysis.tokens[0].surprisal, undefined);
      const generated = analysis.tokens.slice(promptTokens.length);
      const chances = generated.map((token) => Math.exp(-token.surprisal));
      assertClose(chances, probabilities, 0.01);
      const likeliest = next.slice(promptTokens.length - 1, -1).map((row) => row[0].id);
      assert.deepEqual(likeliest, tokens);
      assert.deepEqual([layers, heads, next[0].length, truncated], [2, 2, 3, false]);
      assert.equal(attention[1].length, heads * length * length);
      const row = attention[1].subarray((length + 2) * length, (length + 3) * length);
      assertClose([row[0] + row[1] + row[2], Math.max(...row.subarray(3))], [1, 0], 1e-3);
    });

    it("frees a model that is closed under live streams and chats", async () => {
      const { deviceBytes } = await runtime.memory();
      const model = await runtime.loadModel(paths.llama);
      const chat = await model.chat();
      const streams = [model.generate(prompt, endless), model.generate(prompt, endless)];
      await streams[0][Symbol.asyncIterator]().next();
      const reply = chat.send("The fox");
      await model.close();
      for (const stream of [...streams, reply]) await rejects(collect(stream), "closed");
      await rejects(chat.messages(), "closed");
      await rejects(model.tokenize("a"), "closed");
      await Promise.all([model.close(), chat.close()]);
      assert.equal((await runtime.memory()).deviceBytes, deviceBytes);
    });
  });
}

describe("a model", () => {
  let runtime, model;
  before(async () => {
    runtime = await openRuntime("cpu");
    model = await runtime.loadModel(paths.llama);
  });
  after(() => runtime.close());

  it("is described as native Weft describes it", () => {
    const { architecture, parameters, bytes, tensors } = weft("inspect", paths.llama);
    const { info } = model;
    assert.deepEqual(
      [info.architecture, info.parameters, info.bytes],
      [architecture, parameters, bytes],
    );
    assert.deepEqual(new Set(info.tensors), new Set(tensors));
    assert.deepEqual([info.contextLength, info.hasChatTemplate], [128, true]);
    assert.equal(info.metadata["llama.block_count"], "2");
  });

  it("tokenizes as native Weft does, and back", async () => {
    const text = '\uFEFFThe café 中 🙂 "\\\n';
    const ids = await model.tokenize(text);
    assert.deepEqual(ids.slice(3), weft("tokenize", paths.llama, "--text", text.slice(1)).ids);
    assert.equal(await model.detokenize(Int32Array.from(ids)), text);
    assert.equal(await model.detokenize(await model.tokenize("a\0\uD800")), "a\0\uFFFD");
  });

  it("analyzes the start of a text that is too long", async () => {
    const { tokens, truncated } = await model.analyze(readFileSync(paths.text, "utf8"));
    assert.deepEqual([tokens.length, truncated], [128, true]);
  });

  it("chats by a given template, or with a warning by a plain one", async () => {
    const plain = await runtime.loadModel(paths.gpt2);
    const chat = await plain.chat({
      template: "{% for m in messages %}{{ m.content }}{% endfor %}",
    });
    assert.deepEqual(
      (await chat.send(prompt, { maxTokens: 24 }).result).tokens,
      native("gpt2").tokens,
    );
    await plain.chat();
    assert.match(runtime.warnings.join(), /has no chat template/);
  });

  it("refuses bad arguments by name", async () => {
    const generating = (...args) => model.generate(...args).result;
    await rejects(generating(undefined), "argument", /prompt/);
    await rejects(generating([1, 2.5]), "argument", /2\.5/);
    await rejects(generating([1e4]), "argument", /vocabulary/);
    await rejects(generating([2 ** 40]), "argument", /prompt/);
    await rejects(generating(""), "argument", /empty/);
    await rejects(generating("a", { max_tokens: 3 }), "argument", /no option "max_tokens"/);
    await rejects(generating("a", { temperature: NaN }), "argument", /temperature/);
    await rejects(generating("a", { topP: 2 }), "argument", /top-p/);
    await rejects(generating("a", { stop: "x" }), "argument", /stop/);
    await rejects(generating("a", { signal: {} }), "argument", /AbortSignal/);
    await rejects(generating("a", null), "argument", /options/);
    await rejects(model.tokenize(3), "argument", /text/);
    await rejects(model.detokenize([1e4]), "argument");
    await rejects(model.analyze("a", { top: 0 }), "argument", /top/);
    await rejects(model.chat({ template: "{% if" }), "format");
    await rejects((await model.chat()).send(5).result, "argument", /message/);
    await rejects(runtime.loadModel([]), "argument", /a model must be/);
    await rejects(runtime.loadModel(paths.gpt2, { dtype: "q4" }), "argument", /dtype/);
    await rejects(openRuntime("tpu"), "argument", /device/);
  });
});

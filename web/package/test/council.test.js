import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { tinySizes } from "./learning.js";
import { collect, openRuntime } from "./support.js";

const texts = ["one two three four ".repeat(40), "1, 2, 3, 4, ".repeat(60)];
const sum = (values) => values.reduce((total, value) => total + value, 0);

for (const device of ["cpu", "gpu"]) {
  describe(`a council on the ${device}`, () => {
    let runtime, ancestor;
    const members = [];
    const trained = async (text, options) => {
      const training = await runtime.train(text, { batch: 4, learningRate: 0.01, ...options });
      await training.run().result;
      await training.close();
      return training.model;
    };
    before(async () => {
      runtime = await openRuntime(device);
      ancestor = await trained(texts.join(""), { ...tinySizes, steps: 20 });
      for (const text of texts) {
        members.push(await trained(text, { from: ancestor, freezeEmbeddings: true, steps: 20 }));
      }
    });
    after(() => runtime.close());

    test("weighs its members by softmax(-2 × the entropy of each one's prediction)", async () => {
      const council = await runtime.council(members);
      const prompt = "one tw";
      const stream = council.generate(prompt, { maxTokens: 6, temperature: 1, seed: 3 });
      const tokens = await collect(stream);
      const { text } = await stream.result;
      assert.equal(tokens.length, 6);
      for (const [m, member] of members.entries()) {
        const { next } = await member.analyze(prompt + text, { top: member.info.vocabSize });
        for (const [i, { entropies, weights }] of tokens.entries()) {
          const own = next[prompt.length - 1 + i].map(({ probability }) => probability);
          assert.ok(Math.abs(entropies[m] + sum(own.map((p) => p * Math.log(p)))) < 1e-3);
          const scores = entropies.map((entropy) => Math.exp(-2 * entropy));
          assert.ok(Math.abs(weights[m] - scores[m] / sum(scores)) < 1e-5);
        }
      }
      assert.ok(tokens.some(({ weights }) => Math.abs(weights[0] - 0.5) > 0.05));
    });

    test("of one writes what that model writes, up to a stop string", async () => {
      const council = await runtime.council([members[0]]);
      const options = { maxTokens: 12, stop: [" "] };
      const expected = await members[0].generate("one t", options).result;
      const { tokens, text, finishReason } = await council.generate("one t", options).result;
      assert.deepEqual([tokens, text, finishReason], [expected.tokens, expected.text, "stop"]);
    });

    test("names a member that does not fit, and closes with any member", async () => {
      const unfrozen = await trained(texts[0], { from: ancestor, steps: 1 });
      await assert.rejects(runtime.council([...members, unfrozen]), {
        code: "argument",
        message: /'members\[2\]' has another head/,
      });
      const { model: stranger } = await runtime.train(texts[0], tinySizes);
      await assert.rejects(runtime.council([ancestor, stranger]), /vocabulary size of 'members\[1/);
      await assert.rejects(runtime.council([]), { code: "argument" });
      await assert.rejects(runtime.council([{}]), /members\[0\] must come from this runtime/);
      const council = await runtime.council([unfrozen]);
      await unfrozen.close();
      await assert.rejects(council.generate("one").result, { code: "closed" });
    });
  });
}

// How a runtime ends: closed, idle, lost, or with its process.
import assert from "node:assert/strict";
import { it } from "node:test";
import { tinyModels } from "../../test-support/models.js";
import { nodePlatform } from "../dist/node/platform.js";
import { openOn } from "../dist/runtime.js";
import { collect, openRuntime, rejects, runScript } from "./support.js";

const { gpt2 } = tinyModels();
const endless = { maxTokens: 1e6, endIds: [] };

it("fails live and later calls once it is closed", async () => {
  const runtime = await openRuntime("cpu");
  const model = await runtime.loadModel(gpt2);
  const stream = model.generate("The", endless);
  await stream[Symbol.asyncIterator]().next();
  await runtime.close();
  await rejects(stream.result, "closed");
  await rejects(model.tokenize("a"), "closed");
  await Promise.all([model.close(), runtime.close()]);
});

it("reports a lost device once, and fails every call", async () => {
  const losses = [];
  const platform = nodePlatform(new URL("fragile_worker.js", import.meta.url));
  const runtime = await openOn(platform, { onDeviceLost: (message) => losses.push(message) });
  const model = await runtime.loadModel(gpt2);
  const stream = model.generate("The", endless);
  await stream[Symbol.asyncIterator]().next();
  const channel = new BroadcastChannel("gpu");
  channel.postMessage("lose");
  channel.close();
  await rejects(collect(stream), "device-lost", /lost/);
  await rejects(runtime.loadModel(gpt2), "device-lost");
  await Promise.all([model.close(), runtime.close()]);
  assert.equal(losses.length, 1);
});

const endings = {
  "when the runtime is idle": "await model.tokenize('a');",
  "after close() in mid-stream, and a second runtime": `
    for await (const token of model.generate("The", { maxTokens: 1e6 })) {
      await runtime.close();
      break;
    }
    await (await open()).close();`,
  "by exit() in mid-stream": `
    process.on("exit", () => console.log("done"));
    for await (const token of model.generate("The", { maxTokens: 1e6 })) process.exit(0);`,
};

for (const [when, ending] of Object.entries(endings)) {
  it(`lets Node end ${when}`, async () => {
    const printed = await runScript(`
      import { open } from "weft";
      const runtime = await open();
      const model = await runtime.loadModel(${JSON.stringify(gpt2)});
      ${ending}
      console.log("done");`);
    assert.equal(printed, "done\n");
  });
}

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { serveFolder } from "../../test-support/file_server.js";
import { tinyModels } from "../../test-support/models.js";
import { nativeCompletion, weft } from "../../test-support/native.js";
import { desktop, openSite, phone } from "./site.js";

const models = tinyModels();
const server = await serveFolder(models.folder);
after(server.close);

const prompt = "The fox finds the";
const address = "A model’s URL or hub name";

test("greedy tokens on the GPU equal the native command's, from safetensors and GGUF", async (t) => {
  const site = await openSite(t, { device: "gpu" });
  assert.match(await site.text(".device"), /GPU/);
  // The page shows text alone, so the ids are read as they come from the worker.
  await site.page.workers()[0].evaluate(() => {
    const post = self.postMessage.bind(self);
    self.postMessage = (message, ...rest) => {
      if (message.result?.promptTokens) self.lastTokens = message.result.tokens;
      post(message, ...rest);
    };
  });
  const check = async (model) => {
    await site.fill({ Temperature: 0, "Most tokens": 24 });
    const native = nativeCompletion(model, prompt, 24);
    assert.equal(await site.complete(prompt), native.wholeText);
    assert.deepEqual(await site.page.workers()[0].evaluate(() => self.lastTokens), native.tokens);
    assert.match(await site.text(".outcome"), /24 tokens · [\d.,]+ tokens\/s/);
  };

  await site.pick("Choose a folder", models.gpt2);
  await site.loaded();
  assert.equal(await site.role("radio", "Chat").count(), 0, "it has no chat template");
  await check(models.gpt2);
  await site.inspect("completion");

  await site.page.locator(".model-switch").click();
  await site.pick("Choose files", models.llama);
  await site.until(site.role("radio", "Chat"));
  await site.choose("Completion");
  await check(models.llama);
});

for (const [name, screen] of Object.entries({ desktop, phone })) {
  test(`chat, the model's tensors and its insides, on a ${name}`, async (t) => {
    const site = await openSite(t, { screen });
    await site.inspect("welcome");
    await site.load(models.llama);

    if (screen === phone) await site.click("Sampling");
    await site.fill({ Temperature: 0, "Most tokens": 20 });
    await site.inspect("sampling");
    if (screen === phone) await site.click("Close");
    await site.fill({ Message: "The owl mends" });
    await site.role("textbox", "Message").press("Enter");
    await site.until(site.page.locator(".outcome"));
    const asked = "user: The owl mends\nassistant: ";
    const reply = nativeCompletion(models.llama, asked, 20).wholeText.slice(asked.length);
    assert.equal((await site.text(".markdown")).trim(), reply.trim());
    await site.fill({ Message: "half a thought" });
    await site.inspect("chat");

    await site.visit("Inside");
    await site.fill({ "Text to read": "The weaver paints the old loom. The owl boat" });
    await site.click("Look inside");
    const surprisal = site.role("listbox", "Tokens by surprisal");
    await site.until(surprisal);
    assert.equal(await surprisal.textContent(), "The weaver paints the old loom. The owl boat");
    await site.inspect("inside");

    await surprisal.press("Home");
    const first = nativeCompletion(
      models.llama,
      await surprisal.getByRole("option").first().textContent(),
      1,
    );
    const shown = parseFloat(await site.page.locator(".bars .figure").first().textContent());
    assert.ok(Math.abs(shown / 100 - first.probabilities[0]) < 0.01, `the likeliest has ${shown}%`);

    await surprisal.press("End");
    const weights = async () => {
      const options = await site.role("listbox", "Tokens by attention").getByRole("option").all();
      const notes = await Promise.all(options.map((option) => option.getAttribute("title")));
      const row = notes.map((note) => parseFloat(note.replace("weight", "")));
      assert.ok(Math.abs(row.reduce((a, b) => a + b) - 100) < 1, `${row} add up to 100%`);
      return row.join();
    };
    const rows = [await weights()];
    await site.choose("Head 2");
    rows.push(await weights());
    await site.fill({ Layer: 1 });
    rows.push(await weights());
    assert.equal(new Set(rows).size, 3, "each head and layer has its own weights");

    await site.page.goBack();
    assert.equal(await site.role("textbox", "Message").inputValue(), "half a thought");
    assert.equal((await site.text(".markdown")).trim(), reply.trim());

    await site.choose("Model");
    const { architecture, tensors } = weft("inspect", models.llama);
    assert.equal(await site.stat("Architecture"), architecture);
    const names = site.role("group", "Table of tensors").locator("td:first-child");
    assert.equal(await names.count(), tensors.length);
    await site.inspect("model");
    await site.fill({ "Search the tensors": "NORM" });
    const norms = tensors.map(({ name }) => name).filter((name) => name.includes("norm"));
    assert.deepEqual((await names.allTextContents()).sort(), norms.sort());
  });
}

test("a dropped folder loads, and a reply can be stopped", async (t) => {
  const site = await openSite(t);
  await site.drop(".target", [models.gpt2]);
  await site.loaded();
  await site.fill({ "Most tokens": 100_000, Prompt: prompt });
  await site.click("Complete");
  await site.until(site.page.locator(".written:not(:empty)"));
  await site.click("Stop");
  assert.match(await site.text(".outcome"), /stopped/);
});

test("a download shows progress, can be cancelled, is kept, and can be cleared", async (t) => {
  const site = await openSite(t);
  server.intercept = (request, response) => {
    response.writeHead(200, { "Content-Length": 4e6 });
    if (request.method === "HEAD") response.end();
    else response.write(Buffer.concat([Buffer.from("GGUF"), Buffer.alloc(1e6)]));
    return true;
  };
  await site.fill({ [address]: `${server.url}llama.gguf` });
  await site.click("Load");
  await site.until(site.page.getByText(/of 4 MB/));
  await site.inspect("downloading");
  await site.click("Cancel");
  server.intercept = undefined;

  const downloads = async () => {
    server.requests.length = 0;
    await site.click("Load");
    await site.loaded();
    await site.page.locator(".model-switch").click();
    await site.click("Unload the present model");
    return server.requests.includes("GET /llama.gguf");
  };
  assert.deepEqual([await downloads(), await downloads()], [true, false]);
  await site.page.locator(".device").click();
  await site.click("Clear downloads");
  await site.until(site.page.getByText("Cleared."));
  await site.inspect("settings");
  await site.page.keyboard.press("Escape");
  assert.equal(await downloads(), true);
});

test("a suggested model is fetched from the hub only on a click", async (t) => {
  const site = await openSite(t);
  const hub = "https://huggingface.co/distilbert/distilgpt2/resolve/main/";
  // The worker's requests for the hub go to the tiny model instead.
  await site.page.workers()[0].evaluate(
    ([from, to]) => {
      const { fetch } = self;
      self.fetch = (url, init) => fetch(String(url).replace(from, to), init);
    },
    [hub, `${server.url}gpt2/`],
  );
  server.requests.length = 0;
  await site.page.getByRole("button", { name: /DistilGPT2.*354 MB/ }).click();
  await site.loaded();
  assert.ok(server.requests.includes("GET /gpt2/model.safetensors"));
});

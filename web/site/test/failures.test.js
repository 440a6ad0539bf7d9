import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { tinyModels } from "../../test-support/models.js";
import { openSite, phone } from "./site.js";

const models = tinyModels();
const file = (name, buffer) => ({ name, mimeType: "application/octet-stream", buffer });

test("without WebGPU, the site offers the CPU, and remembers the choice", async (t) => {
  const site = await openSite(t, { device: "gpu", webGpu: false, screen: phone });
  assert.match(await site.alert(), /WebGPU is not available/);
  await site.inspect("no-gpu");
  await site.click("Use the CPU");
  await site.load(models.llama);
  await site.page.reload();
  await site.until(site.role("button", "CPU Settings"));
});

test("a lost device is reported, and the site starts again with what was typed", async (t) => {
  const site = await openSite(t, { device: "gpu" });
  await site.load(models.llama);
  await site.page.workers()[0].evaluate(() => {
    const { createCommandEncoder } = GPUDevice.prototype;
    GPUDevice.prototype.createCommandEncoder = function (...args) {
      this.destroy();
      return createCommandEncoder.apply(this, args);
    };
  });
  await site.fill({ Message: "The fox" });
  await site.click("Send");
  await site.role("button", "Start again").waitFor();
  assert.match(await site.alert(), /The GPU was lost/);
  await site.inspect("lost");

  await site.click("Start again");
  await site.load(models.llama);
  assert.equal(await site.role("textbox", "Message").inputValue(), "The fox");
});

test("a wrong file is named, and the model in use stays", async (t) => {
  const site = await openSite(t);
  await site.load(models.llama);
  const whole = readFileSync(models.llama);
  for (const wrong of [
    file("notes.txt", Buffer.from("Not a model at all. ".repeat(9))),
    file("half.gguf", whole.subarray(0, whole.length / 2)),
  ]) {
    await site.page.locator(".model-switch").click();
    await site.pick("Choose files", wrong);
    await site.page.getByRole("alert").getByText(wrong.name).waitFor();
    assert.match(await site.alert(), /cannot read that file/);
    await site.inspect("wrong-file");
    await site.click("Close");
  }
  await site.choose("Completion");
  await site.fill({ "Most tokens": 4 });
  assert.match(await site.complete("The fox"), /^The fox[^]+/);

  await site.visit("Train");
  await site.pick("Open", models.llama);
  assert.match(await site.alert(), /not a text file[^]*llama\.gguf/);
  assert.match(await site.role("textbox", "Text to learn").inputValue(), /lived/);

  await site.visit("Digits");
  await site.pick("Choose files", models.text);
  assert.match(await site.alert(), /not an MNIST file[^]*text\.txt/);
});

test("a model that is too large is refused, and loads once there is room", async (t) => {
  const site = await openSite(t);
  const limit = async (megabytes) => {
    await site.page.locator(".device").click();
    await site.fill({ "Memory limit, MB": megabytes });
    await site.click("Apply");
    await site.click("Close");
    await site.pick("Choose a folder", models.gpt2);
  };
  await limit(0.1);
  assert.match(await site.alert(), /too large for this device/);
  await site.inspect("too-large");
  await limit("");
  await site.loaded();
});

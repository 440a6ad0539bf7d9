import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { storyText } from "../../test-support/models.js";
import { nativeCompletion, weft } from "../../test-support/native.js";
import { digitFiles, shapes } from "./digits.js";
import { desktop, openSite, phone, scratch } from "./site.js";

const tiny = {
  Layers: 1,
  Heads: 2,
  Width: 32,
  Context: 16,
  Batch: 8,
  "Learning rate": 0.005,
  Seed: 1,
};

function saved(name, contents) {
  writeFileSync(join(scratch, name), contents);
  return join(scratch, name);
}

async function setSizes(site, sizes) {
  await site.page.getByText("Size and schedule").click();
  await site.fill({ ...tiny, ...sizes });
}

const finished = (site) => site.until(site.page.getByText("Finished", { exact: true }));

test("training lowers the loss, and the checkpoint runs natively", async (t) => {
  const site = await openSite(t);
  await site.visit("Train");
  await site.inspect("train-empty");
  const text = storyText(300);
  const asOnWindows = Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  await site.drop(".corpus", [saved("windows.txt", asOnWindows)]);
  await site.until(site.page.getByText(`${text.length.toLocaleString("en")} characters`));
  assert.equal(await site.role("textbox", "Text to learn").inputValue(), text);

  await setSizes(site, { Steps: 80 });
  await site.click("Start training");
  await finished(site);
  const guessing = Math.log(new Set(text).size);
  assert.ok(Number(await site.stat("Held out")) < 0.6 * guessing);
  assert.equal(
    await site.page.locator(".sample").count(),
    3,
    "at the start, at step 50 and at the end",
  );
  await site.inspect("train");

  const [download] = await Promise.all([
    site.page.waitForEvent("download"),
    site.click("Download"),
  ]);
  const checkpoint = join(scratch, download.suggestedFilename());
  await download.saveAs(checkpoint);
  assert.ok(weft("eval", checkpoint, "--file", saved("clean.txt", text)).loss < 0.6 * guessing);
  const words = (await site.text(".command code")).match(/"[^"]*"|\S+/g);
  const args = words
    .slice(1)
    .map((word) => word.replaceAll('"', "").replace(download.suggestedFilename(), checkpoint));
  assert.match(weft(...args).text, /^The[^]{100}/);

  await site.click("Write with it");
  await site.loaded();
  await site.fill({ Temperature: 0, "Most tokens": 10 });
  assert.equal(await site.complete("The "), nativeCompletion(checkpoint, "The ", 10).wholeText);
});

test("training on the sample text pauses, goes on, and outlasts a change of page", async (t) => {
  const site = await openSite(t, { screen: phone });
  await site.visit("Train");
  await setSizes(site, { Steps: 100_000 });
  await site.click("Start training");
  const step = async () => parseInt((await site.stat("Step")).replace(",", ""));
  const pauseAfter = async (earlier) => {
    await site.until(
      site.page.locator("dt:text-is('Step') + dd", {
        hasNotText: new RegExp(`^${earlier.toLocaleString("en")} /`),
      }),
    );
    await site.click("Pause");
    await site.until(site.role("button", "Go on"));
    return step();
  };
  const paused = await pauseAfter(0);
  await site.inspect("train");
  await site.click("Go on");
  await site.visit("Digits");
  await site.until(site.role("img", "(working)"));
  await site.visit("Train");
  assert.ok((await pauseAfter(paused)) > paused);

  await site.click("Look inside");
  await site.loaded();
  await site.click("Look inside");
  await site.until(site.role("listbox", "Tokens by surprisal"));
});

/** Draws with the mouse, or on a phone with a finger, small and off-centre. */
async function draw(site, points, screen) {
  const pad = site.role("img", "Drawing pad");
  await pad.evaluate((element) => element.scrollIntoView({ block: "center" }));
  const { x, y, width } = await pad.boundingBox();
  const path = points.map(([a, b]) => ({
    x: x + width * (0.1 + a / 2),
    y: y + width * (0.3 + b / 2),
  }));
  if (screen === phone) {
    const session = await site.page.context().newCDPSession(site.page);
    const touch = (type, ...touchPoints) =>
      session.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", path[0]);
    for (const point of path) await touch("touchMove", point);
    await touch("touchEnd");
  } else {
    await site.page.mouse.move(path[0].x, path[0].y);
    await site.page.mouse.down();
    for (const point of path) await site.page.mouse.move(point.x, point.y);
    await site.page.mouse.up();
  }
}

for (const [name, screen] of Object.entries({ desktop, phone })) {
  test(`a network learns digits and reads a drawn one, on a ${name}`, async (t) => {
    const site = await openSite(t, { screen });
    await site.visit("Digits");
    await site.inspect("digits-empty");
    const { images, labels } = digitFiles(1500);
    // The names mislead, and only one file is gzipped.
    await site.pick("Choose files", saved("images", digitFiles(20).labels));
    await site.until(site.page.getByText("20 labels"));
    await site.drop(".target", [saved("labels.bin", gzipSync(images))]);
    assert.match(await site.alert(), /1,500 images and 20 labels/);
    await site.pick("Choose files", saved("images.gz", labels));
    await site.page.getByText("1,500 labels").waitFor();

    await site.click("Start training");
    await site.until(site.role("button", "One more epoch"));
    assert.ok(parseFloat(await site.stat("Accuracy")) > 90);
    await site.click("Try a held-out one");
    assert.match(await site.text(".verdict:not(:empty)"), /Labelled (\d)\. It reads \1/);
    for (const digit of [7, 3]) {
      await site.click("Erase");
      await draw(site, shapes[digit], screen);
      await site.until(site.page.getByText(`It reads ${digit}`));
    }
    await site.inspect("digits");
  });

  test(`a council writes, led by the member that is surest, on a ${name}`, async (t) => {
    const site = await openSite(t, { screen });
    await site.visit("Council");
    await site.inspect("council-empty");
    await site.click("Add a voice");
    await site.click("Train the council");
    assert.match(await site.alert(), /Voice 4 has no text/);
    await site.fill({ Name: "Teller", "This voice’s text": storyText(300) });
    await setSizes(site, { "Ancestor’s steps": 60, "Members’ steps": 20 });
    await site.click("Train the council");
    await site.until(site.role("listbox", "The council’s text"));
    await site.until(site.role("button", "Write"));
    await site.inspect("council");

    const text = site.role("listbox", "The council’s text");
    assert.ok((await text.getByRole("option").count()) > 100);
    for (const key of ["Home", "ArrowRight", "ArrowRight", "End"]) {
      await text.press(key);
      const column = (selector) =>
        site.role("list", "Members’ weights").locator(selector).allTextContents();
      const names = await column("bdi");
      assert.deepEqual(names, ["Sailor", "Cook", "Stargazer", "Teller"]);
      const weights = (await column(".figure")).map((figure) => parseFloat(figure) / 100);
      const raw = (await column("small")).map((note) => Math.exp(-2 * note.replace("entropy", "")));
      const sum = raw.reduce((a, b) => a + b);
      weights.forEach((weight, member) => assert.ok(Math.abs(weight - raw[member] / sum) < 0.01));
      const note = await text.getByRole("option", { selected: true }).getAttribute("title");
      assert.equal(weights[names.indexOf(note.split(" ")[0])], Math.max(...weights));
    }
  });
}

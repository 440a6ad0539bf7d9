import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { chatTemplate, tinyModels } from "../../test-support/models.js";
import { openSite, phone, scratch } from "./site.js";

const tag = "<img src=x onerror=document.title='ran'>";
const speech = `# Title ${tag}

<script>document.title='ran'</script>

**bold** and *slanted* and \`<b>code</b>\` and <a href="javascript:void(0)">inline</a>

- [script](javascript:document.title='ran')
- [data](data:text/html,hello) [relative](/settings) [entity](java&#115;cript:void(0))
- [fine](https://example.com/page) ![picture](https://example.com/picture.png)

| a | b |
|---|---|
| ${tag} | ${"wide".repeat(40)} |

\`\`\`html
${tag.repeat(4)}
\`\`\`
`;

/** The tiny GPT-2, changed so that its last token is `speech` and is all that it ever says. */
function hostileModel() {
  const folder = join(scratch, tag);
  cpSync(tinyModels().gpt2, folder, { recursive: true });
  const edit = (name, change) => {
    const json = JSON.parse(readFileSync(join(folder, name), "utf8"));
    change(json);
    writeFileSync(join(folder, name), JSON.stringify(json));
    return json;
  };
  const config = edit("config.json", (json) =>
    Object.assign(json, { [tag]: tag, bos_token_id: 0, eos_token_id: 0 }),
  );
  edit("tokenizer.json", (json) =>
    Object.assign(json.added_tokens[0], { content: speech, special: false }),
  );
  for (const name of ["generation_config.json", "tokenizer_config.json"])
    rmSync(join(folder, name));
  writeFileSync(join(folder, "chat_template.jinja"), chatTemplate);

  const weights = readFileSync(join(folder, "model.safetensors"));
  const start = 8 + weights.readUInt32LE(0);
  const header = JSON.parse(weights.toString("utf8", 8, start));
  const set = (name, index, value) =>
    weights.writeFloatLE(value, start + header[name].data_offsets[0] + 4 * index);
  weights.fill(0, start);
  set("transformer.ln_f.bias", 0, 1);
  set("transformer.wte.weight", (config.vocab_size - 1) * config.n_embd, 30);
  writeFileSync(join(folder, "model.safetensors"), weights);
  return folder;
}

test("a model's output, name, metadata and tokens stay text", async (t) => {
  const site = await openSite(t, { screen: phone });
  const staysText = async (name, selector) => {
    assert.ok((await site.page.locator(selector).allTextContents()).join().includes(tag), name);
    assert.equal(await site.page.locator("main :is(img, script, b, iframe, [onerror])").count(), 0);
    assert.match(await site.page.title(), /Weft/);
    await site.inspect(`hostile-${name}`);
  };

  await site.pick("Choose files", {
    name: `${tag}.gguf`,
    mimeType: "text/html",
    buffer: Buffer.from(tag),
  });
  await site.alert();
  await staysText("error", ".notice");
  await site.pick("Choose a folder", hostileModel());
  await site.loaded();
  await staysText("name", ".model-switch");

  await site.click("Sampling");
  await site.fill({ "Most tokens": 1 });
  await site.click("Close");
  await site.fill({ Message: tag });
  await site.click("Send");
  await site.until(site.page.locator(".outcome"));
  await staysText("message", ".said");
  await staysText("reply", ".markdown");
  const inReply = (selector) => site.page.locator(`.markdown ${selector}`);
  assert.deepEqual(await inReply(":is(strong, em, p code, th)").allTextContents(), [
    "bold",
    "slanted",
    "<b>code</b>",
    "a",
    "b",
  ]);
  assert.equal(await inReply("pre").textContent(), tag.repeat(4));
  assert.equal(await inReply("li").count(), 3);
  assert.deepEqual(await inReply("a").evaluateAll((links) => links.map((link) => link.href)), [
    "https://example.com/page",
    "https://example.com/picture.png",
  ]);

  await site.choose("Completion");
  assert.equal(await site.complete("The"), `The${speech}`);
  await staysText("completion", ".written");
  await site.choose("Model");
  await staysText("metadata", "th");

  await site.visit("Inside");
  await site.fill({ "Text to read": `The${speech}` });
  await site.click("Look inside");
  await site.until(site.role("listbox", "Tokens by surprisal"));
  await staysText("tokens", "[role=option]");
});

test("the page's policy stops an inline script", async (t) => {
  const site = await openSite(t);
  const directive = await site.page.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
        window.ran = () => resolve("it ran");
        document.body.append(Object.assign(document.createElement("script"), { text: "ran()" }));
      }),
  );
  assert.equal(directive, "script-src-elem");
  assert.match(site.faults.pop(), /Content Security Policy/);
});

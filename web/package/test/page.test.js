// The package in a page with no bundler, and its cache there. The site's tests cover Vite and WebGPU.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { launch } from "../../test-support/chromium.js";
import { serveFolder } from "../../test-support/file_server.js";
import { tinyModels } from "../../test-support/models.js";
import { nativeCompletion } from "../../test-support/native.js";

const paths = tinyModels();
const dist = join(import.meta.dirname, "../dist");

const html = `<!doctype html><script type="module">
  const { open } = await import(new URLSearchParams(location.search).get("from") + "browser/index.js");
  const warnings = [];
  const runtime = await open({ device: "cpu", onLog: (level, line) => warnings.push(line) });
  window.generate = async (source) => {
    try {
      const model = await runtime.loadModel(source);
      const { tokens } = await model.generate("The fox", { maxTokens: 8 }).result;
      return { tokens, warning: warnings.splice(0).join() };
    } catch ({ code, message }) {
      return { code, message };
    }
  };
</script>`;

let browser, site, models;
before(async () => {
  [site, models] = [await serveFolder(dist), await serveFolder(paths.folder)];
  site.intercept = ({ url }, response) =>
    url.startsWith("/?") && response.writeHead(200, { "Content-Type": "text/html" }).end(html);
  browser = await launch({ webGpu: false });
});
after(() => Promise.all([browser?.close(), site.close(), models.close()]));

/** A page with storage of its own, which imports the package `from` there. */
async function openPage(t, from) {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`${site.url}?from=${from}`);
  await page.waitForFunction("window.generate");
  return { page, generate: (source) => page.evaluate((it) => window.generate(it), source) };
}

const expected = (model) => nativeCompletion(model, "The fox", 8).tokens;

it("loads from another origin, and then from the cache alone", async (t) => {
  const { generate } = await openPage(t, "/");
  const [folder, file] = [`${models.url}gpt2/`, `${models.url}llama.gguf`];
  const answer = { tokens: expected(paths.gpt2), warning: "" };
  assert.deepEqual([await generate(folder), await generate(folder)], [answer, answer]);
  assert.equal(models.requests.filter((line) => /^GET.*safetensors/.test(line)).length, 1);

  t.after(() => (models.intercept = undefined));
  models.intercept = ({ method }, response) => {
    if (method !== "GET") return false;
    response.writeHead(200, { "Content-Length": 1e5 }).write("GGUF", () => response.destroy());
    return true;
  };
  assert.equal((await generate(file)).code, "network");

  models.intercept = (request, response) => response.removeHeader("Access-Control-Allow-Origin");
  assert.deepEqual((await generate(folder)).tokens, answer.tokens);
  assert.match((await generate(file)).message, /CORS/);
});

it("runs from another origin, on a picked file and with no room for a cache", async (t) => {
  const elsewhere = await serveFolder(dist);
  t.after(() => elsewhere.close());
  const { page, generate } = await openPage(t, elsewhere.url);
  const fromFile = await page.evaluate(
    async (url) => window.generate([new File([await (await fetch(url)).blob()], "picked.gguf")]),
    `${models.url}llama.gguf`,
  );
  assert.deepEqual(fromFile, { tokens: expected(paths.llama), warning: "" });

  const devTools = await page.context().newCDPSession(page);
  const origin = new URL(site.url).origin;
  await devTools.send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1000 });
  const { tokens, warning } = await generate(`${models.url}llama.gguf`);
  assert.deepEqual(tokens, fromFile.tokens);
  assert.match(warning, /cannot be cached/);
});

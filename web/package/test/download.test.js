// Downloads and their cache, against a server on the loopback address.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, it } from "node:test";
import { gzipSync } from "node:zlib";
import { serveFolder } from "../../test-support/file_server.js";
import { tinyModels } from "../../test-support/models.js";
import { enlargedCopyOf, shardedCopyOf, splitCopyOf } from "./model_files.js";
import { newFolder, openRuntime, rejects } from "./support.js";

const { gpt2, llama } = tinyModels();
const llamaBytes = fs.readFileSync(llama);

let runtime, server, folder, url;
before(async () => (runtime = await openRuntime("cpu")));
after(() => runtime.close());
beforeEach(async () => {
  folder = newFolder();
  fs.copyFileSync(llama, join(folder, "llama.gguf"));
  server = await serveFolder(folder);
  url = `${server.url}llama.gguf`;
  await runtime.clearCache();
});
afterEach(() => server.close());

const publish = (model, path) => fs.cpSync(model, join(folder, path), { recursive: true });
/** The GET requests since the last call. */
const downloads = () => server.requests.splice(0).filter((line) => line.startsWith("GET"));
const cachedFiles = () =>
  fs
    .readdirSync(process.env.WEFT_CACHE_DIR, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
const onGet = (answer) => (request, response) => request.method === "GET" && !!answer(response);
const half = llamaBytes.subarray(0, llamaBytes.length >> 1);
/** Sends half of the file, and calls `then` once it has gone. */
const sendHalf = (then) =>
  onGet((response) => {
    response.writeHead(200, { "Content-Length": llamaBytes.length });
    response.write(half, () => then?.(response));
    return true;
  });

async function load(source, options) {
  const model = await runtime.loadModel(source, options);
  await model.close();
  return model.info;
}

it("downloads once, with progress, and again when the file changes", async () => {
  const progress = [];
  await load(url, { onProgress: (step) => progress.push(step) });
  const { length } = llamaBytes;
  const last = progress.findLast((step) => step.stage === "download");
  assert.deepEqual(last, { stage: "download", loaded: length, total: length });
  assert.equal(progress.at(-1).stage, "upload");
  await load(new URL(url));
  assert.deepEqual(downloads(), ["GET /llama.gguf"]);

  const changed = Buffer.from(llamaBytes);
  changed.writeUInt32LE(96, changed.indexOf("llama.context_length") + 24);
  fs.writeFileSync(join(folder, "llama.gguf"), changed);
  assert.equal((await load(url)).contextLength, 96);
  assert.equal(cachedFiles().length, 1);
});

it("loads folders, shards, split files and a file with no extension", async () => {
  publish(gpt2, "gpt2");
  publish(shardedCopyOf(gpt2), "shards");
  publish(splitCopyOf(llama, "a b#"), "split");
  publish(llama, "blob");
  for (const path of ["gpt2", "gpt2/?key=1", "gpt2/model.safetensors", "shards/"]) {
    const { architecture, hasTokenizer } = await load(server.url + path);
    assert.deepEqual([architecture, hasTokenizer], ["gpt2", true]);
  }
  for (const path of ["split/a%20b%23-00002-of-00002.gguf", "blob"]) {
    assert.equal((await load(server.url + path)).architecture, "llama");
  }
});

it("loads hub names, and sends the token to the hub alone", async (t) => {
  const other = await serveFolder(folder);
  t.after(() => other.close());
  publish(gpt2, "owner/tiny/resolve/main");
  const tokens = [];
  other.intercept = (request) => void tokens.push(request.headers.authorization);
  server.intercept = (request, response) => {
    if (request.headers.authorization !== "Bearer key") return response.writeHead(401).end();
    const isMoved = request.url === "/owner/tiny/resolve/v2/q.gguf";
    return isMoved && response.writeHead(302, { Location: `${other.url}llama.gguf` }).end();
  };
  const options = { hub: server.url, token: "key" };
  await rejects(load("owner/tiny", { hub: server.url }), "not-found", /needs a token/);
  assert.equal((await load("owner/tiny", options)).name, "owner/tiny");
  assert.equal((await load("owner/tiny@v2:q.gguf", options)).architecture, "llama");
  await load(`${other.url}llama.gguf`, options);
  assert.deepEqual(new Set(tokens), new Set([undefined]));

  t.after(() => (process.env.HF_ENDPOINT = "invalid:"));
  process.env.HF_ENDPOINT = server.url;
  await rejects(load("owner/other", { token: "key" }), "not-found", /owner\/other.*404/);
});

it("opens a cached model when the server fails or is gone", async () => {
  publish(shardedCopyOf(gpt2), "shards");
  const sources = [url, `${server.url}shards`];
  const loadAll = () => Promise.all(sources.map((source) => load(source)));
  const online = await loadAll();
  server.intercept = (request, response) => response.writeHead(503).end();
  assert.deepEqual(await loadAll(), online);
  await rejects(load(`${server.url}other.gguf`), "network", /503/);
  await server.close();
  assert.deepEqual(await loadAll(), online);
  await rejects(load(url, { cache: false }), "network", /cannot be fetched/);
  await runtime.clearCache();
  await rejects(load(url), "network", /cannot be fetched/);
});

it("never reuses a download that was cut or cancelled", async () => {
  server.intercept = sendHalf((response) => response.destroy());
  await rejects(load(url), "network");

  // With no length and no chunks, the end of the connection passes for the end of the file.
  server.intercept = onGet(({ socket }) =>
    socket.end(Buffer.concat([Buffer.from("HTTP/1.0 200 OK\r\n\r\n"), half])),
  );
  await rejects(load(url), "format", /truncated/);
  assert.deepEqual(cachedFiles(), []);

  const controller = new AbortController();
  const hungUp = new Promise((resolve) => {
    server.intercept = sendHalf((response) => response.on("close", resolve));
  });
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(load(url, options), { name: "AbortError" });
  await hungUp;

  server.intercept = undefined;
  assert.equal((await load(url)).architecture, "llama");
});

it("takes a server that compresses, refuses HEAD and names no version", async () => {
  server.intercept = (request, response) =>
    request.method === "HEAD"
      ? response.writeHead(405).end()
      : response.writeHead(200, { "Content-Encoding": "gzip" }).end(gzipSync(llamaBytes));
  const totals = [];
  await load(url, { onProgress: ({ total }) => totals.push(total) });
  assert.equal(totals[0], undefined);
  server.intercept = (request, response) => response.end("changed, and no model");
  await rejects(load(url), "format");
});

it("tells a missing file from a page in its place", async () => {
  await rejects(load(`${server.url}none.gguf?key=secret`), "not-found", /none\.gguf\] .*404/);
  await rejects(load(`${server.url}none/`), "not-found", /config\.json/);
  publish(gpt2, "gpt2");
  server.intercept = (request, response) =>
    !fs.existsSync(join(folder, request.url)) &&
    response.writeHead(200, { "Content-Type": "text/html" }).end("<!doctype html>");
  await rejects(load(`${server.url}none.gguf`), "format", /web page/);
  assert.equal((await load(`${server.url}gpt2`)).hasChatTemplate, false);
  await rejects(load("ftp://127.0.0.1/a.gguf"), "argument", /http/);
});

it("loads without a cache, by choice or for want of one", async (t) => {
  await load(url, { cache: false });
  assert.deepEqual(cachedFiles(), []);

  const { WEFT_CACHE_DIR } = process.env;
  t.after(() => (process.env.WEFT_CACHE_DIR = WEFT_CACHE_DIR));
  process.env.WEFT_CACHE_DIR = join(llama, "not-a-folder");
  const homeless = await openRuntime("cpu");
  t.after(() => homeless.close());
  assert.equal((await homeless.loadModel(url)).info.architecture, "llama");
  assert.match(homeless.warnings.join(), /cannot be cached/);
});

it("refuses what it cannot run before downloading the weights", async (t) => {
  publish(gpt2, "foreign");
  fs.writeFileSync(join(folder, "foreign/config.json"), '{"model_type": "mamba"}');
  await rejects(load(`${server.url}foreign`), "unsupported", /mamba/);
  assert.ok(!downloads().includes("GET /foreign/model.safetensors"));

  publish(enlargedCopyOf(gpt2, 1 << 18), "large");
  const small = await openRuntime("cpu", { maxMemory: 8 << 20 });
  t.after(() => small.close());
  await rejects(small.loadModel(`${server.url}large`), "out-of-memory", /32\.2 MiB.*8\.0 MiB/);
  const sizes = cachedFiles().map((file) => fs.statSync(join(file.parentPath, file.name)).size);
  assert.ok(Math.max(...sizes) < 1 << 20);
});

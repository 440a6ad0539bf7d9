import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { pipeline } from "node:stream";

const types = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

function sendFile(file, request, response) {
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats?.isFile()) return response.writeHead(404).end();
  response.writeHead(200, {
    "Content-Type": types[extname(file)] ?? "application/octet-stream",
    "Content-Length": stats.size,
    ETag: `"${stats.mtimeMs}-${stats.size}"`,
  });
  if (request.method === "HEAD") response.end();
  else pipeline(createReadStream(file), response, () => {});
}

/**
 * Serves a folder on a free loopback port, to any origin. `url` ends with a slash, and `requests`
 * lists "METHOD /path". Set `intercept(request, response)` to answer some yourself, by returning true.
 */
export async function serveFolder(folder) {
  const server = createServer((request, response) => {
    const path = join("/", decodeURIComponent(new URL(request.url, served.url).pathname));
    served.requests.push(`${request.method} ${path}`);
    response.setHeader("Access-Control-Allow-Origin", "*");
    response.setHeader("Access-Control-Expose-Headers", "ETag");
    if (served.intercept?.(request, response)) return;
    sendFile(join(folder, path, path.endsWith("/") ? "index.html" : ""), request, response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const served = {
    url: `http://127.0.0.1:${server.address().port}/`,
    requests: [],
    intercept: undefined,
    close: () => new Promise((closed) => server.close(closed).closeAllConnections()),
  };
  return served;
}

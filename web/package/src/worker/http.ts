// Requests for a model's files, with failures put in a user's terms.
import { messageOf, WeftError } from "../errors.js";

export interface RequestOptions {
  signal?: AbortSignal;
  token?: string;
}

/** What a server says of a file. */
export interface RemoteFile {
  size: number | undefined;
  /** Undefined if nothing would show a change. */
  version: string | undefined;
}

/** A query may hold a secret, and is left out. */
export function shown(url: URL): string {
  return url.protocol.startsWith("http") ? url.origin + url.pathname : url.href.slice(0, 60);
}

function causeOf(error: unknown): string {
  const cause = error instanceof Error ? error.cause : undefined;
  return (cause !== undefined && messageOf(cause)) || messageOf(error);
}

/** No answer came at all. */
export class Unreachable extends WeftError {
  constructor(url: URL, error: unknown) {
    const causes =
      typeof location === "undefined"
        ? "check the address and the network"
        : "the network is down, or the server does not let other sites read it (CORS)";
    super("network", `[${shown(url)}] cannot be fetched (${causeOf(error)}): ${causes}`);
  }
}

async function request(url: URL, method: string, options: RequestOptions): Promise<Response> {
  const { signal, token } = options;
  const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
  try {
    // The browser's own cache would hold a second copy, and hide changes.
    return await fetch(url, { method, headers, signal, cache: "no-store" });
  } catch (error) {
    throw new Unreachable(url, error);
  }
}

function refusal(url: URL, { ok, status, headers }: Response): WeftError | undefined {
  const error = (code: WeftError["code"], cause: string) =>
    new WeftError(code, `[${shown(url)}] ${cause}`);
  if (status === 404 || status === 410) return error("not-found", `no such file (HTTP ${status})`);
  if (status === 401 || status === 403) {
    return error("not-found", `no such file, or it is private and needs a token (HTTP ${status})`);
  }
  if (!ok) return error("network", `the server failed (HTTP ${status})`);
  // Many servers answer for a missing file with their front page.
  if (headers.get("content-type")?.startsWith("text/html")) {
    return error("format", "this is a web page, not a model's file; give the raw file's address");
  }
  return undefined;
}

/** Asks about a file without downloading it. */
export async function probe(url: URL, options: RequestOptions): Promise<RemoteFile> {
  let response = url.protocol === "blob:" ? undefined : await request(url, "HEAD", options);
  // A signed address, or a simple server, may allow only GET.
  if (!response || [400, 403, 405, 501].includes(response.status)) {
    response = await request(url, "GET", options);
    await response.body?.cancel().catch(() => {});
  }
  const error = refusal(url, response);
  if (error) throw error;
  const [tag, modified, length, encoding] = [
    "etag",
    "last-modified",
    "content-length",
    "content-encoding",
  ].map((name) => response.headers.get(name));
  return {
    size: length && !encoding ? Number(length) : undefined,
    version: tag ?? (modified ? `${modified} ${length}` : undefined),
  };
}

export interface Download {
  body: ReadableStream<Uint8Array>;
  /** Set once the body has failed, which tells that from a failure to store it. */
  failure?: WeftError;
  cancel(): Promise<void>;
}

export async function download(
  url: URL,
  options: RequestOptions,
  onBytes: (soFar: number) => void,
): Promise<Download> {
  const response = await request(url, "GET", options);
  const reader = (response.body ?? new Blob().stream()).getReader();
  const cancel = () => reader.cancel().catch(() => {});
  const error = refusal(url, response);
  if (error) throw await cancel().then(() => error);
  let received = 0;
  const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
    const { done, value } = await reader.read().catch((cause: unknown) => {
      const what = `the download was cut after ${received} bytes (${causeOf(cause)})`;
      throw (started.failure = new WeftError("network", `[${shown(url)}] ${what}`));
    });
    if (done) return controller.close();
    onBytes((received += value.length));
    controller.enqueue(value);
  };
  const started: Download = { body: new ReadableStream({ pull, cancel }), cancel };
  return started;
}

"""A local server that answers as the Hugging Face hub does, and fails on request."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit


class Request(NamedTuple):
    server: str
    method: str
    file: str
    token: str | None
    range: str | None


def is_large(name):
    return name.endswith((".safetensors", ".gguf", ".bin"))


def etag_of(name, data):
    if is_large(name):
        return hashlib.sha256(data).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, headers=None, body=b"", cut=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:cut])
            self.close_connection = cut is not None

    def send_file(self, data, headers=None, cut=None):
        if "Range" not in self.headers:
            return self.reply(200, headers, data, cut)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        span = {"Content-Range": f"bytes {start}-{len(data) - 1}/{len(data)}"}
        return self.reply(206, (headers or {}) | span, data[start:], cut)

    def do_GET(self):
        hub = self.server.hub
        owner, name, kind, revision, file = urlsplit(self.path).path[1:].split("/", 4)
        revision, file = unquote(revision), unquote(file)
        token, span = self.headers["Authorization"], self.headers["Range"]
        hub.requests.append(Request(self.server.role, self.command, file, token, span))
        repo = f"{owner}/{name}"
        if repo == hub.old_name:
            return self.reply(307, {"Location": self.path.replace(repo, hub.name)})
        if repo != hub.name:
            return self.reply(401)
        commit = hub.refs.get(revision, revision)
        if commit not in hub.commits:
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        headers = {"X-Repo-Commit": commit}
        if file not in hub.commits[commit]:
            found = {} if hub.is_mirror else headers | {"X-Error-Code": "EntryNotFound"}
            return self.reply(404, found)
        data = hub.commits[commit][file]
        etag = f'"{etag_of(file, data)}"'
        redirects = kind == "resolve" and not hub.is_mirror
        faults = hub.faults.get((self.command, file))
        if faults and (self.command == "HEAD" or not redirects):
            return faults.pop(0)(self, data)
        if not redirects:
            # The storage server's own ETag is no checksum of the file.
            return self.send_file(data, headers | {"ETag": '"0"' if kind == "large" else etag})
        place = f"{hub.storage_url}/{repo}/large" if is_large(file) else f"/{repo}/small"
        headers |= {"Location": f"{place}/{commit}/{quote(file)}", "X-Linked-Etag": etag}
        if is_large(file):
            return self.reply(302, headers | {"X-Linked-Size": len(data)}, b"Found")
        return self.reply(307, headers, b"Temporary Redirect")

    do_HEAD = do_GET


class MockHub:
    """One model, with its large files behind a redirect to a second port."""

    name = "acme/tiny"
    old_name = "acme/renamed"

    def __init__(self):
        self.commits, self.refs, self.faults = {}, {}, {}
        self.requests, self.servers = [], []
        self.is_mirror = False  # a mirror serves files itself, and explains no 404
        self.url = self.serve("hub")
        self.storage_url = self.serve("storage")

    def serve(self, role, tls=None):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.hub, server.role = self, role
        server.handle_error = lambda *_: None  # clients hang up on purpose
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.servers.append(server)
        return f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def publish(self, files, branch="main"):
        commit = hashlib.sha1(str(len(self.commits)).encode()).hexdigest()
        self.commits[commit], self.refs[branch] = files, commit
        return commit

    def downloads(self):
        """The names of the files that were asked for."""
        return {request.file for request in self.requests if request.method == "GET"}

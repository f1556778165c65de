"""A Hugging Face Hub and its storage, on two loopback ports, serving ./hub/OWNER/NAME as a model and as a dataset.
Prints the Hub's address.

Each request is a line of ./requests. Each line of ./faults is "METHOD PATTERN FAULT", and spoils the first such request
whose path matches.
"""

import hashlib
import http.server
import json
import pathlib
import re
import threading
import urllib.parse

HUB, FAULTS = pathlib.Path("hub"), pathlib.Path("faults")
PAGE_ENTRIES = 20


def files_of(repository):
    paths = sorted(path for path in (HUB / repository).rglob("*") if path.is_file())
    return {str(path.relative_to(HUB / repository)): path.read_bytes() for path in paths}


def is_large(name):
    return name.endswith((".safetensors", ".gguf", ".parquet"))


def git_checksum(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def checksum(name, content):
    return hashlib.sha256(content).hexdigest() if is_large(name) else git_checksum(content)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def take_fault(self):
        faults = [line.split() for line in FAULTS.read_text().splitlines()] if FAULTS.exists() else []
        for fault in faults:
            if fault[0] == self.command and re.search(fault[1], self.path):
                faults.remove(fault)
                FAULTS.write_text("".join(" ".join(rest) + "\n" for rest in faults))
                return fault[2]
        return ""

    def reply(self, status, headers=None, body=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def send_content(self, content, headers):
        is_ranged = self.fault == "first-part" or ("Range" in self.headers and self.fault != "ignore-range")
        start = int(self.headers.get("Range", "bytes=0-")[6:].split("-")[0]) if is_ranged else 0
        body = content[start:][: 1000 if self.fault == "first-part" else None]
        if is_ranged:
            headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(content)}"
        if self.fault == "no-length":
            headers["Content-Length"] = None
        if self.fault == "hang-up-halfway":
            headers["Content-Length"] = len(body)
            self.close_connection = True
        half = body[: len(body) // 2]
        spoiled = {"corrupt": body[:-1] + b"?", "long": body + b"?", "short": half, "hang-up-halfway": half}
        self.reply(206 if is_ranged else 200, headers, spoiled.get(self.fault, body))

    def send_listing(self, repository, folder, url):
        entries = [
            {"type": "file", "path": name, "size": len(content), "oid": git_checksum(content)}
            | ({"lfs": {"oid": checksum(name, content)}} if is_large(name) else {})
            for name, content in files_of(repository).items()
            if not folder or name.startswith(folder + "/")
        ]
        if folder and not entries:
            return self.reply(404, {"X-Error-Code": "EntryNotFound"})
        if self.fault == "escape":
            entries = [{"type": "file", "path": "../../../escaped-Q8_0.gguf", "oid": "0" * 40}]
        first = int(urllib.parse.parse_qs(url.query).get("cursor", [0])[0])
        last = first + PAGE_ENTRIES
        link = {"Link": f'<{hub_address}{url.path}?cursor={last}>; rel="next"'} if last < len(entries) else {}
        self.reply(200, link, json.dumps(entries[first:last]).encode())

    def resolve(self, repository, revision, name):
        files = files_of(repository)
        commit = git_checksum(repr(files).encode())
        headers = {"X-Repo-Commit": "../escaped" if self.fault == "bad-commit" else commit}
        if revision not in ("main", "refs/pr/1", "refs/convert/parquet", commit):
            return self.reply(404, {"X-Error-Code": "RevisionNotFound"})
        if name not in files:
            return self.reply(404, headers | {"X-Error-Code": "EntryNotFound"})
        etag = '"../escaped"' if self.fault == "bad-etag" else f'"{checksum(name, files[name])}"'
        if not is_large(name):
            return self.send_content(files[name], headers | {"ETag": "W/" + etag})
        location = f"{storage_address}/storage/{repository}/{urllib.parse.quote(name)}?signature=a%2Fb"
        if self.fault == "local-file":
            location = (HUB / repository / name).resolve().as_uri()
        size = 2**30 + 1 if self.fault == "huge" else len(files[name])
        self.reply(302, headers | {"X-Linked-Etag": etag, "X-Linked-Size": size, "Location": location})

    def do_GET(self):
        token = self.headers.get("Authorization")
        with open("requests", "a") as log:
            print(self.command, self.path, token, self.headers.get("Range"), file=log)
        self.fault = self.take_fault()
        url = urllib.parse.urlsplit(self.path)
        path = re.sub("^/(api/models|api/datasets|datasets)/", "/", url.path)
        parts = [urllib.parse.unquote(part) for part in path.split("/")[1:]]
        repository = "/".join(parts[:2])
        if self.fault == "hang-up":
            self.close_connection = True
        elif self.fault.startswith("r="):
            self.reply(429, {"Retry-After": 0, "RateLimit": f'"resolvers";{self.fault}'})
        elif token == "Bearer hf_stale":
            self.reply(401, {"X-Error-Message": "Invalid credentials in Authorization header"})
        elif self.fault.isdigit():
            self.reply(int(self.fault), {"Retry-After": 0, "X-Error-Message": f"no luck for {token}"})
        elif parts[0] == "storage":
            self.send_content(files_of("/".join(parts[1:3]))["/".join(parts[3:])], {"ETag": '"' + "e" * 64 + '"'})
        elif parts[0] == "renamed":
            self.reply(307, {"Location": self.path.replace("renamed/", "gated/")})
        elif not (HUB / repository).is_dir():
            self.reply(401, {"X-Error-Code": "RepoNotFound"})
        elif parts[0] == "gated" and token != "Bearer hf_secret":
            self.reply(403 if token else 401, {"X-Error-Code": "GatedRepo"})
        elif parts[2] == "tree":
            self.send_listing(repository, "/".join(parts[4:]), url)
        else:
            self.resolve(repository, parts[3], "/".join(parts[4:]))

    do_HEAD = do_GET


hub, storage = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
hub_address, storage_address = (f"http://127.0.0.1:{server.server_port}" for server in (hub, storage))
threading.Thread(target=storage.serve_forever, daemon=True).start()
print(hub_address, flush=True)
hub.serve_forever()

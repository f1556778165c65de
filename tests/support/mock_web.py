"""A web site that serves ./site, and a Wikipedia whose pages are in ./wiki.json, on two loopback ports.

It prints the first address; in the site's files, OTHER_PORT becomes the second. NAME.type holds a file's Content-Type,
and NAME.location redirects. Each request is a JSON line of ./requests.

The API follows the action=query modules logevents, info, pageprops and extracts, with continuation and maxlag. Each
word of ./faults ("lag", "429", "error" or "none") answers one of its requests.
"""

import gzip
import http.server
import json
import mimetypes
import pathlib
import threading
import time
import urllib.parse

SITE, WIKI, FAULTS = map(pathlib.Path, ["site", "wiki.json", "faults"])
EVENTS_PER_REPLY = 4


def log_events(query, pages):
    assert (query["letype"], query["lenamespace"], query["ledir"]) == ("create", "0", "newer")
    made = [page for page in pages if query["lestart"] <= page["created"] <= query.get("leend", "9")]
    events = [{"pageid": 0, "logpage": page["pageid"], "timestamp": page["created"]} for page in made]
    events.sort(key=lambda event: event["timestamp"])
    first = int(query["lecontinue"].split("|")[1]) if query.get("continue") == "-||" else 0
    last = first + EVENTS_PER_REPLY
    more = {"continue": {"lecontinue": f"20261001000000|{last}", "continue": "-||"}} if last < len(events) else {}
    return more | {"query": {"logevents": events[first:last]}}


def page_properties(query, pages):
    ids = sorted(map(int, query["pageids"].split("|")))
    if len(ids) > 50:
        return {"error": {"code": "toomanyvalues", "info": 'Too many values supplied for parameter "pageids".'}}
    found = []
    for id in ids:
        page = next(page for page in pages if page["pageid"] == id)
        names = {"info": ["redirect"], "pageprops": ["pageprops"], "extracts": [] if found else ["extract"]}
        shown = {name: page[name] for prop in query["prop"].split("|") for name in names[prop] if name in page}
        found.append({"pageid": id} | ({"missing": True} if "missing" in page else {"ns": page.get("ns", 0)} | shown))
    return {"query": {"pages": found}}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=b"", headers=None):
        headers = dict(headers or {})
        if "gzip" in self.headers.get("Accept-Encoding", ""):
            body, headers["Content-Encoding"] = gzip.compress(body), "gzip"
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def serve_api(self, query):
        assert (query["action"], query["format"], query["formatversion"]) == ("query", "json", "2")
        fault, *rest = (FAULTS.read_text().split() if FAULTS.exists() else []) or ["none"]
        FAULTS.write_text(" ".join(rest))
        if fault == "429":
            return self.reply(429, headers={"Retry-After": 0})
        if fault == "error" or (fault == "lag" and "maxlag" in query):
            error = {"error": {"code": "maxlag", "info": "Waiting for a database server: 7 seconds lagged."}}
            headers = {"Retry-After": 0, "X-Database-Lag": 7} if fault == "lag" else {}
            return self.reply(200, json.dumps(error).encode(), headers)
        answer = log_events if query.get("list") == "logevents" else page_properties
        self.reply(200, json.dumps(answer(query, json.loads(WIKI.read_text()))).encode())

    def serve_file(self, path):
        kind, location = (path.with_name(path.name + suffix) for suffix in (".type", ".location"))
        if location.exists():
            return self.reply(302, headers={"Location": location.read_text().strip().replace("OTHER_PORT", other)})
        if not path.is_file():
            return self.reply(404, b"<p>There is no such page here, we are sorry to say.</p>")
        kind = kind.read_text().strip() if kind.exists() else mimetypes.guess_type(path)[0] or "text/xml"
        self.reply(200, path.read_bytes().replace(b"OTHER_PORT", other.encode()), {"Content-Type": kind})

    def do_GET(self):
        with open("requests", "a") as log:
            request = {"path": self.path, "agent": self.headers["User-Agent"], "time": time.monotonic()}
            print(json.dumps(request | {"is_other": self.server is servers[1]}), file=log)
        url = urllib.parse.urlsplit(self.path)
        if url.path == "/w/api.php":
            self.serve_api(dict(urllib.parse.parse_qsl(url.query)))
        else:
            self.serve_file(SITE / urllib.parse.unquote(url.path).lstrip("/"))


servers = [http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
address, other = (f"http://127.0.0.1:{server.server_port}" for server in servers)
threading.Thread(target=servers[1].serve_forever, daemon=True).start()
print(address, flush=True)
servers[0].serve_forever()

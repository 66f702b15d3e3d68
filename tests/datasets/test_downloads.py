"""Downloads, against a server on loopback."""

import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from filelock import FileLock

from biovnn_core.common.errors import InputError
from biovnn_core.data.expression import read_expression
from biovnn_core.datasets import catalogue, downloads
from biovnn_core.datasets.catalogue import Remote
from biovnn_core.datasets.downloads import download, plan
from biovnn_core.reference.knowledge import read_reference

HASHED, UNHASHED = "CRISPRGeneDependency.csv", "NCBI2ReactomeReactions.txt"
CONTENT = {
    "CCLE_expression.csv": b",KRAS,MYC\nACH-1,1,2\n",
    HASHED: b",KRAS,MYC\nACH-1,0.1,0.9\n",
    UNHASHED: b"3845\tR-HSA-7\turl\tRAS binds\tTAS\tHomo sapiens\n" * 3,
    "categories.tsv": b"name\tcategory\nKRAS\tENZYME\n",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.asked.append(name)
        faults, body = self.server.faults.get(name), CONTENT[name]
        length = {"Content-Length": len(body)}
        status, headers, body = {
            None: (200, length, body),
            "redirect": (302, {"Location": f"/signed/{name}"}, b""),
            "html": (200, {}, b"<!DOCTYPE html><p>Are you human?</p>"),
            "cut": (200, length, body[:-20]),
            "cut silently": (200, {}, body[:-20]),
            "wrong": (200, length, body.swapcase()),
            "long": (200, {}, body * 2),
            "empty": (200, {}, b""),
            **{status: (status, {}, b"") for status in (202, 403, 429, 503)},
        }[faults.pop() if faults else None]
        self.send_response(status)
        for header, value in headers.items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def point_at(port, monkeypatch):
    def remote(name, publisher):
        known = (len(CONTENT[name]), f"md5:{hashlib.md5(CONTENT[name]).hexdigest()}")
        size, digest = known if publisher == "DepMap" else (None, None)
        return Remote(name, f"http://127.0.0.1:{port}/{name}", size, digest, publisher, "CC0")

    monkeypatch.setattr(downloads, "RELEASES", {"T1": [remote(name, "DepMap") for name in list(CONTENT)[:2]]})
    monkeypatch.setattr(catalogue, "REFERENCE", [remote(UNHASHED, "Reactome"), remote("categories.tsv", "DGIdb")])


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOVNN_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.faults = [], {}
        point_at(server.server_port, monkeypatch)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()


def fetch(progress=lambda *step: None):
    return download("t1", progress=progress)


def stored(folder):
    return {path.name: path.read_bytes() for path in folder.glob("data/*/*") if path.suffix not in (".sha256", "")}


def test_files_arrive_once_and_can_be_read(server, tmp_path):
    steps = []
    files, reference = fetch(lambda *step: steps.append(step))
    assert stored(tmp_path) == CONTENT
    assert read_expression(files.expression).values.shape == (1, 2)
    assert len(read_reference(reference).reactions) == 1
    assert {(name, len(body), len(body)) for name, body in CONTENT.items()} < set(steps)
    assert fetch() == (files, reference)
    assert server.asked == list(CONTENT)


@pytest.mark.parametrize("name", [HASHED, UNHASHED])
@pytest.mark.parametrize("fault", ["redirect", 202, 429, 503, "cut", "cut silently", "wrong", "empty"])
def test_a_passing_fault_is_overcome(server, tmp_path, name, fault):
    server.faults[name] = [fault]
    fetch()
    assert stored(tmp_path) == CONTENT


@pytest.mark.parametrize(
    ("name", "fault", "message"),
    [
        (HASHED, 202, "answered 202"),
        (HASHED, 403, "answered 403"),
        (HASHED, 429, "answered 429"),
        (HASHED, "redirect", "redirects without end"),
        (HASHED, "cut", "connection was cut"),
        (HASHED, "wrong", "md5 hash"),
        (HASHED, "long", "more than the file's size"),
        (UNHASHED, "html", "web page"),
        (UNHASHED, "cut silently", "cut off"),
        ("categories.tsv", "empty", "content is not"),
    ],
)
def test_a_lasting_fault_leaves_only_finished_files(server, tmp_path, name, fault, message):
    server.faults[name] = [fault] * 100
    with pytest.raises(InputError, match=f"{name}: .*{message}.*import by hand"):
        fetch()
    assert stored(tmp_path) == dict(list(CONTENT.items())[: list(CONTENT).index(name)])


def test_a_file_saved_by_hand_serves_and_a_damaged_one_is_replaced(server, tmp_path):
    server.faults[HASHED] = [403] * 100
    with pytest.raises(InputError):
        fetch()
    (tmp_path / "data" / "depmap-T1" / HASHED).write_bytes(CONTENT[HASHED])
    files, reference = fetch()
    for path in (files.expression, reference / UNHASHED):
        path.write_bytes(path.read_bytes().replace(b"RAS", b"RAF"))
    fetch()
    assert stored(tmp_path) == CONTENT


def test_an_interruption_leaves_no_part(server, tmp_path):
    def interrupt(name, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fetch(interrupt)
    assert stored(tmp_path) == {}


def test_no_server(server, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        point_at(deaf.getsockname()[1], monkeypatch)
        with pytest.raises(InputError, match="cannot be reached"):
            fetch()


def test_two_downloads_do_not_mix(server, tmp_path):
    with FileLock(tmp_path / "data" / "depmap-T1" / ".lock"), pytest.raises(InputError, match="Another download"):
        fetch()


def test_plan():
    assert [remote.publisher.split(",")[0] for remote in plan("24q4")][2:4] == ["DepMap", "Reactome"]
    with pytest.raises(InputError, match=r"19Q3, 20Q2.*--from FOLDER"):
        plan("25Q3")

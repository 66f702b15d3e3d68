"""A publisher on loopback, with every address of the catalogue turned to it."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from biovnn_core.datasets import catalogue, transfer


class Handler(BaseHTTPRequestHandler):
    """Answers with the next of ``faults[path]``, and with the file or the asked part of it once they run out."""

    def do_GET(self):
        path = self.path.lstrip("/")
        name, faults = path.rpartition("/")[2], self.server.faults.get(path)
        fault, whole = faults.pop(0) if faults else None, self.server.content[name]
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
        self.server.asked.append((path, start))
        status, body = 200, whole
        headers = {"Content-Length": len(whole)}
        if "Range" in self.headers and fault != "no ranges":
            start = 0 if fault == "wrong range" else start
            status, body = 206 if start < len(whole) else 416, whole[start:]
            headers = {"Content-Length": len(body), "Content-Range": f"bytes {start}-{len(whole) - 1}/{len(whole)}"}
        if fault == "hang":
            self.server.released.wait()
            return
        status, headers, body = {
            "redirect": (302, {"Location": f"/signed/{name}"}, b""),
            "loop": (302, {"Location": self.path}, b""),
            "html": (200, {}, b"<!DOCTYPE html><p>Are you human?</p>"),
            "cut": (status, headers, body[: len(body) * 95 // 100]),
            "stall": (status, headers, body[: len(body) // 2]),
            "cut early": (status, headers, body[: len(whole) // 10]),
            "cut silently": (200, {}, whole[:-20]),
            "wrong": (200, {}, whole.swapcase()),
            "long": (200, {}, whole * 2),
            "empty": (200, {}, b""),
            **{code: (code, {}, b"") for code in (202, 403, 404, 429, 503)},
        }.get(fault, (status, headers, body))
        self.send_response(status)
        for header, value in headers.items():
            self.send_header(header, value)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)
        if fault == "stall":
            self.server.released.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def published(files, cohort):
    hierarchy = cohort.reference.hierarchy
    pathways = hierarchy.ids[:-1]
    relations = [f"{parent}\t{child}\n" for parent in pathways for child in hierarchy.children[parent]]
    return {
        "CCLE_expression.csv": (files / "expression.csv").read_bytes(),
        "Achilles_gene_dependency.csv": (files / "dependency.csv").read_bytes(),
        "sample_info.csv": (files / "samples.csv").read_bytes(),
        "ReactomePathways.gmt.zip": (files / "reference" / "ReactomePathways.gmt").read_bytes(),
        "ReactomePathwaysRelation.txt": "".join(relations).encode(),
        "ReactomePathways.txt": "".join(f"{key}\t{hierarchy.names[key]}\tHomo sapiens\n" for key in pathways).encode(),
        "NCBI2ReactomeReactions.txt": b"3685\tR-HSA-7\turl\tITGAV binds\tTAS\tHomo sapiens\n" * 3,
        "interactions.tsv": b"gene_name\tdrug_name\tapproved\nITGAV\tCILENGITIDE\tFALSE\nCDK4\tPALBOCICLIB\tTRUE\n",
        "categories.tsv": b"name\tcategory\nITGAV\tDRUGGABLE GENOME\nCDK4\tKINASE\n",
    }


@pytest.fixture(scope="session")
def published_later(files, cohort, genotyped_simulation):
    auc = (1 - cohort.dependency.values[["CDK4"]] / 2).set_axis(["palbociclib"], axis=1).rename_axis("depmap_id")
    curves = auc.melt(var_name="name", value_name="auc", ignore_index=False).reset_index()
    genotype = genotyped_simulation.cohort.genotype
    return {
        "OmicsExpressionProteinCodingGenesTPMLogp1.csv": (files / "expression.csv").read_bytes(),
        "CRISPRGeneEffect.csv": (0.1 - 1.2 * cohort.dependency.values).to_csv().encode(),
        catalogue.PRISM[0].name: curves.assign(screen_id="HTS002", target="CDK4").to_csv(index=False).encode(),
        "Model.csv": (files / "samples.csv").read_bytes(),
        "OmicsSomaticMutationsMatrixHotspot.csv": genotype["mutation"][["KRAS", "BRAF"]].to_csv().encode(),
        "OmicsSomaticMutationsMatrixDamaging.csv": genotype["mutation"].assign(KRAS=1).to_csv().encode(),
        "OmicsSignatures.csv": (50 * genotype["trait"]["MSI"]).rename("MSIScore").to_csv().encode(),
        "OmicsCNGene.csv": (2 ** genotype["copy_number"]).to_csv().encode(),
    }


@pytest.fixture
def server(published, published_later, monkeypatch):
    """Serves 19Q3 and the reference, and lists 24Q4; DepMap's files have a second address under ``second/``."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(transfer, "PAUSES", (0, 0))

    def local(remote):
        body, base = (published | published_later)[remote.name], f"http://127.0.0.1:{server.server_port}"
        return replace(
            remote,
            urls=(f"{base}/{remote.name}", f"{base}/second/{remote.name}")[: len(remote.urls)],
            size=remote.size and len(body),
            hash=remote.hash and f"md5:{hashlib.md5(body).hexdigest()}",
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.content, server.asked, server.faults, server.released = published, [], {}, threading.Event()
        releases = {name: [*map(local, catalogue.RELEASES[name])] for name in ("19Q3", "24Q4")}
        monkeypatch.setattr(catalogue, "RELEASES", releases)
        monkeypatch.setattr(catalogue, "REFERENCE", [*map(local, catalogue.REFERENCE)])
        monkeypatch.setattr(catalogue, "PRISM", [*map(local, catalogue.PRISM)])
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()

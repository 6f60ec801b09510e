import itertools
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cluster import run, within_the_charts_memory

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 8}x]\n" for n in range(12))
PAST_A_LIMIT = {
    "MiB": "a: " + "x" * (33 << 20),
    "levels": "a: " + "[" * 100_000,
    "documents": "a: 1\n---\n" * 20_000,
    "values": "[" + "0," * 2_000_000 + "0]",
    "aliases expand": BOMB,
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_under_a_memory_cap(limit, tmp_path):
    (tmp_path / "big.yaml").write_text(PAST_A_LIMIT[limit])
    capped = ("prlimit", f"--data={256 << 20}", "kubectl-sparkops")
    refusal = run(*capped, "render", "-f", tmp_path / "big.yaml", code=1, timeout=30).stderr
    assert "big.yaml" in refusal and "limit" in refusal and limit in refusal


class EndlessLists(BaseHTTPRequestHandler):
    """No real API server does this."""

    numbers = itertools.count()

    def do_GET(self):
        resource = self.path.split("?")[0].rpartition("/")[2]
        way, endless = self.server.fault
        self.send_response(200 if "?" in self.path else 404)
        self.end_headers()
        if endless not in (resource, "all"):
            return self.wfile.write(b'{"items": []}')
        ports = [{"name": "a", "port": number} for number in range(20)]
        item = {"metadata": {"namespace": "a"}, "spec": {"ports": ports}}
        items = [item | {"metadata": {"name": f"n{next(self.numbers)}"}} for _ in range(500)]
        page = json.dumps({"metadata": {"continue": str(next(self.numbers))}, "items": items}).encode()
        with suppress(OSError):
            self.wfile.write(page if way == "pages" else page[:-2])
            while way == "bytes":
                self.wfile.write(b", {}" * 250_000)
        return None

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("fault", [("bytes", "all"), ("pages", "services"), ("pages", "pods")])
def test_an_endless_list_is_given_up(fault):
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessLists) as server:
        server.fault = fault
        threading.Thread(target=server.serve_forever, daemon=True).start()
        said = within_the_charts_memory("status", f"--server=http://127.0.0.1:{server.server_port}", "--qps=0")
        server.shutdown()
    assert "the limit of" in said

import itertools
import json
import os
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cluster import run, until
from toy_head import ROLL, SERVER, cluster_of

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


ENDLESS = SERVER.replace(
    "        body = body or (",
    """        if self.path.startswith("/api/") and self.path != "/api/gcs_healthz":
            self.wfile.write(b"HTTP/1.0 200 OK\\r\\n\\r\\n")
            while True:
                self.wfile.write(b"[1]," * 250_000)
        body = body or (""",
)


def within_the_charts_memory(*words):
    """Gives what the plugin printed. Its address space is limited too, which threads can use up."""
    read_end, write_end = os.pipe()
    command = ["prlimit", f"--as={1 << 30}", "kubectl-sparkops", *words]
    actions = [(os.POSIX_SPAWN_DUP2, write_end, stream) for stream in (1, 2)]
    child = os.posix_spawnp("prlimit", command, os.environ, file_actions=actions)
    os.close(write_end)
    with os.fdopen(read_end) as output:
        said = output.read()
    _, status, usage = os.wait4(child, 0)
    print(said[-3000:], f"{usage.ru_maxrss >> 10} MiB")
    assert os.WIFEXITED(status) and usage.ru_maxrss < 512 << 10 and "bad_alloc" not in said
    return said


def test_an_endless_reply_makes_one_resource_unknown(ns):
    fleet = [cluster_of(ENDLESS), cluster_of(SERVER)]
    fleet[1]["metadata"]["name"] = "other"
    for cluster in fleet:
        cluster["spec"]["headGroupSpec"]["template"]["spec"]["containers"][0]["resources"] = {}
    ns.apply(fleet)
    ns.sparkops("rollout", "--all", "--wait=false", *ROLL)
    until(lambda: [item["state"] for item in ns.report("status")] == ["Serving"] * 2)
    for command in (
        ("activity",),
        ("doctor",),
        ("rollout", "restart", "--preflight=none", "--drain-timeout=1s", "--all"),
    ):
        said = within_the_charts_memory("-n", ns.name, *command)
        assert "larger than the limit of 32 MiB" in said and "/other" in said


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

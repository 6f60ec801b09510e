"""A proxy in front of the real API server kills the plugin, or drops out, at each of its writes in turn."""

import http.client
import http.server
import itertools
import ssl
import threading

import pytest
from cluster import LAB, example, unscheduled


class FaultyProxy(http.server.ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, fault, at_write):
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.fault, self.writes_left, self.plugin, self.struck = fault, at_write, None, False
        self.tls = ssl.create_default_context(cafile=LAB / "run/ca.crt")
        self.tls.load_cert_chain(LAB / "run/admin.crt", LAB / "run/admin.key")
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """A killed plugin leaves broken pipes."""


class Forwarder(http.server.BaseHTTPRequestHandler):
    def forward(self):
        proxy = self.server
        if proxy.struck:
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        upstream = http.client.HTTPSConnection("127.0.0.1", 6443, context=proxy.tls)
        upstream.request(self.command, self.path, body, dict(self.headers))
        answer = upstream.getresponse()
        changes_nothing = any(
            word in self.path + body.decode() for word in ("dryRun", "accessreviews", "/events", '"op":"test"')
        )
        if self.command != "GET" and not changes_nothing:
            proxy.writes_left -= 1
            if proxy.writes_left == 0:  # The write has happened, and the plugin never hears of it.
                proxy.struck = True
                return proxy.plugin.kill() if proxy.fault == "kill" else None
        self.send_response(answer.status)
        self.send_header("Content-Encoding", answer.getheader("Content-Encoding", "identity"))
        self.end_headers()
        while piece := answer.read1():
            self.wfile.write(piece)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = forward

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(
    ("fault", "operator", "name", "pods"), [("kill", None, "ray", 3), ("drop", "spark26", "connect", 1)]
)
def test_the_next_run_finishes_the_job(space, fault, operator, name, pods):
    ns = space(operator)
    ns.apply(unscheduled(example(name)))
    ns.sparkops("rollout", "--wait=false")
    for step in itertools.count(1):
        command = (
            "rollout",
            "--image",
            f"lab.test/any:{step}",
            "--wait=false",
            "--lease-duration=2s",
            "--lease-retry-period=200ms",
        )
        proxy = FaultyProxy(fault, step)
        proxy.plugin = ns.start(*command, "--retry-attempts=1", "--server", f"http://127.0.0.1:{proxy.server_port}")
        print(proxy.plugin.communicate(timeout=60)[1])
        proxy.shutdown()
        proxy.server_close()
        ns.sparkops(*command[:-2])
        assert ns.images() == [f"lab.test/any:{step}"] * pods
        ns.sparkops("diff")
        if not proxy.struck:
            break
    assert step > 6

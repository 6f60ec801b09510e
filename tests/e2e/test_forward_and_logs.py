"""Tunnels and logs through the real API server and kubelet."""

import json
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from urllib.request import urlopen

import pytest
import yaml
from cluster import LAB, run, until
from toy_head import ROLL, SERVER, cluster_of


@pytest.fixture
def served(ns):
    ns.apply([cluster_of(SERVER)])
    ns.sparkops("rollout", *ROLL)
    return ns


@contextmanager
def tunnel(ns, *flags):
    with ns.running("forward", "dashboard", "--local-port=0", *flags) as forward:
        forward.url = until(forward.out, 20).strip()
        forward.address = "localhost", int(forward.url.rpartition(":")[2])
        yield forward


def fetch(url, data=None):
    with urlopen(url, data, timeout=60) as answer:
        return answer.read()


class Network:
    """A way to the API server that can be cut."""

    def __init__(self):
        self.listener, self.sockets, self.is_up = socket.create_server(("127.0.0.1", 0)), [], True
        self.flag = f"--server=https://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        while True:
            client, _ = self.listener.accept()
            if not self.is_up:
                client.close()
                continue
            ends = client, socket.create_connection(("127.0.0.1", 6443))
            self.sockets += ends
            for pair in (ends, ends[::-1]):
                threading.Thread(target=self.copy, args=pair, daemon=True).start()

    @staticmethod
    def copy(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    @contextmanager
    def cut(self):
        self.is_up = False
        for end in self.sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        yield
        self.is_up = True


def test_a_tunnel_outlasts_bad_clients_a_rollout_and_a_lost_network(served):
    network = Network()
    assert "setup rbac --for forward" in served.sparkops("forward", served.user_for("read"), code=1).stderr
    with tunnel(served, served.user_for("forward"), network.flag) as forward, ThreadPoolExecutor() as pool:
        first = fetch(forward.url)
        assert (
            f"port {forward.address[1]}"
            in served.sparkops("forward", f"--local-port={forward.address[1]}", code=1).stderr
        )
        with ExitStack() as stack:
            clients = [stack.enter_context(socket.create_connection(forward.address)) for _ in range(200)]
            for client in clients:
                client.sendall(b"GET / HTTP/1.0\r\n")
            clients.pop().setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, b"\1\0\0\0\0\0\0\0")
            for client in clients:
                client.sendall(b"\r\n")
            clients[0].shutdown(socket.SHUT_WR)
            assert all(client.makefile("rb").read().endswith(first) for client in clients)

        served.kubectl("delete", "pods", "--all")
        upload = bytes(range(256)) * 20_000
        held = pool.submit(fetch, forward.url, upload)
        until(lambda: "there is no head pod" in forward.err())
        served.sparkops("rollout", *ROLL)
        assert held.result() == upload
        assert "nothing listens on port 8265" in forward.err()

        with network.cut():
            held = pool.submit(fetch, forward.url)
            until(lambda: "API server" in forward.err())
        assert held.result() != first


def test_a_tunnel_goes_through_a_proxy_and_runs_a_command(served, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (tmp_path / "proxy.conf").write_text(f"Port {port}\nListen 127.0.0.1\nLogLevel Connect\n")
    config = yaml.safe_load(run("kubectl", "config", "view", "--raw", "--flatten").stdout)
    config["clusters"][0]["cluster"] |= {
        "proxy-url": f"http://127.0.0.1:{port}",
        "tls-server-name": "kubernetes.default.svc",
    }
    (tmp_path / "config").write_text(yaml.safe_dump(config))
    proxy = subprocess.Popen(["tinyproxy", "-d", "-c", tmp_path / "proxy.conf"], stdout=subprocess.PIPE, text=True)
    try:
        until(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
        script = 'curl -s "$RAY_API_SERVER_ADDRESS"; echo " $RAY_ADDRESS"; exit 7'
        done = served.sparkops("forward", "--kubeconfig", tmp_path / "config", "--", "sh", "-c", script, code=7)
    finally:
        proxy.terminate()
    assert re.fullmatch(r"demo-head-\S+ \d+ ray://localhost:\d+\n", done.stdout)
    assert proxy.communicate()[0].count("CONNECT 127.0.0.1:6443") >= 2

    (tmp_path / "ray").symlink_to("/bin/sh")
    for_rays_command = served.sparkops("forward", "--", tmp_path / "ray", "-c", 'echo "$RAY_ADDRESS"').stdout
    assert re.fullmatch(r"http://localhost:\d+\n", for_rays_command)

    assert "No such file" in served.sparkops("forward", "--", "/missing", code=127).stderr
    waiting = served.start(
        "forward", "--", "sh", "-c", "trap 'exit 9' TERM; echo ready >&2; while :; do sleep 0.1; done"
    )
    until(lambda: waiting.stderr.readline() == "ready\n")
    waiting.send_signal(signal.SIGTERM)
    assert waiting.wait(10) == 9


def runs_in(log):
    """The numbers that each run of the server printed."""
    runs = {}
    for name, number in re.findall(r"line (\S+ \d+) (\d+)\n", log):
        runs.setdefault(name, []).append(int(number))
    return list(runs.values())


def test_following_loses_and_repeats_no_line(served):
    network, reader = Network(), served.user_for("read")
    assert served.sparkops("logs", reader).stdout.startswith("hello red \\x1b[2J\nline ")
    line = json.loads(served.sparkops("logs", "--tail=1", "-o", "json", reader).stdout)
    assert (line["group"], line["container"], line["text"][:4], line["time"][-1]) == ("head", "ray-head", "line", "Z")
    assert "hello" not in served.sparkops("logs", "--since=1s", reader).stdout
    assert run("bash", "-c", f"set -o pipefail; kubectl sparkops -n {served.name} logs -f | head -n 1").stderr == ""

    with served.running("logs", "-f", reader, network.flag) as log, tunnel(served) as forward:

        def await_lines(runs, count=5):
            until(lambda: len(seen := runs_in(log.out())) == runs and len(seen[-1]) >= count)

        await_lines(1)
        with network.cut():
            until(lambda: "broke off" in log.err())
        await_lines(1, len(runs_in(log.out())[0]) + 40)
        run("curl", "-s", f"{forward.url}/crash", code=None)
        await_lines(2)
        assert "told to crash" in served.sparkops("logs", "--previous", "--tail=3", reader).stdout
        served.sparkops("rollout", "restart", *ROLL)
        await_lines(3)
        assert all(numbers == list(range(len(numbers))) for numbers in runs_in(log.out()))
        assert "bye" in log.out() and "---" not in log.out()

        with network.cut():
            served.sparkops("rollout", "restart", *ROLL, "--wait=false")
        await_lines(4)
        until(lambda: "--- lines may be missing here" in log.out())
    assert "not an empty folder" in served.sparkops("logs", "--save", LAB, code=1).stderr


def test_status_and_doctor_say_why(ns):
    def why(state):
        until(lambda: ns.report("status")[0]["state"] == state)
        return ns.report("status", reader)[0]["why"]

    def finding(code):
        return ns.findings(reader, code=code)[-1]

    reader = ns.user_for("read")
    cluster = cluster_of("import time; time.sleep(600)")
    pod = cluster["spec"]["headGroupSpec"]["template"]["spec"]
    pod |= {"nodeSelector": {"pool": "typo"}, "terminationGracePeriodSeconds": 1}
    ns.apply([cluster])
    assert why("Pending")["next"] == f"kubectl sparkops rollout raycluster/demo -n {ns.name}"
    ns.sparkops("rollout", *ROLL, "--wait=false")
    assert until(lambda: why("Pending")["event"])["reason"] == "FailedScheduling"
    assert finding(0)["level"] == "warning" and "nodeSelector" in finding(0)["fix"]

    del pod["nodeSelector"]
    ns.apply([cluster])
    ns.sparkops("rollout", *ROLL, "--wait=false")
    until(lambda: "does not answer" in ns.sparkops("doctor").stdout)
    # Through the proxy, a closed port looks like a firewall, and a reader may not open the tunnel that tells.
    assert "cannot check the server for running work" in finding(0)["message"]
    assert finding(0)["level"] == "warning"
    for user, why_unknown in ((reader, "pods/portforward"), (ns.user_for("forward"), "pods/proxy")):
        (activity,) = ns.report("activity", user, code=1)
        assert activity["state"] == "Unknown" and why_unknown in activity["unknown"][0]["why"]

    pod["containers"][0]["command"][-1] = "import no_such_module"
    ns.apply([cluster])
    ns.sparkops("rollout", *ROLL, "--wait=false")
    until(lambda: why("Failed")["log"] == ["ModuleNotFoundError: No module named 'no_such_module'"])
    assert "Traceback" in run(*why("Failed")["next"].split()).stdout
    until(lambda: ns.sparkops("doctor", code=None).returncode == 1)


def test_no_web_page_drives_the_dashboard_and_saved_logs_are_private(served, tmp_path):
    with tunnel(served) as forward:
        for header, status in (("Accept: */*", "200"), ("Host: evil.test", "403"), ("Origin: http://evil.test", "403")):
            assert run("curl", "-so/dev/null", "-w%{http_code}", "-H", header, "-dx", forward.url).stdout == status
        until(lambda: "it comes from a page of http://evil.test" in forward.err(), 5)
    served.sparkops("logs", "--save", tmp_path / "saved", code=1, says="only the containers' logs are saved")
    (log,) = (tmp_path / "saved").glob("*/*.log")
    assert (log.stat().st_mode & 0o77, (tmp_path / "saved").stat().st_mode & 0o77) == (0, 0)

"""Differential tests: kubectl is the judge of kubeconfigs and of YAML."""

import base64
import http.client
import http.server
import json
import re
import ssl
import subprocess
import threading
import time

import pytest
import yaml
from cluster import LAB, ROOT, example, run, until

CA, CERT, KEY = (str(LAB / "run" / name) for name in ("ca.crt", "admin.crt", "admin.key"))
SERVER = {"server": "https://127.0.0.1:6443", "certificate-authority": CA}
ADMIN = {"client-certificate": CERT, "client-key": KEY}
NAMED = {**SERVER, "server": "https://api.lab.test:6443"}


EXPIRED_TOKEN = "e30." + base64.urlsafe_b64encode(b'{"exp":1}').decode() + ".e30"


def data(path):
    with open(path, "rb") as file:
        return base64.b64encode(file.read()).decode()


def login(version, **more):
    return {
        "exec": {
            "apiVersion": f"client.authentication.k8s.io/{version}",
            "command": "./login",
            "args": [version],
            **more,
        }
    }


def oidc(issuer, token):
    config = {"idp-issuer-url": issuer, "idp-certificate-authority": CA, "client-id": "c", "refresh-token": "r"}
    return {"auth-provider": {"name": "oidc", "config": {**config, "id-token": token}}}


def shapes(token, stand_in):
    """Name: cluster, user, flags, environment, and True where it works or else the cause that we must name."""
    return {
        "kubeadm": (
            {"server": SERVER["server"], "certificate-authority-data": data(CA)},
            {"client-certificate-data": data(CERT), "client-key-data": data(KEY)},
            [],
            {},
            True,
        ),
        "eks": (SERVER, login("v1beta1", env=[{"name": "AWS_PROFILE", "value": "x"}]), [], {}, True),
        "gke": (SERVER, login("v1beta1", provideClusterInfo=True, installHint="install it"), [], {}, True),
        "aks": (SERVER, login("v1", interactiveMode="IfAvailable", env=None), [], {}, True),
        "teleport": (
            {**SERVER, "tls-server-name": "kubernetes.default.svc"},
            login("v1beta1", env=[{"name": "BY_CERT", "value": "1"}]),
            [],
            {},
            True,
        ),
        "rancher": ({**SERVER, "server": f"{stand_in}/k8s/clusters/c-1/"}, {"token": token}, [], {}, True),
        "oidc": (SERVER, oidc(stand_in, token), [], {}, True),
        "oidc, expired": (SERVER, oidc(stand_in, EXPIRED_TOKEN), [], {}, True),
        "openshift": (
            {"server": SERVER["server"], "insecure-skip-tls-verify": True},
            {"token": token},
            ["-n", "other"],
            {},
            True,
        ),
        "token file": (SERVER, {"tokenFile": "token"}, ["--token", "wrong"], {}, True),
        "impersonation": (SERVER, ADMIN, ["--as", "someone", "--as-group", "system:masters"], {}, True),
        "proxy-url": ({**SERVER, "proxy-url": "http://127.0.0.1:18888"}, ADMIN, [], {"NO_PROXY": "*"}, True),
        "proxy by environment": (NAMED, ADMIN, [], {"HTTPS_PROXY": "127.0.0.1:18888"}, True),
        "exempt from a dead proxy": (NAMED, ADMIN, [], {"HTTPS_PROXY": "127.0.0.1:1", "NO_PROXY": ".lab.test"}, True),
        "insecure flag": ({**SERVER, "certificate-authority": CERT}, ADMIN, ["--insecure-skip-tls-verify"], {}, True),
        "dead proxy": (NAMED, ADMIN, [], {"HTTPS_PROXY": "127.0.0.1:1"}, "the proxy does not lead"),
        "wrong ca": ({**SERVER, "certificate-authority": CERT}, ADMIN, [], {}, "not signed by the expected authority"),
        "wrong name": ({**SERVER, "tls-server-name": "other"}, ADMIN, [], {}, "certificate is not valid for it"),
        "no scheme": ({**SERVER, "server": "127.0.0.1:6443"}, ADMIN, [], {}, "HTTP request to an HTTPS server"),
        "ca and insecure": ({**SERVER, "insecure-skip-tls-verify": True}, ADMIN, [], {}, "both a certificate"),
        "file and data": ({**SERVER, "certificate-authority-data": data(CA)}, ADMIN, [], {}, "both certificate-auth"),
        "no key": (SERVER, {"client-certificate": CERT}, [], {}, "has no key"),
        "expired": (SERVER, {"token": "expired"}, [], {}, "It may have expired"),
        "no interactiveMode": (SERVER, login("v1"), [], {}, "interactiveMode must be"),
        "no login program": (SERVER, login("v1beta1", command="missing", installHint="get it"), [], {}, "get it"),
        "no such context": (SERVER, ADMIN, ["--context", "missing"], {}, 'no context "missing"'),
        "groups alone": (SERVER, ADMIN, ["--as-group", "g"], {}, "Add --as"),
        "unreachable": ({**SERVER, "server": "https://127.0.0.1:1"}, ADMIN, [], {}, "cannot reach the API server"),
    }


LOGIN = """#!/usr/bin/python3
import json, os, sys
assert json.loads(os.environ["KUBERNETES_EXEC_INFO"])["spec"]["interactive"] is False
status = {"token": open(os.path.dirname(sys.argv[0]) + "/token").read().strip()}
if "BY_CERT" in os.environ:
    status = {"clientCertificateData": open(%r).read(), "clientKeyData": open(%r).read()}
version = "client.authentication.k8s.io/" + sys.argv[1]
print(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}))
"""


class StandIn(http.server.BaseHTTPRequestHandler):
    """An oidc issuer, and a gateway that serves the API under a prefix, as Rancher's does."""

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        assert b"refresh_token=r" in self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(200, json.dumps({"access_token": "a", "id_token": self.server.token}).encode())

    def do_GET(self):
        if self.path == "/.well-known/openid-configuration":
            return self.answer(200, json.dumps({"token_endpoint": f"{self.server.url}/token"}).encode())
        upstream = http.client.HTTPSConnection("127.0.0.1", 6443, context=ssl.create_default_context(cafile=CA))
        path = self.path.partition("/k8s/clusters/c-1")[2] or "/missing"
        upstream.request("GET", path, headers={"Authorization": self.headers["Authorization"]})
        answer = upstream.getresponse()
        self.answer(answer.status, answer.read())

    def log_message(self, *_):
        pass


@pytest.fixture
def stand_in():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), StandIn)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(LAB / "run/server.crt", LAB / "run/server.key")
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.url = f"https://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture
def proxy(tmp_path):
    (tmp_path / "proxy.conf").write_text("Port 18888\nListen 127.0.0.1\nLogLevel Critical\n")
    process = subprocess.Popen(["tinyproxy", "-d", "-c", tmp_path / "proxy.conf"])
    until(lambda: run("curl", "-s", "http://127.0.0.1:18888", code=None).returncode == 0, 10)
    yield
    process.kill()


def who_asked(words, env):
    """The user and namespace of a request for one SparkConnect, by the audit log. With no such request, the error."""
    name = f"probe-{time.monotonic_ns()}"
    with (LAB / "run/audit.log").open() as log:
        log.seek(0, 2)
        done = run(*words, f"sparkconnect/{name}", env=env, code=None, timeout=30)
        if not re.search(f'{name}"? (is )?not found', done.stderr):
            return done.stderr
        event = json.loads(until(lambda: next((line for line in log if name in line), None), 5))
    return event.get("impersonatedUser", event["user"])["username"], event["objectRef"]["namespace"]


def test_we_connect_exactly_where_kubectl_does(ns, tmp_path, proxy, stand_in):
    run(
        "kubectl",
        "create",
        "clusterrolebinding",
        ns.name,
        "--clusterrole=cluster-admin",
        f"--serviceaccount={ns.name}:default",
    )
    token = stand_in.token = ns.kubectl("create", "token", "default").stdout.strip()
    (tmp_path / "token").write_text(token + "\n")
    (tmp_path / "login").write_text(LOGIN % (CERT, KEY))
    (tmp_path / "login").chmod(0o755)
    (tmp_path / "first").write_text(
        "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u, namespace: default}}]"
    )
    for name, (cluster, user, flags, env, works) in shapes(token, stand_in.url).items():
        config = {
            "current-context": "shadowed",
            "clusters": [{"name": "c", "cluster": cluster}],
            "users": [{"name": "u", "user": user}],
        }
        env = {
            "NO_PROXY": "",
            "no_proxy": "",
            **env,
            "KUBECONFIG": f"{tmp_path}/missing:{tmp_path}/first:{tmp_path}/second",
        }
        flags = [ns.name if flag == "other" else flag for flag in flags]
        outcomes = []
        for command in (["kubectl", "get"], ["kubectl-sparkops", "diff"]):
            (tmp_path / "second").write_text(yaml.safe_dump(config))
            outcomes.append(who_asked([*command, *flags], env))
            assert EXPIRED_TOKEN not in (tmp_path / "second").read_text(), "a refreshed token is written back"
        theirs, ours = outcomes
        assert isinstance(theirs, tuple) == (works is True), name
        assert ours == theirs if works is True else works in ours, name


def test_we_store_what_kubectl_stores(ns, tmp_path):
    text = """apiVersion: spark.apache.org/v1
kind: SparkApplication
metadata: {name: NAME}
spec:
  mainClass: a.B
  runtimeVersions: {sparkVersion: "4"}
  sparkConf: {spark.kubernetes.container.image: x}
  driverSpec: {podTemplateSpec: {spec: {schedulerName: nobody}}}
  anything:
    scalars: [y, No, 0644, 0o17, 089, 0x1F, 0b11, 1_000, 1.10, 3.0, 1e3, 2026-01-02, 1:30, "on", é]
    base: &base {k: 1, j: 1}
    merged: {k: 0, <<: *base, j: 3, yes: key}
    folded: >
      one
      two
"""
    (tmp_path / "theirs.yaml").write_text(text.replace("NAME", "theirs"))
    (tmp_path / "ours.yaml").write_bytes(text.replace("NAME", "ours").replace("\n", "\r\n").encode("utf-16"))
    ns.kubectl("create", "--validate=false", "-f", tmp_path / "theirs.yaml")
    ns.sparkops("rollout", "-f", tmp_path / "ours.yaml", "--operator=present", "--wait=false")
    theirs, ours = (ns.get(f"sparkapplications.spark.apache.org/{name}")["spec"] for name in ("theirs", "ours"))
    assert ours == theirs
    exported = ns.kubectl("get", "sparkapplications.spark.apache.org", "-o", "yaml").stdout
    assert [item["inSync"] for item in ns.report("diff", "-f", "-", "--operator=present", stdin=exported)] == [
        True,
        True,
    ]


ZSH = r"""zmodload zsh/zpty; zpty shell zsh -f
zpty -w shell "fpath=($1 \$fpath); autoload compinit; compinit -uD"
zpty -w -n shell "$2"$'\t'; zpty -r shell seen '*raycluster/demo*'; print -r -- $seen; zpty -d shell"""


def test_completion_in_the_real_shells(ns, tmp_path):
    ns.apply(example("ray"))
    line = f"kubectl-sparkops -n {ns.name} rollout undo raycluster/d"
    scripts = ROOT / "completions"
    bash = '. "$1/kubectl-sparkops.bash"; COMP_LINE=$2 COMP_POINT=${#2}; _kubectl_sparkops; echo "${COMPREPLY[@]}"'
    assert run("bash", "-c", bash, "-", scripts, line).stdout.strip() == "raycluster/demo"
    assert run("fish", "-c", f"source {scripts}/kubectl-sparkops.fish; complete -C '{line}'").stdout.startswith(
        "raycluster/demo"
    )
    assert "raycluster/demo" in run("zsh", "-f", "-c", ZSH, "-", scripts, line, timeout=30).stdout

    run("kubectl-sparkops", "setup", "completion", "--dir", tmp_path)
    through_kubectl = run("sh", "-c", f"PATH={tmp_path}:$PATH kubectl __complete sparkops expose da")
    assert through_kubectl.stdout.startswith("dashboard")

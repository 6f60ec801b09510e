"""The Windows binary in dist/, under Wine, against the lab. Run by hack/test-release.sh."""

import hashlib
import json
import os
import pty
import signal
import ssl
import struct
import subprocess
import zipfile
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
import yaml
from cluster import LAB, ROOT, example, pyspark, run, unscheduled, until
from toy_head import ROLL, SERVER, cluster_of


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows:
    def __init__(self, folder):
        self.folder = folder / "Zoë 日本"
        (archive,) = (ROOT / "dist").glob("*_windows_amd64.zip")
        zipfile.ZipFile(archive).extractall(self.folder)
        self.program = self.folder / "kubectl-sparkops.exe"
        self.config = yaml.safe_load(run("kubectl", "config", "view", "--raw", "--flatten").stdout)
        self.env = {"KUBECONFIG": self.save("config", self.config), "SSL_CERT_FILE": "", "SSL_CERT_DIR": ""}

    def save(self, name, value):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(yaml.safe_dump(value))
        return windows_path(self.folder / name)

    def words(self, ns, *words):
        return ["wine", self.program, "-n", ns.name, *words]

    def sparkops(self, ns, *words, env=None, **options):
        return run(*self.words(ns, *words), env=self.env | (env or {}), **options)

    def start(self, ns, *words, **options):
        return subprocess.Popen(self.words(ns, *words), env=os.environ | self.env, **options)


@pytest.fixture
def windows(tmp_path):
    return Windows(tmp_path)


def test_diff_reads_a_file_from_powershell_and_prints_what_linux_prints(ns, windows):
    file = windows.folder / "né.yaml"
    file.write_text(yaml.safe_dump_all(unscheduled(example("connect"))), encoding="utf-16", newline="\r\n")
    expected = ns.sparkops("diff", "-f", file, code=1).stdout
    assert "create pod/demo-server" in expected
    with windows.start(ns, "diff", "-f", windows_path(file), stdout=subprocess.PIPE) as diff:
        assert diff.stdout.read() == expected.encode()
    assert diff.returncode == 1


def test_kubeconfigs_are_merged_at_semicolons_or_found_in_the_profile(ns, windows):
    users = windows.save("users", {"users": windows.config["users"]})
    rest = windows.save("rest", windows.config | {"users": []})
    windows.sparkops(ns, "status", env={"KUBECONFIG": f"{users};{rest}"})
    windows.sparkops(ns, "status", env={"KUBECONFIG": ""}, code=1)
    (profile,) = Path(os.environ["WINEPREFIX"]).glob("drive_c/users/*/AppData")
    kube = profile.with_name(".kube")
    kube.mkdir(exist_ok=True)
    try:
        (kube / "config").write_text(yaml.safe_dump(windows.config))
        windows.sparkops(ns, "status", env={"KUBECONFIG": ""})
    finally:
        (kube / "config").unlink()


def test_a_login_comes_from_a_batch_file_on_the_path(ns, windows):
    ns.kubectl("create", "rolebinding", "login", "--clusterrole=cluster-admin", f"--serviceaccount={ns.name}:default")
    version = "client.authentication.k8s.io/v1"
    token = ns.kubectl("create", "token", "default").stdout.strip()
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": token}}
    (windows.folder / "a & b.json").write_text(json.dumps(answer))
    (windows.folder / "cloud").write_text("#!/bin/sh\nexit 1\n")
    (windows.folder / "cloud.cmd").write_text("@type %1\r\n")
    login = {"apiVersion": version, "command": "cloud", "args": ["a & b.json"], "interactiveMode": "Never"}
    windows.config["users"][0]["user"] = {"exec": login}
    windows.save("config", windows.config)
    assert "cloud was not found" in windows.sparkops(ns, "status", code=1, cwd=windows.folder).stderr
    windows.sparkops(ns, "status", env={"WINEPATH": windows_path(windows.folder)}, cwd=windows.folder)


def test_the_systems_store_is_trusted_only_where_the_kubeconfig_names_no_authority(ns, windows):
    del windows.config["clusters"][0]["cluster"]["certificate-authority-data"]
    windows.save("config", windows.config)
    untrusted = "not signed by the expected authority"
    assert untrusted in windows.sparkops(ns, "status", code=1).stderr

    der = ssl.PEM_cert_to_DER_cert((LAB / "run/ca.crt").read_text())
    thumbprint = hashlib.sha1(der).digest()
    key = "HKCU\\Software\\Microsoft\\SystemCertificates\\Root\\Certificates\\" + thumbprint.hex().upper()
    blob = b"".join(
        struct.pack("<III", number, 1, len(value)) + value for number, value in ((3, thumbprint), (32, der))
    )
    other = windows.folder / "other.crt"
    self_signed = ("req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=other", "-keyout", "/dev/null")
    run("openssl", *self_signed, "-out", other)
    run("wine", "reg", "add", key, "/v", "Blob", "/t", "REG_BINARY", "/d", blob.hex(), "/f")
    try:
        windows.sparkops(ns, "status")
        assert (
            untrusted in windows.sparkops(ns, "status", "--certificate-authority", windows_path(other), code=1).stderr
        )
    finally:
        run("wine", "reg", "delete", key, "/f")


def test_a_console_gets_colour_and_ctrl_c_frees_the_lease(ns, windows):
    ns.apply(unscheduled(example("connect")))
    process, terminal = pty.fork()
    if process == 0:
        os.execvpe(
            "wine", windows.words(ns, "rollout", "--operator=absent"), os.environ | windows.env | {"TERM": "xterm"}
        )
    until(lambda: ns.names("pods") and ns.names("leases"))
    os.write(terminal, b"\x03")
    shown = b""
    with suppress(OSError):
        while piece := os.read(terminal, 4096):
            shown += piece
    print(shown)
    assert os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) == 1
    assert "►" in shown.decode() and b"interrupted" in shown and b"[36m" in shown
    assert ns.names("leases") == []


def test_forward_carries_bytes_through_a_rollout_until_ctrl_c(ns, windows):
    ns.apply([cluster_of(SERVER)])
    windows.sparkops(ns, "rollout", *ROLL)
    with windows.start(ns, "forward", "dashboard", "--local-port=0", stdout=subprocess.PIPE, text=True) as forward:
        try:
            url = forward.stdout.readline().strip()
            data = os.urandom(8 << 20)
            assert urlopen(url, data, timeout=60).read() == data
            taken = windows.sparkops(ns, "forward", "dashboard", "--local-port", url.rpartition(":")[2], code=1)
            assert "cannot listen on port" in taken.stderr
            first = urlopen(url, timeout=60).read()
            windows.sparkops(ns, "rollout", "restart", *ROLL)
            assert urlopen(url, timeout=60).read() != first
        finally:
            forward.send_signal(signal.SIGINT)
    assert forward.returncode == 0
    child = windows.sparkops(ns, "forward", "dashboard", "--", "cmd", "/c", "set", "RAY_ADDRESS")
    assert "RAY_ADDRESS=http://localhost:" in child.stdout


def test_real_spark_is_rolled_beside_its_operator_and_queried(space, windows):
    ns = space("spark26")
    ns.apply(example("connect"))
    windows.sparkops(ns, "rollout", "status")
    ns.patch("sparkconnect/demo", {"spec": {"image": "lab.test/spark:b"}})
    assert "lab.test/spark:a → lab.test/spark:b" in windows.sparkops(ns, "diff", code=1).stdout
    windows.sparkops(ns, "rollout")
    with windows.start(ns, "forward", "connect", stdout=subprocess.PIPE, text=True) as forward:
        try:
            assert pyspark(forward.stdout.readline().strip()) == "b"
        finally:
            forward.send_signal(signal.SIGINT)
    ns.assert_writes_nothing("rollout")

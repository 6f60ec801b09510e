"""Logins in front of pods that run, with real Traefik and operators. Two of the heads are a small script."""

import base64
import time

import yaml
from cluster import QUERY, example, http_status, mount_secret, pasted, pyspark, run, statuses_of, tls_secret, until
from routes import DASHBOARDS, behind_middleware, hosts, manifest, proven, route_case
from toy_head import ROLL, SERVER, cluster_of

MIDDLEWARES = "traefik.ingress.kubernetes.io/router.middlewares"
LOGIN = """
import http.server, ssl
class Login(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(401, "Sign in to the sidecar")
server = http.server.HTTPServer(("", 8443), Login)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("/etc/trust/tls.crt", "/etc/trust/tls.key")
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()
"""


def assert_a_server_from_a_reverted_spec_gets_no_traffic(ns, name, endpoint, server):
    def backends():
        slices = ns.get("endpointslices", "-l", f"kubernetes.io/service-name=demo-sparkops-{endpoint}")["items"]
        return [item for item in slices if item["ports"] and item["endpoints"]]

    assert f"{endpoint} is verified: it asks for" in ns.sparkops("expose").stderr
    assert backends()
    original = example(name)[-1]
    ns.patch(f"{original['kind']}/demo", [{"op": "replace", "path": "/spec", "value": original["spec"]}])
    ns.kubectl("delete", "pod", "-l", server, "--grace-period=1")
    until(lambda: [pod for pod in ns.pods(server) if pod["status"]["phase"] == "Running"])
    ns.assert_writes_nothing("status")
    assert backends() == []


def test_sparks_token_comes_before_the_route_and_outlasts_an_undo(space):
    ns = space("spark26")
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    said = ns.sparkops("expose", "connect", "--host", host, "--auth", "token", "--tls-secret", "lab-tls")
    assert ns.names("ingresses") == []
    ns.sparkops("rollout", "--preflight=none")
    token = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
    assert token not in said.stdout + said.stderr
    assert "asks for the token" in ns.sparkops("expose").stderr
    assert pasted(said.stderr, "connect", QUERY) == "a"
    pyspark(f"sc://{host}:443/;use_ssl=true", code=1, says="UNAUTHENTICATED")

    ns.sparkops("rollout", "undo", "--preflight=none")
    assert "asks for the token" in ns.sparkops("status", "--probe").stdout
    assert_a_server_from_a_reverted_spec_gets_no_traffic(ns, "connect", "connect", "spark-role=connect-server")


def test_a_ray_head_from_a_reverted_spec_gets_no_traffic(space):
    ns = space("ray18")
    ns.apply(example("ray"))
    tls_secret(ns)
    login = ("--auth=token", "--tls-secret=lab-tls")
    ns.sparkops("expose", "dashboard", "--host", f"{ns.name}.lab.test", *login, "--wait=false")
    ns.sparkops("rollout", "--preflight=none", "--force")
    assert_a_server_from_a_reverted_spec_gets_no_traffic(ns, "ray", "dashboard", "ray.io/node-type=head")


def test_only_the_pods_own_login_verifies_a_route_to_ray(ns):
    tls_secret(ns)
    (cluster,) = route_case("tls-login-sidecar-gets-plain-http")
    pod = cluster["spec"]["headGroupSpec"]["template"]["spec"]
    pod["containers"][1] |= {"name": "login", "image": "lab.test/ray:a", "command": ["python", "-c", LOGIN]}
    mount_secret(pod, pod["containers"][1], "lab-tls")
    ns.apply([cluster])
    ns.sparkops("rollout")
    proof = proven(ns, "dashboard", "--host", f"{ns.name}.lab.test", "--port=8443")["proof"]
    assert (proof["verdict"], proof["detail"]) == ("verified", "it asks for the pod's own login")
    ns.kubectl("create", "secret", "generic", "users", "--from-literal=users=nobody:none")
    proof = proven(ns, "dashboard", *behind_middleware(ns, basicAuth={"secret": "users"}))["proof"]
    assert proof["verdict"] == "not verified" and "it is not the pod's" in proof["detail"]


def test_a_head_that_kuberay_makes_without_the_login_gets_no_traffic(space, cron_job, cluster_defaults):
    ns = space("ray18")
    cluster = cluster_of(SERVER)
    cluster["spec"] |= {"rayVersion": "2.54.0", "authOptions": {"mode": "token"}}
    ns.apply([cluster])
    url = f"http://demo.{ns.name}.lab.test/"

    def new_head():
        ns.kubectl("delete", "pods", "--all", "--grace-period=1")
        until(lambda: ns.sparkops("status", "-o", "json").stdout.count('"ready": true'))
        until(lambda: "its port" not in ns.sparkops("status").stdout)

    cluster_defaults(*DASHBOARDS)
    until(ns.pods)
    assert "in the clear" in cron_job(ns, code=1)
    cluster_defaults("dashboard.tlsInFront=true")
    cron_job(ns)
    until(lambda: http_status(url) == 200)
    new_head()
    cron_job(ns)
    until(lambda: http_status(url) == 200)

    ns.patch("raycluster/demo", {"spec": {"authOptions": None}})
    new_head()
    with statuses_of(url) as statuses:
        time.sleep(5)
    assert 200 not in statuses
    assert "has no login" in cron_job(ns, code=1)
    assert hosts(ns) == []


def test_an_external_login_is_proven_before_anyone_gets_in(ns, cron_job, cluster_defaults):
    ns.apply([cluster_of(SERVER)])
    ns.sparkops("rollout", *ROLL)
    ns.kubectl("create", "secret", "generic", "users", "--from-literal=users=me:{SHA}qUqP5cyxm6YcTAhz05Hph5gvu9M=")
    login = manifest("traefik.io/v1alpha1", "Middleware", "login", {"basicAuth": {"secret": "users"}})
    ns.apply([login])
    url = f"http://{ns.name}.lab.test/api/version"
    expose = ("expose", "dashboard", "--wait=false")

    def member():
        return run("curl", "-fsu", "me:test", url, code=None).stdout

    with statuses_of(url) as statuses:
        assert "HTTP 502" in ns.sparkops(*expose, "--host", f"{ns.name}.lab.test", "--auth=external", code=1).stderr
        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}={ns.name}-login@kubernetescrd")
        assert "ray_version" in member()
        assert ns.findings(about="is open") == []
        assert ns.report("status", "--probe")[0]["addresses"][0]["proof"]["verdict"] == "verified"
        ns.assert_writes_nothing(*expose)

        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}-", code=1, says="its login is not proven")
        assert member() == ""
        ns.sparkops(*expose, f"--annotation={MIDDLEWARES}={ns.name}-login@kubernetescrd")
    assert 200 not in statuses and 401 in statuses

    ns.patch("middleware/login", {"spec": {"basicAuth": None, "compress": {}}})
    until(lambda: http_status(url) == 200)
    assert "strangers get in" in ns.sparkops("status", "--probe", code=1).stdout
    cluster_defaults("allow.hosts=")
    assert "strangers got in" in cron_job(ns, code=1)
    assert http_status(url) == 502
    ns.kubectl("replace", "-f", "-", stdin=yaml.safe_dump(ns.get("middleware/login") | {"spec": login["spec"]}))
    until(lambda: http_status(url) == 401)
    cron_job(ns)
    assert "ray_version" in member()

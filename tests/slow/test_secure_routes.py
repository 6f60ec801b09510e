"""Certificates from real cert-manager, pods that speak TLS themselves, and whose login it is that answers."""

from cluster import LAB, example, mount_secret, pyspark, run, until
from routes import OPEN, behind_middleware, controller_folder, install_crds, manifest, proven, route_case, running


def test_cert_manager_gives_the_route_its_certificate(ns):
    folder = controller_folder("cert-manager")
    install_crds(folder / "module/deploy/crds")
    ns.apply(example("connect"))
    ns.sparkops("rollout")
    authority = ("create", "secret", "tls", ns.name, "--cert", LAB / "run/ca.crt", "--key", LAB / "run/ca.key")
    ns.kubectl(*authority)
    run("kubectl", "-n", "default", *authority)
    for kind in ("Issuer", "ClusterIssuer"):
        ns.apply([manifest("cert-manager.io/v1", kind, ns.name, {"ca": {"secretName": ns.name}})])
    with running(folder / "run"):
        # No certificate of the lab's own covers these hosts.
        flags = ("--host", f"c.{ns.name}.lab.test", "--issuer", ns.name, "--allow-unauthenticated")
        exposed = ns.sparkops("expose", "connect", *flags)
        assert "connect is verified" in exposed.stderr
        assert pyspark(exposed.stdout.strip()) == "a"
        exposed = ns.sparkops("expose", "ui", "--host", f"u.{ns.name}.lab.test", "--cluster-issuer", ns.name, OPEN)
        assert "ui is verified" in exposed.stderr
        run("curl", "-fs", "--cacert", LAB / "run/ca.crt", exposed.stdout.strip())
    ns.sparkops("unexpose")
    until(lambda: not ns.names("certificates"), 60)


def test_a_spark_ui_with_tls_of_its_own(ns, tmp_path):
    key = ("-in", LAB / "run/server.crt", "-inkey", LAB / "run/server.key", "-passout", "pass:labtest")
    run("openssl", "pkcs12", "-export", *key, "-out", tmp_path / "ui.p12")
    ns.kubectl("create", "secret", "generic", "store", f"--from-file={tmp_path}/ui.p12")
    objects = example("connect")
    spec = objects[-1]["spec"]
    (case,) = route_case("expose-ui-with-spark-tls")
    spec["sparkConf"] |= case["spec"]["sparkConf"] | {"spark.ssl.ui.keyStorePassword": "labtest"}
    pod = spec["server"]["template"]["spec"]
    mount_secret(pod, pod["containers"][0], "store")
    ns.apply(objects)
    ns.sparkops("rollout")
    url = ns.sparkops("expose", "ui", "--host", f"{ns.name}.lab.test", "--path=/ui", OPEN).stdout.strip()
    assert ns.report("status", "--probe")[0]["addresses"][0]["proof"]["verdict"] == "verified"
    assert "Spark Jobs" in run("curl", "-fsL", url).stdout
    refused = ns.sparkops("expose", "ui", "--gateway=default/lab/http", code=1)
    assert "spark.ssl.ui.enabled makes port 4440 speak TLS" in refused.stderr


def test_a_redirect_to_https_is_followed_and_another_server_is_not_ours(space):
    ns, other = space(), space()
    for one in (ns, other):
        objects = example("connect")
        objects[-1]["spec"]["executor"]["instances"] = 1
        one.apply(objects)
        one.sparkops("rollout")
    host = f"{ns.name}.lab.test"
    redirect = behind_middleware(ns, redirectScheme={"scheme": "https", "permanent": True})
    for endpoint, url in (("ui", f"https://ui-{host}"), ("connect", f"sc://connect-{host}:443/;use_ssl=true")):
        flags = ("--host", f"{endpoint}-{host}", "--allow-unauthenticated", *redirect)
        address = proven(ns, endpoint, *flags, env={"SSL_CERT_FILE": str(LAB / "run/ca.crt")})
        assert (address["url"], address["proof"]["verdict"]) == (url, "verified")

    ns.sparkops("unexpose")
    other.sparkops(
        "expose", "ui", "--host", host, "--annotation=traefik.ingress.kubernetes.io/router.priority=999", OPEN
    )
    unable_to_see_it = ns.user_for("expose")
    proof = proven(ns, "ui", "--host", host, "--class=traefik", OPEN, unable_to_see_it, code=1)["proof"]
    assert "another server answers" in proof["detail"]

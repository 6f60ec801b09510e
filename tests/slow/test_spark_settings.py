"""Settings that a trial and a drain must get along with."""

import base64

from cluster import LAB, run
from releases import BASE, TARGET, firewall, manifests, start, work


def mount(server, volume):
    pod = server["spec"]["server"]["template"]["spec"]
    pod["volumes"] = [{"name": "mine", **volume}]
    pod["containers"][0]["volumeMounts"] = [{"name": "mine", "mountPath": "/mine"}]


def test_a_trial_leaves_no_event_log_and_has_an_executor_under_dynamic_allocation(ns):
    (events := LAB / "run" / ns.name).mkdir()
    events.chmod(0o777)
    *rights, server = manifests("spark", BASE["spark"])
    mount(server, {"hostPath": {"path": str(events)}})
    server["spec"]["sparkConf"] |= {"spark.eventLog.enabled": "true", "spark.eventLog.dir": "file:///mine"}
    server["spec"]["dynamicAllocation"] = {"enabled": True, "minExecutors": 0}
    del server["spec"]["executor"]["instances"]
    start(ns, [*rights, server])
    assert ns.sparkops("rollout", "restart", "--strategy=restart").stderr.count("ran a query on an executor") == 2
    assert len(list(events.iterdir())) == 2


def test_a_ui_with_tls_is_drained_by_either_way(ns, tmp_path):
    pem = ("-in", LAB / "run/server.crt", "-inkey", LAB / "run/server.key")
    run("openssl", "pkcs12", "-export", *pem, "-passout", "pass:secret", "-out", tmp_path / "store")
    store = {"store": base64.b64encode((tmp_path / "store").read_bytes()).decode()}
    *rights, server = manifests("spark", BASE["spark"])
    mount(server, {"secret": {"secretName": "store"}})
    tls = {"enabled": "true", "keyStore": "/mine/store", "keyStorePassword": "secret", "keyStoreType": "PKCS12"}
    server["spec"]["sparkConf"] |= {f"spark.ssl.ui.{key}": value for key, value in tls.items()}
    start(ns, [*rights, {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "store"}, "data": store}, server])
    with work(ns, "spark", BASE["spark"]), firewall("drop", 4440):
        ns.assert_refuses(TARGET["spark"], "Spark job", "restart", "--preflight=none", "--drain-timeout=0")
    assert ns.report("activity")[0]["state"] == "Idle"

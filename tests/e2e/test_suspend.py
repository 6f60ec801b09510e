"""An idle Connect server is stopped and started, with real PySpark. tests/slow has the other kinds."""

import base64
import tarfile

import pytest
import yaml
from cluster import TRUST, example, pyspark, slow, tls_secret, until
from load_spark import open_notebook
from night import activity, assert_stays_suspended, outcome


@pytest.mark.parametrize("operator", ["spark26", slow(None)])
def test_a_connect_server_is_stopped_only_when_idle_and_comes_back_with_its_login(space, operator, tmp_path):
    ns, demo = space(operator), "sparkconnect/demo"
    *rights, server = example("connect")
    server["spec"]["sparkConf"] |= {"spark.hadoop.fs.s3a.secret.key": "hunter2-hunter2", "spark.app.owner": "unseen"}
    ns.apply(rights)
    tls_secret(ns)
    host = f"{ns.name}.lab.test"
    server["spec"]["server"]["ingress"] = {"hosts": [host], "tls": [{"hosts": [host], "secretName": "lab-tls"}]}
    ns.sparkops("setup", "defaults", "--set=connect.auth=token")
    try:
        ns.sparkops("rollout", "-f", "-", stdin=(file := yaml.safe_dump(server)))
        token = base64.b64decode(ns.get("secret/demo-sparkops-token")["data"]["token"]).decode()
        url = f"sc://{host}:443/;use_ssl=true;token={token};user_id=ana"
        unused = activity(ns)
        assert (unused["state"], unused["lastUsedBy"]) == ("Idle", ""), "the rollout's test query counts as a use"

        assert pyspark(url) == "a"
        used = activity(ns)
        assert (used["state"], used["lastUsedBy"]) == ("Idle", "ana") and used["idleSeconds"] < 5
        assert used["holds"]["cpu"] == 0.05 and used["holds"]["memoryBytes"] > 512 << 20
        assert ns.report("activity", "--idle-for=1m") == []
        assert outcome(ns, "suspend", "--idle-for=1m") == "Skipped"

        ns.sparkops("report", "--to", archive := tmp_path / "report.tar.gz", says="can still hold secrets")
        with tarfile.open(archive) as tar:
            parts = {member.name.split("/", 1)[1]: tar.extractfile(member).read().decode() for member in tar}
        assert archive.stat().st_mode & 0o777 == 0o600 and "Nothing is missing" in parts["index.txt"]
        assert "Spark Connect server started" in parts["logs/demo-server/spark-kubernetes-driver.log"]
        assert "last used by ana" in parts["activity.txt"] and "unseen" not in parts["spec.yaml"]
        assert [name for name, text in parts.items() if "hunter2" in text or token in text] == []

        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(*next(iter(TRUST.items())))
            with open_notebook(url):
                ns.sparkops("suspend", "--drain-timeout=0", code=1, says="of ana (last used ")
        until(lambda: ns.report("activity", "--idle-for=3s", "--session-idle=3s"))
        user = ns.user_for("rollout", "--may-read=demo-sparkops-token")
        ns.sparkops("suspend", "--dry-run", user)
        (stopped,) = ns.report("suspend", "--idle-for=3s", "--session-idle=3s")
        assert (stopped["outcome"], stopped["freed"]) == ("Suspended", used["holds"])
        assert " of ana " in stopped["ended"][0]
        assert_stays_suspended(ns, demo, file)

        revisions = ns.report("rollout", "history")
        assert outcome(ns, "resume", user) == "Resumed"
        assert pyspark(url) == "a" and ns.report("rollout", "history") == revisions
        ns.assert_writes_nothing("resume")
        ns.assert_writes_nothing("rollout", "-f", "-", stdin=file)
    finally:
        ns.kubectl("delete", "configmap/kubectl-sparkops")

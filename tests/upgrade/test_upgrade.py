"""Real upgrades on a closed network. A firewall holds for the whole lab, so Spark and Ray each keep to a lane."""

from pathlib import Path
from subprocess import Popen

import pytest
from cluster import until
from releases import BASE, firewall, image, manifests, start, work


@pytest.mark.parametrize(
    ("kind", "operator", "port", "release"), [("spark", "spark26", 4040, "4.3.0"), ("ray", "ray18", 8265, "2.61.0")]
)
def test_one_command_waits_for_the_work_and_brings_a_new_release(space, tmp_path, kind, operator, port, release):
    ns = space(operator)
    start(ns, manifests(kind, BASE[kind]))
    log = Path(tmp_path, "rollout")
    command = ["kubectl-sparkops", "-n", ns.name, "rollout", "--image", image(kind, release), ns.user_for("rollout")]
    with firewall("drop", port), log.open("w") as stderr:
        try:
            with work(ns, kind, BASE[kind]):
                rollout = Popen(command, stderr=stderr)
                unknown = ns.sparkops("activity", ns.user_for("read"), code=None)
                assert "pods/portforward" in unknown.stdout + unknown.stderr
                until(lambda: rollout.poll() is not None or "waiting for running work" in log.read_text(), 300)
            assert rollout.wait(400) == 0
        finally:
            print(said := log.read_text())
        assert "the trial ran a" in said and said.count(" ran a ") == 2 and "not tried" not in said
        with work(ns, kind, release):
            pass
        (activity,) = ns.report("activity")
        sessions = [use["idleSeconds"] < 60 for use in activity["uses"] if use["type"] == "session"]
        assert sessions == ([True] if kind == "spark" else [])
        assert ns.report("status")[0]["state"] == "Serving"
    assert ns.names("jobs") == [] and set(ns.images()) == {image(kind, release)}
    assert not [name for name in ns.names("configmaps") if name.startswith("trial")]
    ns.assert_writes_nothing("rollout")

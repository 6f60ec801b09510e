"""Releases that cannot work, and a firewall that hides the work."""

import tempfile

import pytest
import yaml
from releases import BASE, TARGET, firewall, image, lab, manifests, ray_containers, start, work


def from_file(objects):
    with tempfile.NamedTemporaryFile("w", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(objects[-1], file)
    return "-f", file.name


@pytest.mark.parametrize(
    ("kind", "operator", "release", "seen", "remedy"),
    [
        ("spark", "spark26", "4.3.0", "0.0.0.0:7078", "useDriverPodIP"),
        ("ray", "ray15", "2.61.0", "container ray-head exited", "RAY_AUTH_MODE=disabled"),
    ],
)
def test_a_release_that_cannot_work_is_caught_three_ways(space, kind, operator, release, seen, remedy):
    """Its tag says nothing, so no rule knows of it before it has run."""
    ns = space(operator)
    objects = manifests(kind, BASE[kind])
    start(ns, objects)
    lab("tag", image(kind, release), unnamed := f"lab.test/{kind}:next")
    for holder in [objects[-1]["spec"]] if kind == "spark" else ray_containers(objects[-1]["spec"]):
        holder["image"] = unnamed

    said = ns.sparkops("rollout", *from_file(objects), code=1).stderr
    assert "the trial of the new" in said and seen in said and remedy in said and "untouched" in said
    ns.assert_refuses(TARGET[kind], remedy, *from_file(objects), "--preflight=image")
    said = ns.sparkops("rollout", *from_file(objects), "--preflight=none", code=1).stderr
    assert "rolling back to revision" in said and "is back" in said
    with work(ns, kind, BASE[kind]):
        pass


def test_spark_behind_a_firewall_that_rejects_is_not_idle(ns):
    start(ns, manifests("spark", BASE["spark"]))
    with work(ns, "spark", BASE["spark"]), firewall("reject", 4040, 15002):
        ns.assert_refuses(TARGET["spark"], "Spark job", "restart", "--preflight=none", "--drain-timeout=0")
        assert ns.report("activity", reader := ns.user_for("read"), code=None)[0]["state"] == "Unknown"
        assert "cannot check the server for running work" in ns.sparkops("doctor", reader, code=None).stdout

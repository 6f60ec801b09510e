"""What the tests of `suspend` share."""


def activity(ns):
    return ns.report("activity", code=None)[0]


def outcome(ns, *words, **options):
    (item,) = ns.report(*words, **options)
    return item["outcome"]


def on_nodes(ns):
    pods = ns.get("pods", "--field-selector=spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")["items"]
    return [pod["metadata"]["name"] for pod in pods]


def assert_stays_suspended(ns, target, file):
    assert on_nodes(ns) == []
    (status,) = ns.report("status", target)
    assert status["state"] == "Suspended" and status["reason"].startswith("by admin at 20")
    ns.sparkops("diff", target)
    ns.sparkops("diff", "-f", "-", stdin=file)
    ns.assert_writes_nothing("suspend", target)
    ns.assert_writes_nothing("rollout", target)
    ns.sparkops("rollout", "-f", "-", stdin=file)
    ns.sparkops("forward", target, code=1, says=f"kubectl sparkops resume {target}")
    assert on_nodes(ns) == [] and activity(ns)["state"] == "Suspended"

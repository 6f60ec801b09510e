"""Every supported release, up and back, under the oldest and the newest operator and under none: hack/matrix.sh."""

import pytest
from cluster import LAB
from releases import TARGET, image, manifests, ray_containers, start, work

RELEASES = {"spark": ["3.5.7", "4.1.2", "4.3.0"], "ray": ["2.40.0", "2.54.0", "2.61.0"]}
OPERATORS = {"spark": ["spark25", "spark26", None], "ray": ["ray15", "ray18", None]}


def turn_rays_login_off(ns):
    spec = ns.get(TARGET["ray"])["spec"]
    for container in ray_containers(spec):
        container["env"] = [{"name": "RAY_AUTH_MODE", "value": "disabled"}]
    ns.patch(TARGET["ray"], {"spec": spec})


@pytest.mark.matrix
@pytest.mark.parametrize(("kind", "operator"), [(kind, one) for kind in OPERATORS for one in OPERATORS[kind]])
def test_each_cell_works_or_is_refused_with_a_remedy_that_works(space, kind, operator):
    def cell(old, new, *words):
        before = ns.uids()
        words += ("--session-idle=20s",)  # A client of Spark 3.5 cannot close its session.
        done, outcome = ns.sparkops("rollout", *words, code=None), "works"
        if done.returncode != 0:
            assert ns.uids() == before and "RAY_AUTH_MODE=disabled" in done.stderr
            with work(ns, kind, old):
                turn_rays_login_off(ns)
            done, outcome = ns.sparkops("rollout", *words), "refused; works with RAY_AUTH_MODE=disabled"
        assert done.stderr.count(" ran a ") == 2 and set(ns.images()) == {image(kind, new)}
        with work(ns, kind, new):
            pass
        with (LAB / "run/matrix.txt").open("a") as results:
            print(f"{kind} {operator or 'none'}: {old} to {new} by {words[0]}: {outcome}", file=results)

    ns = space(operator)
    oldest, middle, newest = RELEASES[kind]
    start(ns, manifests(kind, oldest))
    cell(oldest, middle, "--image", image(kind, middle))
    cell(middle, newest, "--image", image(kind, newest))
    cell(newest, middle, "undo")
    cell(middle, oldest, "undo", "--to-revision=1")

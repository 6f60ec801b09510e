"""Edits each field in turn, and holds what `kubectl sparkops diff` says against the pod that the operator makes next.

It runs in the lab, with operators in spark26, sparkbusy, ray18 and raybusy. hack/sweep.sh sets that up.
Exits 1 on a false "same", a server restarted for no change, or over 1% unknown where pods are stamped or bare.
"""

import argparse
import random
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from api import Api, Refused
from batch import READER, Batch
from cases import SITES, Case, Site, Way
from edits import Json
from fields import A, B, catalogue
from report import report

BATCH_SIZE = 60
RBAC = "rbac.authorization.k8s.io"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1, help="picks the roles, the sample and how each edit is written")
    parser.add_argument("--sample", type=int, metavar="N", help="only N edits, each bare and busy, stamped and not")
    parser.add_argument("--only", action="append", metavar="SUBSTRING", help="only cases so named; repeatable")
    parser.add_argument("--every-role", action="store_true", help="try each template field in all four roles")
    parser.add_argument("--keep", action="store_true", help="leave the resources, with the edit made and the old pods")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    return parser.parse_args()


def choose(options: argparse.Namespace) -> list[Case]:
    cases = []
    for edit in catalogue(options.seed, options.every_role or bool(options.only)):
        for site in (site for site in SITES if site.kind == edit.before["kind"]):
            for stamped in (False, True):
                # Seeded by name, so that --only writes an edit as the whole run did.
                way = random.Random(f"{options.seed} {edit.name} {site.namespace} {stamped}").choice(list(Way))
                cases.append(Case(site, edit, way, stamped))
    if options.only:
        cases = [case for case in cases if any(part in case.name for part in options.only)]
    if options.sample is not None:
        names = sorted({case.edit.name for case in cases})
        sample = random.Random(options.seed).sample(names, max(0, min(options.sample, len(names))))
        cases = [case for case in cases if case.edit.name in sample]
    return cases


def needed_objects(sites: list[Site]) -> Iterator[tuple[str, str, Json]]:
    """The reader's rights, and what admission looks up: a collection, a name and the other fields."""
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
    yield f"/apis/{RBAC}/v1/clusterroles", READER, {"rules": rules}
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": READER}
    binding = {"roleRef": role, "subjects": [{"kind": "User", "name": READER}]}
    yield f"/apis/{RBAC}/v1/clusterrolebindings", READER, binding
    for value, name in enumerate((A, B), 1):
        yield "/apis/scheduling.k8s.io/v1/priorityclasses", name, {"value": value}
        yield "/apis/node.k8s.io/v1/runtimeclasses", name, {"handler": "runc"}
    for site in sites:
        for name in (A, B, "spark"):
            yield f"/api/v1/namespaces/{site.namespace}/serviceaccounts", name, {}


@contextmanager
def prepared_sites(api: Api, sites: list[Site], keep: bool) -> Iterator[None]:
    """Removes only what it made."""
    made = []
    try:
        for path, name, fields in needed_objects(sites):
            try:
                api.call("POST", path, {"metadata": {"name": name}, **fields})
                made.append(f"{path}/{name}")
            except Refused as error:
                if error.status != 409:
                    raise SystemExit(f"cannot create {path}/{name}: {error}") from error
        yield
    finally:
        for path in [] if keep else made:
            api.call("DELETE", path)


def sweep_site(api: Api, cases: list[Case], keep: bool, stop: threading.Event) -> None:
    def run(what: str, action: Callable[[Batch], None], chosen: list[Case], stays: bool = False) -> None:
        for start in range(0, len(chosen), BATCH_SIZE):
            if stop.is_set():
                return
            batch = Batch(api, chosen[start : start + BATCH_SIZE])
            try:
                action(batch)
            finally:
                if not stays:
                    batch.clean_up()
            print(f"{batch.site.namespace}: {what} {start + len(batch.cases)} of {len(chosen)}", file=sys.stderr)

    run("judged", Batch.judge, cases)
    # Learning the truth ends the old pods, so a rollout, or a look by hand, needs a fresh resource.
    run("rolled out", Batch.roll_out, [case for case in cases if case.threatens_server])
    if keep:
        run("kept", Batch.stage, cases, stays=True)


def main() -> int:
    options = parse_arguments()
    cases = choose(options)
    if options.list:
        print("\n".join(case.name for case in cases))
        return 0
    if not cases or not shutil.which("kubectl-sparkops"):
        print("kubectl-sparkops is not on PATH" if cases else "no case was chosen", file=sys.stderr)
        return 2
    api, stop = Api(), threading.Event()
    by_site = {site: own for site in SITES if (own := [case for case in cases if case.site == site])}
    with prepared_sites(api, list(by_site), options.keep), ThreadPoolExecutor(len(by_site)) as pool:
        try:
            for job in [pool.submit(sweep_site, api, own, options.keep, stop) for own in by_site.values()]:
                job.result()
        finally:
            stop.set()
    return 0 if report(cases, is_sample=options.sample is not None or bool(options.only)) else 1


if __name__ == "__main__":
    sys.exit(main())

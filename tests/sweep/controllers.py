"""Edits each field of the kinds that a controller rolls, and holds what `diff -f` foretells against what the real
controller does. It also holds `rollout --dry-run` against what the operators accept.

It runs in the lab, with operators in ray18 and sparkdry. `hack/sweep.sh controllers` sets that up.
Exits 1 on any fault.
"""

import argparse
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from api import Api
from cases import SITES
from edits import Edit, Json
from files import Applier, await_quiet, collection_of, plugin, spec_changes
from kinds import KINDS, Kind, Reaction, State
from pods import prepared_sites

BATCH_SIZE = 40
FAULTS = ("not in sync", "false same", "wrong forecast", "wrong refusal")


@dataclass
class Tally:
    kind: str
    counts: Counter[str] = field(default_factory=Counter)

    def fault(self, what: str, case: str, detail: object) -> None:
        self.counts[what] += 1
        print(f"{what}: {self.kind} {case}: {str(detail)[:400]}", flush=True)


def pod_templates(value: object) -> list[object]:
    if isinstance(value, dict):
        is_template = "containers" in value.get("spec", {}) if isinstance(value.get("spec"), dict) else False
        return [value] if is_template else [one for child in value.values() for one in pod_templates(child)]
    return [one for child in value for one in pod_templates(child)] if isinstance(value, list) else []


def changes_pods(edit: Edit) -> bool:
    pairs = zip(pod_templates(edit.before), pod_templates(edit.after), strict=False)
    return "(respelt)" not in edit.name and any(old != new for old, new in pairs)


def forecast_in(item: Json) -> Reaction:
    effects = " ".join(change.get("effect", "") for change in spec_changes(item))
    return next((one for one in Reaction if one.value in effects), Reaction.NOTHING)


def settled_states(kind: Kind, applier: Applier) -> dict[str, State]:
    def look() -> dict[str, State]:
        children = applier.api.items(collection_of({**kind.base, "kind": kind.children}), "") if kind.children else []
        return {name: kind.state_of(one, children) for name, one in applier.stored(collection_of(kind.base)).items()}

    await_quiet(lambda: (look(), applier.pods()), 7)
    return look()


def sweep_edits(kind: Kind, edits: list[Edit], applier: Applier, tally: Tally) -> None:
    cases = {}
    for number, edit in enumerate(edits):
        named = Edit(edit.name, applier.named(edit.before, number), applier.named(edit.after, number))
        if applier.create(named.before):
            cases[named.before["metadata"]["name"]] = named
    before, old_pods = settled_states(kind, applier), applier.pods()
    cases = {name: edit for name, edit in cases.items() if not before[name].rejected}
    untouched = plugin([edit.before for edit in cases.values()], "diff")
    foretold = plugin([edit.after for edit in cases.values()], "diff")
    cases = {name: edit for name, edit in cases.items() if applier.change(edit.before, edit.after)}
    after, kept_pods = settled_states(kind, applier), old_pods & applier.pods()
    applied = plugin([edit.after for edit in cases.values()], "diff")
    tally.counts.update({"edits": len(edits), "not run": len(edits) - len(cases)})
    for name, edit in cases.items():
        if after[name].rejected:
            tally.counts["not run"] += 1
            continue
        truth = after[name].reaction_since(before[name])
        keeps_pods = truth is not Reaction.NEW_CLUSTER and any(pod.startswith(f"{name}-") for pod in kept_pods)
        if not untouched[name].get("inSync") or untouched[name]["verdict"] != "same":
            tally.fault("not in sync", f"{edit.name}, before", untouched[name])
        elif "error" in applied[name] or spec_changes(applied[name]):
            tally.fault("not in sync", edit.name, applied[name].get("error") or spec_changes(applied[name]))
        elif "(respelt)" in edit.name and not foretold[name]["inSync"]:
            tally.fault("not in sync", f"{edit.name}, as a file", spec_changes(foretold[name]))
        elif forecast_in(foretold[name]) is not truth:
            tally.fault("wrong forecast", edit.name, f"{truth.name}, and diff said {spec_changes(foretold[name])}")
        elif keeps_pods and changes_pods(edit) and applied[name]["verdict"] == "same":
            tally.fault("false same", edit.name, truth.name)
        else:
            tally.counts["right"] += 1


def sweep_refusals(kind: Kind, applier: Applier, tally: Tally) -> None:
    specs = {name: applier.named(spec, number) for number, (name, spec) in enumerate(kind.doubtful.items())}
    said = {name: [*plugin([spec], "rollout", "--dry-run").values()][0] for name, spec in specs.items()}
    stored = {name for name, spec in specs.items() if applier.create(spec)}
    states = settled_states(kind, applier)
    for name, spec in specs.items():
        is_rejected = name not in stored or states[spec["metadata"]["name"]].rejected
        tally.counts["specs"] += 1
        if is_rejected != (said[name]["outcome"] == "Failed"):
            tally.fault("wrong refusal", name, f"rejected: {is_rejected}; {said[name]['message']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", action="append", metavar="SUBSTRING", help="only cases so named; repeatable")
    parser.add_argument("--list", action="store_true", help="name the cases, and run none")
    options = parser.parse_args()

    def is_chosen(kind: Kind, name: str) -> bool:
        return any(part in f"{kind.base['kind']}/{name}" for part in options.only or [""])

    if options.list:
        print("\n".join(f"{k.base['kind']}/{e.name}" for k in KINDS for e in k.edits if is_chosen(k, e.name)))
        return 0
    api, tallies, start = Api(), [Tally(kind.base["kind"]) for kind in KINDS], time.monotonic()
    with prepared_sites(api, [site for site in SITES if site.namespace == "ray18"], keep=False):
        for kind, tally in zip(KINDS, tallies, strict=True):
            edits = [edit for edit in kind.edits if is_chosen(kind, edit.name)]
            for first in range(0, len(edits), BATCH_SIZE):
                with closing(Applier(api)) as applier:
                    sweep_edits(kind, edits[first : first + BATCH_SIZE], applier, tally)
            if kind.doubtful and is_chosen(kind, "refusals"):
                with closing(Applier(api)) as applier:
                    sweep_refusals(kind, applier, tally)
            print(f"{tally.kind}: done after {time.monotonic() - start:.0f} s", file=sys.stderr)
    columns = ("edits", "right", "not run", "specs", *FAULTS)
    print(f"| kind | {' | '.join(columns)} |")
    for tally in tallies:
        print(f"| {tally.kind} | {' | '.join(str(tally.counts[column]) for column in columns)} |")
    # Or an absent controller would pass.
    has_gaps = any(tally.counts["not run"] > tally.counts["edits"] / 10 for tally in tallies)
    return 1 if has_gaps or any(tally.counts[fault] for tally in tallies for fault in FAULTS) else 0


if __name__ == "__main__":
    sys.exit(main())

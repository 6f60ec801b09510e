"""Prints the sweep's figures and its wrong cases, and holds them against the targets."""

from collections import Counter
from dataclasses import dataclass

from cases import SITES, Case, Pods, Score, Site

JUDGED = [score for score in Score if score is not Score.NOT_RUN]


@dataclass(frozen=True)
class Row:
    site: Site
    pods: Pods
    cases: list[Case]

    @property
    def title(self) -> list[str]:
        return [self.site.operator, self.site.cluster, self.pods.value]

    @property
    def scores(self) -> Counter[Score]:
        return Counter(case.score(self.pods) for case in self.cases)

    def restarted(self, case: Case) -> bool:
        return case.restarted and self.pods is not Pods.READER

    def cells(self) -> list[str]:
        scores = self.scores
        restarts = "-" if self.pods is Pods.READER else sum(map(self.restarted, self.cases))
        figures = [len(self.cases), *(scores[score] for score in JUDGED), restarts, scores[Score.NOT_RUN]]
        return [*self.title, *map(str, figures)]

    def print_faults(self) -> None:
        for case in self.cases:
            score = case.score(self.pods)
            if score is Score.RIGHT and not self.restarted(case):
                continue
            truth = "; ".join(f"{group} {', '.join(paths[:3])}" for group, paths in case.truth.items()) or "same"
            detail = case.trouble or f"truth: {truth} | diff: {case.said[self.pods]}"
            faults = [] if score is Score.RIGHT else [score.value]
            what = ", ".join(faults + (["server restarted"] if self.restarted(case) else []))
            who = ", as reader" if self.pods is Pods.READER else ""
            print(f"{what}: {case.name} ({case.way.value}{who}, {case.site.namespace}/{case.resource}) | {detail}")

    def missed_targets(self, is_sample: bool) -> list[str]:
        scores = self.scores
        unknown = scores[Score.UNKNOWN_IN_SYNC] + scores[Score.UNKNOWN_DRIFT]
        allowed = max(len(self.cases) / 100, 1 if is_sample else 0)
        must_know = self.pods is Pods.STAMPED or (self.pods is Pods.UNSTAMPED and not self.site.busy)
        targets = {
            "a false same": scores[Score.FALSE_SAME] > 0,
            "a server restarted for no change": any(
                self.restarted(case) and not case.has_no_witness for case in self.cases
            ),
            "over 1% unknown": must_know and unknown > allowed,
            # Or a broken plugin, or an absent operator, would pass.
            "the plugin failed": any(case.plugin_failed for case in self.cases),
            "over 5% not run": scores[Score.NOT_RUN] > len(self.cases) / 20,
        }
        return [target for target, missed in targets.items() if missed]


def report(cases: list[Case], is_sample: bool) -> bool:
    """True if every target is met."""
    rows = [
        Row(site, pods, own)
        for site in SITES
        for pods in Pods
        if (own := [case for case in cases if case.site == site and pods in case.rows])
    ]
    scores = [score.value for score in JUDGED]
    header = ["operator", "cluster", "pods", "edits", *scores, "restarted for no change", "not run"]
    table = [header, *(row.cells() for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for line in table:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)) + " |")
    print()
    for row in rows:
        row.print_faults()
    missed = [(row, targets) for row in rows if (targets := row.missed_targets(is_sample))]
    for row, targets in missed:
        print(f"FAILED {' '.join(row.title)}: {', '.join(targets)}")
    return not missed

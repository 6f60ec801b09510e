"""Shows that the simulator can fail: puts one fault at a time into a copy of the source, and sweeps one scenario."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fault:
    name: str
    scenario: str
    file: str
    right: str
    wrong: str


FAULTS = [
    Fault(
        "A suspension goes by the look that came before the route's pause",
        "ray with an operator, a suspension, and work at the last moment",
        "src/rollout/drain/route_pause.cpp",
        "  const Work work = look(servers);",
        "  const Work work{Work::State::None};",
    ),
    Fault(
        "A drain leaves no mark of a resource that is half moved",
        "ray with no operator, a drain of the workers' node",
        "src/rollout/move/move.cpp",
        'write_mark(json::dump({{"version", 1}}));',
        "",
    ),
    Fault(
        "A server that does not answer has no work",
        "ray with no operator, a closed network",
        "src/rollout/drain/work_check.cpp",
        "if (work.state != Work::State::None) return wait_for",
        "if (work.state == Work::State::Running) return wait_for",
    ),
    Fault(
        "A worker is evicted as soon as it is drained",
        "ray with an operator, busy workers",
        "src/rollout/worker_drain/worker_drain.cpp",
        "if (Pending wait = close_intakes(*seen)) return wait;",
        "close_intakes(*seen); if (!run_.options.force) return done;",
    ),
    Fault(
        "The old server goes before its clients are sent on",
        "connect with an operator, a handover",
        "src/rollout/handover/handover.cpp",
        "  void hand_over() {",
        "  void hand_over() { is_chosen_ = false;",
    ),
    Fault(
        "A route is switched on a look that it has not caught up with",
        "connect with an operator, a handover behind a route",
        "src/rollout/drain/route_pause.cpp",
        "run_.runtime().sleep(time_to_follow(run_.current()));",
        "",
    ),
    Fault(
        "A trial passes whatever the server does",
        "connect with an operator, a bad image",
        "src/rollout/trial/server_trial.cpp",
        "std::optional<Ruling> ruling = of_trouble(server);",
        "std::optional<Ruling> ruling = Ruling{Ruling::Kind::Passed};",
    ),
    Fault(
        "Surplus workers are deleted with no drain",
        "ray with no operator, fewer workers",
        "src/rollout/plan/departures.cpp",
        "if (is_surplus && holds_no_work) continue;",
        "if (is_surplus) continue;",
    ),
    Fault(
        "A run writes after its Lease has lapsed",
        "connect with an operator, a new image",
        "src/bookkeeping/lease.cpp",
        "if (!renewer_) return Tenure::NotHeld;",
        "if (!releasing_ || !lost_) return renewer_ ? Tenure::Held : Tenure::NotHeld;",
    ),
    Fault(
        "One 500 on the create after an eviction ends the run",
        "connect with no operator, a new image",
        "src/rollout/run/pods.cpp",
        "if (error.fault() != Fault::OverQuota) throw;",
        "if (error.fault() != Fault::OverQuota) throw Error(Fault::Failed, error.object(), error.cause());",
    ),
    Fault(
        "A run leaves before the operator's own head arrives",
        "ray with an operator, a held operator",
        "src/rollout/reconcile/takeover.cpp",
        "if (!risks_second_server_ ||",
        "if (risks_second_server_ || !taken_over_ ||",
    ),
    Fault(
        "A restart is in the history before any pod is marked",
        "connect with an operator, a restart",
        "src/rollout/store/store.cpp",
        "      mark_old_pods();",
        "      if (!run_.revision && is_a_revision()) begin_revision(); save_revision(); mark_old_pods();",
    ),
    Fault(
        "A Deployment's spec is stored with no brake",
        "late work",
        "src/rollout/store/store.cpp",
        "brake_ = controller->brake;",
        "brake_.reset();",
    ),
    Fault(
        "A route with a token leads to any pod",
        "a route whose login is taken out",
        "src/route/backend.cpp",
        "if (request.relies_on_login) selector",
        "if (request.relies_on_login && false) selector",
    ),
    Fault(
        "A route with an external login is changed while it is open",
        "a route whose external login is dropped",
        "src/route/gate.cpp",
        "if (gate.must_seal_first) step.held_back",
        "if (gate.must_seal_first && false) step.held_back",
    ),
    Fault(
        "A route config is written over another run's",
        "a route that is taken down",
        "src/expose/writing.cpp",
        'patch["resourceVersion"] = current.meta.resource_version;',
        "",
    ),
]


def is_caught(fault: Fault, copy: Path) -> bool:
    path = copy / fault.file
    source = path.read_text()
    if source.count(fault.right) != 1:
        sys.exit(f"{fault.file} no longer has exactly one of: {fault.right}")
    path.write_text(source.replace(fault.right, fault.wrong))
    try:
        subprocess.run(["cmake", "--build", "build", "--target", "simulate"], cwd=copy, check=True, stdout=sys.stderr)
    finally:
        path.write_text(source)
    sweep = ["build/tests/simulate", "--random=0", "--scenario", fault.scenario]
    with subprocess.Popen(sweep, cwd=copy, stdout=subprocess.PIPE, text=True) as played:
        first_line = played.stdout.readline() if played.stdout else ""
        played.kill()
    print(f"{fault.name}\n  {first_line}", end="", flush=True)
    return first_line[:1].isdigit()  # A breach starts with its seed.


def main(copy: Path) -> int:
    for folder in ("cmake", "src", "include", "tests", "hack", "examples", "completions"):
        shutil.rmtree(copy / folder, ignore_errors=True)
        shutil.copytree(folder, copy / folder)
    shutil.copy2("CMakeLists.txt", copy)
    subprocess.run(
        ["cmake", "-B", "build", "-G", "Ninja", "-DSPARKOPS_TESTS=ON"], cwd=copy, check=True, stdout=sys.stderr
    )
    missed = [fault.name for fault in FAULTS if not is_caught(fault, copy)]
    print(f"{len(FAULTS) - len(missed)} of {len(FAULTS)} faults were caught", *missed, sep="\n")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

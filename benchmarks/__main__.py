"""Time every feature beside its peer, check that the answers agree, and report peak memory."""

import argparse
import multiprocessing
import sys
from collections import defaultdict
from statistics import geometric_mean

from benchmarks import choosing, descent, estimator, interfaces, logistic, playground, startup, svm
from benchmarks.harness import Measure, measure

MODULES = descent, logistic, svm, estimator, interfaces, startup, choosing, playground
GROUPS = {name: cases for module in MODULES for name, cases in module.GROUPS.items()}


def _line(side: Measure) -> str:
    answer = f"  objective {side.answer:.10g}" if isinstance(side.answer, float) else ""
    answer += f"  {side.answer} shapes" if isinstance(side.answer, int) else ""
    times = f"first {side.first * 1e3:9.1f} ms  warm {side.warm * 1e3:9.2f} ms"
    return f"    {side.name:22} {times}  peak {side.megabytes:5.0f} MB{answer}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--seed", type=int, default=0, help="draws fresh inputs")
    arguments = parser.parse_args()
    if unknown := set(arguments.groups) - GROUPS.keys():
        parser.error(f"there is no group {unknown.pop()!r}")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([name for name in sys.modules if name.startswith("benchmarks.")])
    disagreements = 0
    with context.Pool(1, maxtasksperchild=1) as pool:
        for group in arguments.groups or GROUPS:
            print(f"\n{group}")
            ratios = defaultdict(list)
            for case in GROUPS[group]:
                ours = pool.apply(measure, (case, 0, arguments.seed))
                print(f"  {case.label}\n{_line(ours)}", flush=True)
                for index in range(1, ours.sides):
                    peer = pool.apply(measure, (case, index, arguments.seed))
                    agrees = case.agree(ours.answer, peer.answer)
                    disagreements += not agrees
                    ratios[peer.name].append(peer.warm / ours.warm)
                    print(
                        f"{_line(peer)}  {peer.warm / ours.warm:.2f}×{'' if agrees else '  DISAGREES'}",
                        flush=True,
                    )
            for name, values in ratios.items():
                spread = f"from {min(values):.2f}× to {max(values):.2f}×"
                print(f"  {name} over toolkit: geometric mean {geometric_mean(values):.2f}×, {spread}")
    return int(disagreements > 0)


if __name__ == "__main__":
    sys.exit(main())

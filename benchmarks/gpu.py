"""Compares steps of PyTorch, Triton, CuPy and JAX on a GPU, and checks each verdict and cause.

usage: python benchmarks/gpu.py PYTHON [KIND ...]

PYTHON has the CUDA builds of those four. One comparison is of a commit that changes nothing, and
one of a commit that slows most of the steps.
"""

import argparse
import os
import tempfile
from pathlib import Path

from planted import History

# After the slowing commit: the verdict, and part of the name of its first cause.
EXPECTED = {
    "eager": ("slower", "scan"),
    "python": ("slower", "Python"),
    "triton": ("slower", "_waves"),
    "compiled": ("slower", "triton_poi_fused"),
    "graph": ("slower", "scan"),
    "memory": ("unchanged", ""),
    "training": ("unchanged", ""),
    "cupy": ("slower", ""),
    "jax": ("slower", ""),
    "cpu": ("failed", ""),
}


def check(case: dict, *, slowed: bool) -> bool:
    kind, causes = case["params"]["kind"], case["operators"]
    verdict, cause = EXPECTED[kind] if slowed or kind == "cpu" else ("unchanged", "")
    memory = case["metrics"].get("gpu_memory", {})
    right = case["verdict"] == verdict and cause in "".join(each["name"] for each in causes[:1])
    if kind != "cpu":
        right &= memory.get("verdict") == ("worse" if slowed and kind == "memory" else "unchanged")
    sizes = " to ".join(f"{memory[side] / 1e6:.0f}" for side in ("base", "head") if memory)
    print(
        f"{'right' if right else 'WRONG'} {kind}: {case['verdict']} {case['change'] or 0:+.1%} in "
        f"{case['rounds']} rounds; {sizes} MB, {memory.get('verdict')}; {case['reason'] or ''}"
    )
    for each in causes:
        print(f"    {each['name']}: {each['base_ms']:.3f} to {each['head_ms']:.3f} ms")
    return right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--only", choices=["clean", "slowed"])
    arguments = parser.parse_args()
    options = ["--base-python", arguments.python, "--head-python", arguments.python]
    options += [f"--filter=step[kind={kind}]" for kind in arguments.kinds]
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PACELINE_HOME"] = f"{folder}/home"
        history = History(Path(folder) / "steps", source=Path(__file__).parent / "gpu_workloads")
        base = history.commit()
        heads = {"clean": history.commit(), "slowed": history.commit({"all": 1})}
        for name in [arguments.only] if arguments.only else heads:
            report, seconds = history.paceline("compare", base, heads[name], *options)
            right = [check(case, slowed=name == "slowed") for case in report["cases"]]
            print(f"{name}: {sum(right)} of {len(right)} right in {seconds:.0f} s", report["notes"])


if __name__ == "__main__":
    main()

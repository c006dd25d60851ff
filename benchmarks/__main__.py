"""Run every benchmark, each in a new process. The first prints the table of docs/benchmarks.md.

Allow some hours. The commands that rebuild shipped models, named train_*, are not run.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ONE_THREAD = """
    overview --peers {peers} --contrib {contrib}
    platform_costs
    deployment_costs
    scaling
    boundary_detect --peers {peers}
    contours speed --count 2
    contours agreement
    contours circles
    contours precision --count 100
    symmetry quality
    symmetry speed
    symmetry radii
    descriptor_speed --contrib {contrib}
    detection_speed opencv --peers {peers} --images 100
    detection_speed twenty --images 10
    detection_speed inria
    detection_thesis
    detection_parsing sysu search
    detection_shapes uiuc horses --peers {peers}
    facade_speed
    mesh_speed
    action_speed
"""
ALL_THREADS = """
    sweep
    jobs
    mixed_load
    boundary_ablation
    boundary_evaluator
    descriptor_quality --contrib {contrib}
    descriptor_tuning
    detection_training pennfudan uiuc horses
    detection_alignment
    facade_quality
    facade_convergence
    mesh_quality --unseen
    action_quality
"""


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--peers", type=Path, required=True, help="PiDiNet and the DPM driver")
    parser.add_argument("--contrib", required=True, help="a Python with opencv-contrib-python")
    parser.add_argument("--only", default="", help="a pattern for the benchmarks' commands")
    options, failed = parser.parse_args(), []
    for commands, settings in ((ONE_THREAD, {"SHAPEWISE_THREADS": "1"}), (ALL_THREADS, {})):
        for command in map(str.strip, commands.strip().splitlines()):
            if re.search(options.only, command):
                print(f"\n## {command}\n", flush=True)
                name, *words = (word.format_map(vars(options)) for word in command.split())
                run = [sys.executable, "-m", f"benchmarks.{name}", *words]
                if subprocess.run(run, env=os.environ | settings, check=False).returncode:
                    failed.append(command)
    if failed:
        sys.exit(f"failed: {'; '.join(failed)}")


if __name__ == "__main__":
    main()

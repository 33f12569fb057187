"""python -m benchmarks NAME [--quick] [--fresh] [--trials N]"""

import argparse
import warnings
from importlib import import_module

from benchmarks import page
from benchmarks.harness import Options

#: Each benchmark's module. Its function has the benchmark's name, as has its block in docs/benchmarks.md.
MODULES = {
    "grid": "grid",
    "small": "grid",
    "case_control": "samples",
    "contamination": "samples",
    "species": "samples",
    "overlap": "overlap",
    "natural": "natural",
    "checks": "checks",
    "class_checks": "class_checks",
    "clean": "clean",
    "verified": "verified",
    "gate": "gate",
    "next_week": "next_week",
    "monitor": "monitor",
    "monitor_young": "monitor",
    "audits": "audits",
    "second_looks": "second_looks",
    "calibration": "calibration",
    "selected": "selected",
    "faults": "faults",
    "ablation_screens": "ablation_screens",
    "rare_pu": "faults",
    "labellers": "labellers",
    "labellers_parts": "labellers",
    "class_votes": "class_votes",
    "class_crowds": "class_votes",
    "judges": "judges",
    "labellers_time": "judges",
    "classes": "classes",
    "classes_natural": "classes",
    "classes_generated": "classes",
    "classes_time": "class_speed",
    "sources": "sources",
    "late_reports": "sources",
    "audit_time": "audit_time",
    "subgroup_time": "subgroup_time",
    "text": "text",
    "text_time": "text",
    "ablation_backends": "ablation_backends",
    "wide_tables": "wide_tables",
    "menon": "menon",
    "ishida": "ishida",
    "ishida_verdicts": "ishida",
    "ishida_votes": "ishida",
    "grid_time": "speed",
    "prediction": "prediction",
    "monitor_time": "monitor_time",
    "useless_columns": "useless_columns",
    "useless_time": "useless_columns",
    "large": "sizes",
    "sizes": "sizes",
    "sparse": "sizes",
    "speed": "speed",
    "scale": "speed",
    "cluster": "cluster",
    "page_time": "review_page",
    "page_kills": "review_page",
}


def run(name: str, options: Options) -> None:
    """Print the benchmark's tables and, unless the run is quick, write them into the page."""
    benchmark = getattr(import_module(f"benchmarks.{MODULES[name]}"), name)
    command = f"python -m benchmarks {name}" + (f" --trials {options.trials}" if options.trials else "")
    text = "\n\n".join([f"`{command}`", *benchmark(options)])
    print(text)
    if not options.quick:
        page.write(name, text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description="Run one benchmark, and write its tables into docs/benchmarks.md. A stopped one resumes."
    )
    parser.add_argument("name", choices=MODULES)
    parser.add_argument("--quick", action="store_true", help="a few small cases, which are only printed")
    parser.add_argument("--fresh", action="store_true", help="forget the kept results first")
    parser.add_argument("--trials", type=int, help="at most this many seeds or draws for each case")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    run(arguments.name, Options(arguments.quick, arguments.fresh, arguments.trials))

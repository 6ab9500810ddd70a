"""Every benchmark in turn, each in a process of its own, as one Markdown document: `make bench DATA=folder`."""

import argparse
import subprocess
import sys
import time

# Those marked True need the public data.
BENCHMARKS = {
    "jobs": False,
    "university": False,
    "workbooks": False,
    "backups": False,
    "forecast_peers": True,
    "inferred_rosters": True,
    "in_term": True,
    "behaviour": True,
    "surprises": True,
    "apriori": True,
    "rules": True,
    "elective_accuracy": True,
    "elective_speed": False,
    "elective_pages": False,
    "feedback": True,
    "lesson_rounds": False,
    "net_accuracy": True,
    "net_findings": True,
    "net_courses": True,
    "net_speed": False,
    "net_scale": False,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of public data")
    parser.add_argument("names", nargs="*", help=f"only these, of: {', '.join(BENCHMARKS)}")
    given, failed = parser.parse_args(), []
    if unknown := set(given.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}")
    for name in given.names or BENCHMARKS:
        data = ["--data", given.data] * BENCHMARKS[name]
        print(f"## {name}\n", flush=True)
        start = time.perf_counter()
        failed += [name] * bool(subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *data]).returncode)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

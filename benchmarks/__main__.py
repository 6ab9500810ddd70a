"""Every benchmark in turn, each in a process of its own, as one Markdown document: `make bench DATA=folder`."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent


def main() -> int:
    sources = {path.stem: path.read_text("utf-8") for path in sorted(HERE.glob("[!_]*.py"))}
    runnable = [name for name, source in sources.items() if '__name__ == "__main__"' in source]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of public data")
    parser.add_argument("names", nargs="*", help=f"only these, of: {', '.join(runnable)}")
    given, failed = parser.parse_args(), []
    for name in given.names or runnable:
        data = ["--data", given.data] if "data_folder(" in sources[name] else []
        print(f"## {name}\n", flush=True)
        start = time.perf_counter()
        failed += [name] * bool(subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *data]).returncode)
        print(f"{name} took {time.perf_counter() - start:.0f} s", file=sys.stderr)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())

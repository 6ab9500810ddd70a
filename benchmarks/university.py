"""Five million marks beside a tenth of that: each job's CPU time and peak memory. The school is simulated.

python -m benchmarks.university [--programmes 140]
"""

import argparse
import os
import secrets
import tempfile
from pathlib import Path

from benchmarks.behaviour import measured
from benchmarks.timing import print_table
from gradecast.demo import DemoFiles, Size, simulate, write_exports

INTAKE, COHORTS = 90, 9


def write_school(folder: Path, programmes: int) -> None:
    university = simulate(Size(programmes, INTAKE, COHORTS), "zh", 1)
    write_exports(university, folder, "zh")


def site_import(folder: Path) -> None:
    """The work of the site's two jobs, the preview and then the change, against whatever `folder` holds already."""
    import django

    (folder / "secret-key").write_text(secrets.token_hex())
    os.environ.update(GRADECAST_DATA=str(folder), DJANGO_SETTINGS_MODULE="gradecast.web.settings")
    django.setup()
    from gradecast.api.imports import Batch, add_batches, open_files, preview_changes, read_batch
    from gradecast.intake.holdings import Holdings
    from gradecast.records.settings import Settings
    from gradecast.web import store
    from gradecast.web.imports.records import save_records

    settings, place = Settings(), store.place("held")
    held = store.load("held", "holdings", Holdings) if place.exists() else None
    place.mkdir(parents=True, exist_ok=True)
    batch = read_batch("marks", open_files("marks", DemoFiles.inside(folder).grades)[0], held)[0]
    store.save_table("held", "changes", preview_changes(held, batch, settings))
    store.save("held", "batch", batch)
    del batch
    held = add_batches(held, [(store.load("held", "batch", Batch), "corrections")], settings)
    save_records("held", held, settings)


def jobs(folder: Path, programmes: int) -> dict[str, tuple[float, int]]:
    # A child's peak memory starts at its parent's, so even the simulation is a child.
    measured("benchmarks.university", "--programmes", programmes, "--write", folder)
    files, out = DemoFiles.inside(folder), ("-o", folder / "out.csv")
    known = (files.grades, "--register", files.register, *out)
    return {
        "clean": measured("gradecast", "clean", files.grades, *out),
        "standing": measured("gradecast", "standing", *known),
        "forecast": measured("gradecast", "forecast", *known, "--roster", files.roster),
        "the site's import": measured("benchmarks.university", "--site-import", folder),
        "the same file again": measured("benchmarks.university", "--site-import", folder),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programmes", type=int, default=140)
    for step in ("--write", "--site-import"):
        parser.add_argument(step, type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_school(given.write, given.programmes)
    elif given.site_import:
        site_import(given.site_import)
    else:
        with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
            small, large = jobs(Path(one), given.programmes // 10), jobs(Path(other), given.programmes)
        rows = [[job, small[job][0], cpu, f"{cpu / small[job][0]:.1f}x", peak] for job, (cpu, peak) in large.items()]
        print_table(["Job", "A tenth, CPU s", "All, CPU s", "Ratio", "All, peak MB"], rows)


if __name__ == "__main__":
    main()

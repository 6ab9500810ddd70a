"""A seeded, simulated Chinese university, written out as ordinary export files."""

from gradecast.demo.exports import DemoFiles, write_exports
from gradecast.demo.in_term import WEEK_NOW, DemoTermFiles, write_term_files
from gradecast.demo.university import Size, University, simulate

__all__ = [
    "WEEK_NOW",
    "DemoFiles",
    "DemoTermFiles",
    "Size",
    "University",
    "simulate",
    "write_exports",
    "write_term_files",
]

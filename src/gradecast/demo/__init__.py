"""A seeded, simulated Chinese university, written out as ordinary export files."""

from gradecast.demo.exports import DemoFiles, write_exports
from gradecast.demo.university import Size, University, simulate

__all__ = ["DemoFiles", "Size", "University", "simulate", "write_exports"]

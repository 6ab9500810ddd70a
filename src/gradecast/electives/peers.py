"""Dividing a large university into groups of students who take much the same courses.

One regression over thousands of courses would spend nearly all its time on pairs that no student has in common.
"""

import numpy as np
from scipy.sparse import csr_array, hstack

from gradecast.electives.takings import Takings
from gradecast.nets.arrays import Positions

# A school with no more courses than this is one group. A larger one gets a group for about so many.
FEW_COURSES, COURSES_IN_A_GROUP = 400, 100
# The groups are found among so many students, in so many rounds, and everyone then joins the nearest.
SAMPLE, ROUNDS = 4000, 3


def peer_groups(takings: Takings, before: int, rng: np.random.Generator) -> list[Positions]:
    """Spherical k-means on the courses of the first `before` terms and the programme, rare ones counting most."""
    everyone = np.arange(len(takings.students))
    ran = np.count_nonzero(takings.sizes[:before].sum(axis=0))
    if ran <= FEW_COURSES:
        return [everyone]
    programmes = csr_array((3 * (takings.programme > 0).astype(np.float32), (everyone, takings.programme)))
    profiles = csr_array(hstack([takings.between(0, before), programmes], format="csr"))
    rarity = np.log(len(everyone) / np.maximum(np.bincount(profiles.indices, minlength=profiles.shape[1]), 1))
    profiles.data *= rarity.astype(np.float32)[profiles.indices]
    sample = profiles[np.sort(rng.permutation(everyone)[:SAMPLE])]
    count = min(ran // COURSES_IN_A_GROUP, sample.shape[0])
    nearest = rng.integers(0, count, sample.shape[0])
    for _ in range(ROUNDS + 1):
        members = csr_array(
            (np.ones(len(nearest), np.float32), (nearest, np.arange(len(nearest)))), (count, len(nearest))
        )
        centres = (members @ sample).toarray().T
        centres = np.ascontiguousarray(centres / np.maximum(np.linalg.norm(centres, axis=0), 1e-9))
        nearest = (sample @ centres).argmax(axis=1)
    group = (profiles @ centres).argmax(axis=1)
    return [np.flatnonzero(group == number) for number in np.unique(group)]

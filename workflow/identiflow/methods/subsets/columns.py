"""Which columns of a matrix depend on which, to a tolerance.

A nearly full rank subset (Eisenberg and Hayashi, step 3) is a minimal dependent set of columns:
a circuit of their matroid.
"""

import heapq
from collections.abc import Iterable, Sequence

import numpy as np

from identiflow.arrays import Array

Subset = tuple[int, ...]


def decompose(matrix: Array) -> tuple[Array, Array]:
    """A singular value for each column, descending, and the right singular vectors in rows."""
    rows, columns = matrix.shape
    if rows < columns:
        matrix = np.vstack([matrix, np.zeros((columns - rows, columns))])
    _, singular, axes = np.linalg.svd(matrix, full_matrices=False)
    return singular, axes


class Columns:
    """Columns are dependent when they have a singular value no larger than the tolerance."""

    def __init__(self, matrix: Array, tolerance: float) -> None:
        self.matrix = np.asarray(np.linalg.qr(matrix, mode="r"))
        self.tolerance = tolerance
        self.work = 0
        """Spent on circuits so far, in units of about 3 ns."""

    def null(self, among: Sequence[int]) -> Array:
        """An orthonormal basis of these columns' null space, in rows."""
        singular, axes = decompose(self.matrix[:, among])
        return axes[singular <= self.tolerance]

    def circuit(self, among: Iterable[int]) -> Subset:
        """A minimal dependent set among these columns; empty if they are independent."""
        kept = np.array(sorted(among), dtype=np.intp)
        while kept.size:
            singular, axes = decompose(self.matrix[:, kept])
            self.work += len(self.matrix) * kept.size**2 + 20_000
            null = singular <= self.tolerance
            if not null.any():
                break
            if null.sum() > 1:
                kept = np.delete(kept, np.sum(axes[null] ** 2, axis=0).argmax())
                continue
            # The secular equation of a principal minor: the rest stay dependent without a column
            # exactly when its entry here is positive.
            spare = 1 / (singular**2 - self.tolerance**2 - 1e-200) @ axes**2
            if spare.max() <= 0:
                return tuple(kept.tolist())
            needed = kept[spare <= 0]
            at_once = needed.size and len(self.null(needed.tolist()))
            kept = needed if at_once else np.delete(kept, spare.argmax())
        return ()

    def fundamental(self, among: Sequence[int]) -> list[Subset]:
        """One circuit for each dimension of the null space."""
        surplus = {among[i] for i in pivots(self.null(among))}
        basis = [column for column in among if column not in surplus]
        found = (self.circuit([*basis, column]) for column in sorted(surplus))
        return [circuit for circuit in dict.fromkeys(found) if circuit]

    def components(self, among: Sequence[int]) -> list[Subset]:
        """The connected components of those columns that lie in any circuit."""
        return connected(self.fundamental(among))

    def circuits(self, among: Sequence[int], most: int) -> tuple[list[Subset], bool]:
        """The circuits, smallest first, and whether those are all.

        The union of two circuits, less a column that they share, holds a third. Closing the
        fundamental circuits under that rule gives every one (Boros et al. 2005), at a cost that
        grows with their number and not with that of all subsets.
        """
        found: list[frozenset[int]] = []
        unions: list[tuple[int, Subset]] = []
        seen: set[frozenset[int]] = set()

        def add(circuit: Subset) -> None:
            members = frozenset(circuit)
            for union in {members | other for other in found if members & other} - seen:
                seen.add(union)
                heapq.heappush(unions, (len(union), tuple(sorted(union))))
            found.append(members)

        for circuit in self.fundamental(among):
            add(circuit)
        most = max(most, len(found))
        while unions and len(found) <= most:
            union = frozenset(heapq.heappop(unions)[1])
            shared = union.intersection(*(circuit for circuit in found if circuit <= union))
            while shared:
                column = min(shared)
                shared -= {column}
                if circuit := self.circuit(union - {column}):
                    add(circuit)
                    shared &= found[-1]
        ordered = sorted((tuple(sorted(c)) for c in found[:most]), key=lambda c: (len(c), c))
        return ordered, len(found) <= most

    def removals(self, among: Sequence[int], most: int) -> tuple[list[Subset], bool]:
        """The smallest sets without which the rest are independent, and whether those are all.

        Those that hold the null space most firmly come first.
        """
        null = self.null(among)
        first = tuple(sorted(pivots(null)))
        waiting, seen = [(0.0, first)], {first}
        found: list[tuple[float, Subset]] = []
        while waiting and len(found) <= most:
            weakness, chosen = heapq.heappop(waiting)
            rest = [column for i, column in enumerate(among) if i not in chosen]
            if rest and len(self.null(rest)):
                break
            found.append((round(weakness, 6), tuple(among[i] for i in chosen)))
            # Each entry is the factor by which one exchange multiplies the determinant.
            gains = np.abs(np.linalg.solve(null[:, chosen], null))
            gains[:, chosen] = 0
            for flat in np.argsort(-gains, axis=None)[: 2 * most].tolist():
                out, into = divmod(flat, len(among))
                other = tuple(sorted({*chosen, into} - {chosen[out]}))
                if gains[out, into] > 1e-13 and other not in seen:
                    seen.add(other)
                    heapq.heappush(waiting, (weakness - np.log(gains[out, into]), other))
        return [chosen for _, chosen in sorted(found)[:most]], len(found) <= most


def connected(subsets: Iterable[Subset]) -> list[Subset]:
    """The subsets, with any that overlap joined."""
    groups: list[set[int]] = []
    for subset in subsets:
        joined = set(subset).union(*(group for group in groups if group & set(subset)))
        groups = [group for group in groups if not group & joined] + [joined]
    return sorted(tuple(sorted(group)) for group in groups)


def pivots(rows: Array) -> list[int]:
    """As many columns as there are rows, chosen greedily to be far from dependent."""
    rest, chosen = rows.copy(), []
    for _ in rows:
        chosen.append(int(np.sum(rest**2, axis=0).argmax()))
        axis = rest[:, chosen[-1]] / np.linalg.norm(rest[:, chosen[-1]])
        rest -= np.outer(axis, axis @ rest)
    return chosen

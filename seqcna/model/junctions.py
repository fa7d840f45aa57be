"""Evidence of junctions within one contig: int32 rows of (START, END, KIND, ORIGIN), sorted.

A split read, or a long deletion in a CIGAR, gives the ends of the lost or duplicated piece, at their
leftmost if microhomology leaves a choice. A pair gives the 3' ends of its two reads, which lie outside
a lost piece and inside a duplicated one. ORIGIN is a digest of where the fragment aligns: it tells
fragments at one junction apart, and is the same for unmarked duplicates.
"""

START, END, KIND, ORIGIN = range(4)
COLUMNS = 4
# Bits of KIND. Without them, a row is a pair across a loss.
GAIN, SPLIT = 1, 2
MIN_SIZE = 200  # bases

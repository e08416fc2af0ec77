"""The numbers on which the replay of a format 1 witness depends. No proof rests on them."""

# Above this many entries, ω of a table with three or more axes is bounded, not enumerated.
MAX_ENUMERATED = 2**14

# `enclosure`: the size of a witness.
MAX_SWEEPS, MAX_FRAMES = 1_000_000, 8
# General factors: passes of Dinkelbach's iteration, and the ratio of two widths that is no tie.
RATIO_PASSES, WIDTH_TIE = 40, 0.99

# `exhaustive`: the size of a witness.
MAX_UNKNOWNS, MAX_LEVELS = 2000, 2001
# Each box gets this many interval sweeps and, on up to this many unknowns, a Krawczyk step.
NARROWING_SWEEPS, KRAWCZYK_UNKNOWNS = 6, 64
# In log-odds: the passes over a box, the probes for each end, how far a probe goes towards the
# secant's zero, and the share of a side that counts as progress.
SPIN_PASSES, SPIN_PROBES, SPIN_STEP, SPIN_PROGRESS = 8, 3, 0.9, 0.05

# `multiple` and `fixed-point`: the most unknowns in Krawczyk's test.
MAX_KRAWCZYK_SIZE = 30_000

# The entries of a Jacobian. Where it is written out for a whole sweep, those that are not zero are
# limited further: to a number in all, or to a number per row. Searches stay within both.
MAX_DERIVATIVES, MAX_SLOPES, MAX_SLOPES_PER_ROW = 200_000_000, 32_000_000, 32

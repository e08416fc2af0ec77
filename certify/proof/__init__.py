"""The trusted checker. It imports no solver, rounds outwards, and rejects by default."""

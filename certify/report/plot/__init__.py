"""Pictures of results. `certify.plot` gathers them, with the paper's figures."""

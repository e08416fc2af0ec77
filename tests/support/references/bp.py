"""Plain BP and Newton's method from many starts, sharing no code with the package."""

import numpy as np


class Reference:
    """Messages are logarithms over the live states, less that of the first, side by side."""

    def __init__(self, sample):
        self.sample, self.live = sample, sample.live_states()
        self.places, owner, state = {}, [], []
        for number, (scope, _) in enumerate(sample.factors):
            for variable in scope:
                states = self.live[variable]
                self.places[number, variable] = len(owner) + np.arange(len(states))
                owner += [len(owner)] * len(states)
                state += [(variable, a) for a in states]
        self.size, self.first = len(owner), np.array(owner)
        self.variable, self.state = np.array(state).T
        cavity = (self.variable == self.variable[:, None]) & (self.state == self.state[:, None])
        cavity = cavity - np.eye(self.size)

        # Each message entry is a sum of terms: a table entry times some other messages.
        most = max(table.size // min(table.shape) for _, table in sample.factors)
        self.logs = np.full((self.size, most), -np.inf)
        self.uses = np.zeros((self.size, most, self.size))
        for number, (scope, table) in enumerate(sample.factors):
            with np.errstate(divide="ignore"):
                logs = (table if sample.log else np.log(table)) / sample.temperature
            logs = logs[np.ix_(*(self.live[variable] for variable in scope))]
            cells = np.indices(logs.shape)
            rows = [cavity[self.places[number, v][at]] for v, at in zip(scope, cells, strict=True)]
            for axis, variable in enumerate(scope):
                places = self.places[number, variable]
                terms = logs.size // len(places)
                self.logs[places, :terms] = logs.swapaxes(0, axis).reshape(-1, terms)
                others = (sum(rows) - rows[axis]).swapaxes(0, axis)
                self.uses[places, :terms] = others.reshape(-1, terms, self.size)

    def _update(self, messages):
        terms = self.logs.T[..., None] + self.uses.swapaxes(0, 1) @ messages.T
        top = terms.max(axis=0)
        weights = np.exp(terms - top)
        total = weights.sum(axis=0)
        swept = (top + np.log(total)).T
        return swept - swept[:, self.first], weights / total

    def sweep(self, messages):
        """One undamped parallel sweep of each row."""
        return self._update(messages)[0]

    def _linearised(self, messages):
        swept, weights = self._update(messages)
        slopes = (weights.transpose(1, 2, 0) @ self.uses).swapaxes(0, 1)
        return messages - swept, np.eye(self.size) - slopes + slopes[:, self.first]

    def growth(self, point):
        """The spectral radius of an undamped sweep's Jacobian."""
        slope = self._linearised(point[None])[1][0]
        return np.abs(1 - np.linalg.eigvals(slope)).max()

    def starts(self, count, scale):
        """Messages that favour one state everywhere, and random ones."""
        rng = np.random.default_rng(0)
        aligned = scale * (self.state == np.arange(3)[:, None])
        noise = rng.normal(size=(count - 3, self.size)) * rng.choice([0.3, scale], (count - 3, 1))
        messages = np.concatenate([aligned, noise])
        return messages - messages[:, self.first]

    def fixed_points(self, count=8):
        """The distinct, well-conditioned ones found. Limits with hard zeros are not among them."""
        messages = self.starts(count, 3 + np.abs(self.logs[self.logs > -np.inf]).max())
        # The last starts go straight to Newton's method, which finds unstable points too.
        for _ in range(20):
            messages[:-2] += 0.7 * (self.sweep(messages[:-2]) - messages[:-2])
        points = []
        for _ in range(10):
            defect, slope = self._linearised(messages)
            slope += 1e-9 * np.eye(self.size)
            step = np.linalg.solve(slope, defect[..., None])[..., 0]
            messages = messages - step.clip(-30, 30)
            done = np.abs(step).max(axis=1) < 1e-9
            for point, matrix in zip(messages[done], slope[done], strict=True):
                new = all(np.abs(point - known).max() > 1e-4 for known in points)
                if new and np.abs(np.linalg.inv(matrix)).max() < 1e4:
                    points.append(point)
            messages = messages[~done]
            if not len(messages):
                break
        return points

    def run(self, messages, sweeps):
        """Undamped parallel BP, with each message's largest entry 0 and none below −10,000."""
        firsts, owner = np.unique(self.first, return_inverse=True)
        for _ in range(sweeps):
            messages = self.sweep(messages)
            tops = np.maximum.reduceat(messages, firsts, axis=1)[:, owner]
            messages = np.maximum(messages - tops, -1e4)
        return messages

    def limits(self, count=10, sweeps=150):
        """Where runs from many starts have come to rest with a state left in every variable."""
        earlier = self.run(self.starts(count, 8.0), sweeps)
        later = self.run(earlier, 7)
        faint = earlier < -25
        resting = np.where(faint, later <= earlier, np.abs(later - earlier) < 1e-7).all(axis=1)
        return [
            run
            for run in later[resting]
            if all(self._keeps_a_state(run, variable) for variable in set(self.variable))
        ]

    def _keeps_a_state(self, messages, variable):
        own = self.variable == variable
        return len(set(self.state[own]) - set(self.state[own & (messages < -25)])) > 0

    def beliefs(self, messages):
        """Every variable's belief over its original states, one after another."""
        beliefs = []
        for variable, size in enumerate(self.sample.sizes):
            own, live = self.variable == variable, self.live[variable]
            logs = np.full(size, -np.inf)
            logs[live] = np.bincount(self.state[own], messages[own], size)[live]
            beliefs.append(np.exp(logs - np.logaddexp.reduce(logs)))
        return np.concatenate(beliefs)

    def slots(self, messages, core, reference):
        """The log-ratios on a core's loop edges, as a witness lays them out."""
        on_loops = np.unique(core.variables[core.edge_variable]).tolist()
        ratios = []
        for factor, variable in core_edges(core):
            message, r = (
                messages[self.places[factor, variable]],
                reference[on_loops.index(variable)],
            )
            ratios.append(np.delete(message - message[r], r))
        return np.concatenate(ratios)


def core_edges(core):
    """The model's numbers of the factor and the variable of each loop edge."""
    factors, variables = core.factors[core.edge_factor], core.variables[core.edge_variable]
    return list(zip(factors.tolist(), variables.tolist(), strict=True))


def sweep(factors, messages):
    """One parallel sweep of BP on logarithms of messages, which are keyed by (factor, variable)."""
    fresh = {}
    for f, i in messages:
        scope, belief = factors[f]
        for g, j in messages:
            if g != f and j != i and j in scope:
                belief = belief + messages[g, j].reshape([-1 if v == j else 1 for v in scope])
        rows = np.moveaxis(belief, scope.index(i), 0).reshape(len(messages[f, i]), -1)
        message = np.logaddexp.reduce(rows, axis=1)
        fresh[f, i] = message - message.max()
    return fresh


def limit_of_bp(factors, start, temperature=1.0, sweeps=2000):
    """The messages at which BP settles from `start(number of states)`, as one vector."""
    factors = [(scope, table / temperature) for scope, table in factors]
    messages = _started(factors, start)
    for _ in range(sweeps):
        before, messages = messages, sweep(factors, messages)
        if all(np.abs(messages[key] - before[key]).max() < 1e-9 for key in messages):
            return np.concatenate(list(messages.values()))
    raise AssertionError("BP did not settle")


def beliefs_after(factors, sweeps, rng):
    """Beliefs after undamped parallel sweeps on potentials, from a random positive start."""
    with np.errstate(divide="ignore"):
        factors = [(scope, np.log(table)) for scope, table in factors]
    messages = _started(factors, lambda size: 3 * rng.normal(size=size))
    for _ in range(sweeps):
        messages = sweep(factors, messages)
    variables = sorted({v for _, v in messages})
    logs = [sum(m for (_, v), m in messages.items() if v == variable) for variable in variables]
    return np.concatenate([np.exp(log - np.logaddexp.reduce(log)) for log in logs])


def _started(factors, start):
    return {
        (f, v): start(size)
        for f, (scope, table) in enumerate(factors)
        for v, size in zip(scope, table.shape, strict=True)
    }

"""The thesis's parser: hierarchical Q-learning with state aggregation and image guidance.

An episode derives one facade. A state is a symbol and its span along its own axis. The other span
is aggregated away, so all floors meet the same states and learn one policy; and since a state
decides once in an episode, they get the same columns. A split's reward is the return of its head,
which may be a whole task of its own, and its next state is its rest.

Beyond the thesis, rewards are counted above those of the commonest class, which changes no optimum
but lets a window pay before its floor is in place. And each update replays the state's earlier
transitions, so that no action keeps a value that is out of date.
"""

from typing import NamedTuple

import numpy as np

from shapewise_core.arrays import Doubles, Floats, Ints
from shapewise_core.compute import progress
from shapewise_core.compute.jit import kernel
from shapewise_facade_parser.search.chart import (
    Chart,
    fills,
    list_moves,
    merit,
    most_moves,
    pack,
    unpack,
)
from shapewise_facade_parser.search.derivation import Derivation

_FIRST_EPSILON, _LAST_EPSILON = 1.0, 0.05
_FALLING_RATE = 0.015
"""Alpha for a reward below the estimate; above, it is 1. A poor return is more often the fault of
a sub-task that explored than of the action."""
_EPISODES_AT_ONCE = 200
_MOST_NODES = 1 << 18
_MOST_STATES = 1 << 20
_MOST_ACTIONS = 1 << 24


class Learned(NamedTuple):
    """The best of the episodes, or None if each met a dead end; and the return of each."""

    derivation: Derivation | None
    merit: float
    returns: Doubles


class _Tables(NamedTuple):
    """States get their number, from 1, and their run of actions when they are first met."""

    numbers: Ints
    """(symbol, start, stop)."""
    states: Ints
    """(state, column), with the columns below."""
    totals: Doubles
    """(state, 2): in this episode, the sum of its rewards and of the breadths that earned them."""
    values: Floats
    """Of each state, the greatest Q. That of an action is its reward plus its successor's value."""
    moves: Ints
    rewards: Floats
    """For each pixel of breadth. Minus infinity until the action has been tried."""
    successors: Ints
    odds: Floats
    """The running sum of the proposal's weights over a state's actions."""
    counts: Ints
    """Of states, of actions, and of nodes in the best derivation."""


_FIRST, _STOP, _GREEDY, _EPISODE, _TAKEN, _FIRST_NODE = range(6)


def learn(
    chart: Chart, guide: tuple[Doubles, Doubles] | None, *, episodes: int, seed: int = 0
) -> Learned:
    """Explore by the weights that `guide` gives the rows and columns, or without it uniformly."""
    weights = np.ones(chart.lines.shape)
    for axis, proposal in enumerate(guide or ()):
        weights[axis, : len(proposal)] = proposal / proposal.mean()
    totals = chart.sums[:, -1, -1]
    chart = chart._replace(sums=chart.sums - chart.sums[totals.argmax()])
    actions = _MOST_ACTIONS + most_moves(chart)
    tables = _Tables(  # Only the pages that get used take memory.
        np.zeros(chart.fits.shape[1:], np.int32),
        np.empty((_MOST_STATES, 6), np.int32),
        np.empty((_MOST_STATES, 2)),
        np.zeros(_MOST_STATES, np.float32),
        np.empty(actions, np.int32),
        np.empty(actions, np.float32),
        np.empty(actions, np.int32),
        np.empty(actions, np.float32),
        np.array([1, 0, 0], np.int32),
    )
    epsilons = np.geomspace(_FIRST_EPSILON, _LAST_EPSILON, episodes)
    epsilons[-1:] = 0
    returns, record = np.empty(episodes), -np.inf
    tree, best = Derivation.empty(_MOST_NODES), Derivation.empty(_MOST_NODES)
    seeds = np.random.default_rng(seed)
    for first in range(0, episodes, _EPISODES_AT_ONCE):
        progress.check()
        batch = slice(first, first + _EPISODES_AT_ONCE)
        stream = int(seeds.integers(1 << 31))
        record = _run(
            chart, weights, tables, first, epsilons[batch], stream, tree, best, record, returns
        )
    nodes = int(tables.counts[2])
    return Learned(
        best.first(nodes) if nodes else None, record + totals.max(), returns + totals.max()
    )


@kernel
def _run(
    chart: Chart,
    weights: Doubles,
    tables: _Tables,
    first: int,
    epsilons: Doubles,
    seed: int,
    tree: Derivation,
    best: Derivation,
    record: float,
    returns: Doubles,
) -> float:
    """Run episodes, keep in `best` any derivation that beats `record`, and give the new record."""
    np.random.seed(seed)  # numba's generator belongs to this thread alone.
    gains, states = np.empty(len(tree.symbols)), np.empty(len(tree.symbols), np.int32)
    for episode in range(first, first + len(epsilons)):
        nodes, complete = _derive(
            chart, weights, tables, episode, epsilons[episode - first], tree, states, gains
        )
        _back_up(chart, tables, tree, nodes, states, gains)
        returns[episode] = gains[0]
        if complete and gains[0] > record:
            record, tables.counts[2] = gains[0], nodes
            for node in range(nodes):
                best.symbols[node], best.parents[node] = tree.symbols[node], tree.parents[node]
                best.moves[node] = tree.moves[node]
                for end in range(4):
                    best.boxes[node, end // 2, end % 2] = tree.boxes[node, end // 2, end % 2]
    return record


@kernel
def _derive(
    chart: Chart,
    weights: Doubles,
    tables: _Tables,
    episode: int,
    epsilon: float,
    tree: Derivation,
    states: Ints,
    gains: Doubles,
) -> tuple[int, bool]:
    """Grow one tree, noting each node's state and reward. Gives its size, and if it is whole."""
    symbols, parents, moves, boxes = tree
    lines, sums, heads, rests = chart.lines, chart.sums, chart.heads, chart.rests
    table = tables.states
    symbols[0], parents[0] = chart.axiom, -1
    for axis in range(2):
        boxes[0, axis, 0], boxes[0, axis, 1] = 0, chart.ends[axis]
    node, nodes, complete = -1, 1, True
    while (node := node + 1) < nodes:
        symbol, states[node], moves[node] = symbols[node], 0, 0
        y0, y1, x0, x1 = boxes[node, 0, 0], boxes[node, 0, 1], boxes[node, 1, 0], boxes[node, 1, 1]
        if symbol < chart.axiom:
            gains[node] = merit(sums, symbol, y0, y1, x0, x1)
            continue
        axis = chart.axes[symbol]
        start, stop = boxes[node, axis, 0], boxes[node, axis, 1]
        area = float(lines[0, y1] - lines[0, y0]) * (lines[1, x1] - lines[1, x0])

        # A free choice among classes needs no learning: its rewards can be read.
        move, most = 0, -np.inf
        for rule in range(chart.first_rules[symbol], chart.first_rules[symbol + 1]):
            if rests[rule] >= 0 or heads[rule] >= chart.axiom or chart.tied[symbol]:
                move = 0
                break
            reward = merit(sums, heads[rule], y0, y1, x0, x1) - chart.penalties[rule] * area
            if reward > most and fills(chart.limits, rule, start, stop):
                move, most = pack(rule, stop), reward
        if not move:
            state = tables.numbers[symbol, start, stop]
            if not state:
                state = _open(chart, weights, tables, symbol, start, stop)
            if state and table[state, _FIRST] < table[state, _STOP]:
                states[node] = state
                if table[state, _EPISODE] != episode:
                    table[state, _EPISODE], table[state, _FIRST_NODE] = episode, node
                    table[state, _TAKEN] = _choose(table, tables.odds, state, epsilon)
                move = tables.moves[table[state, _TAKEN]]
        if not move or nodes + 2 > len(symbols):
            gains[node], complete = -area, False
            continue

        rule, cut = unpack(move)
        moves[node], gains[node] = move, -chart.penalties[rule] * area
        if rests[rule] >= 0:
            gains[node] -= chart.cut_cost * area / (lines[axis, stop] - lines[axis, start])
        for part in range(1 + (rests[rule] >= 0)):
            symbols[nodes], parents[nodes] = rests[rule] if part else heads[rule], node
            boxes[nodes, 0, 0], boxes[nodes, 0, 1] = y0, y1
            boxes[nodes, 1, 0], boxes[nodes, 1, 1] = x0, x1
            boxes[nodes, axis, 1 - part] = cut
            nodes += 1
    return nodes, complete


@kernel
def _open(
    chart: Chart, weights: Doubles, tables: _Tables, symbol: int, start: int, stop: int
) -> int:
    """Number a new state and list its actions; 0 if the tables are full."""
    state, first = tables.counts[0], tables.counts[1]
    if state == _MOST_STATES or first > _MOST_ACTIONS:
        return 0
    last = first + list_moves(chart, symbol, start, stop, tables.moves[first:])
    total = 0.0
    for action in range(first, last):
        _, cut = unpack(tables.moves[action])
        # Short heads are proposed more often, since long ones would skip most states.
        total += weights[chart.axes[symbol], cut] / (cut - start) if cut < stop else 0.5
        tables.odds[action], tables.rewards[action], tables.successors[action] = total, -np.inf, 0
    tables.states[state, _FIRST], tables.states[state, _STOP] = first, last
    tables.states[state, _GREEDY] = tables.states[state, _EPISODE] = -1
    tables.totals[state, 0] = tables.totals[state, 1] = 0
    tables.numbers[symbol, start, stop], tables.counts[0], tables.counts[1] = state, state + 1, last
    return int(state)


@kernel(inline=True)
def _choose(states: Ints, odds: Floats, state: int, epsilon: float) -> int:
    """Equation 5.19."""
    if states[state, _GREEDY] >= 0 and np.random.random() >= epsilon:
        return int(states[state, _GREEDY])
    low, high = states[state, _FIRST], states[state, _STOP] - 1
    drawn = np.random.random() * odds[high]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if odds[middle] <= drawn else (low, middle)
    return int(low)


@kernel
def _back_up(
    chart: Chart, tables: _Tables, tree: Derivation, nodes: int, states: Ints, gains: Doubles
) -> None:
    """Sum `gains` up the tree, and apply equation 5.18 to each state, the last first."""
    table, totals, values = tables.states, tables.totals, tables.values
    rewards, successors = tables.rewards, tables.successors
    symbols, parents, _, boxes = tree
    rests = np.zeros(nodes, np.int32)
    for node in range(nodes - 1, -1, -1):
        if node:
            gains[parents[node]] += gains[node]
            rests[parents[node]] = max(rests[parents[node]], node)
        state = states[node]
        if not state:
            continue
        axis, rest, following, later = chart.axes[symbols[node]], rests[node], 0, 0.0
        if rest and states[rest] and chart.axes[symbols[rest]] == axis:
            following, later = states[rest], gains[rest]
        near, far = boxes[node, 1 - axis, 0], boxes[node, 1 - axis, 1]
        totals[state, 0] += gains[node] - later
        totals[state, 1] += chart.lines[1 - axis, far] - chart.lines[1 - axis, near]
        if node != table[state, _FIRST_NODE]:
            continue

        reward = totals[state, 0] / totals[state, 1]
        totals[state, 0] = totals[state, 1] = 0
        taken = table[state, _TAKEN]
        old = rewards[taken]
        rewards[taken] = reward if reward > old else old + _FALLING_RATE * (reward - old)
        successors[taken] = following
        greedy, most = taken, np.float32(-np.inf)
        for action in range(np.uintp(table[state, _FIRST]), np.uintp(table[state, _STOP])):
            value = rewards[action] + values[np.uintp(successors[action])]
            if value > most:
                greedy, most = np.int32(action), value
        table[state, _GREEDY], values[state] = greedy, most

import threading
import weakref

import pytest

from shapewise_core.compute import parallel, progress
from shapewise_core.errors import CancelledError


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setattr(parallel, "threads", lambda: 3)


def test_nested_maps_keep_their_order():
    def row(y):
        return parallel.map(lambda x: (y, x), range(5))

    assert parallel.map(row, range(7)) == [[(y, x) for x in range(5)] for y in range(7)]


def test_items_run_side_by_side():
    meeting = threading.Barrier(2, timeout=60)
    assert sorted(parallel.map(lambda _: meeting.wait(), range(2))) == [0, 1]


def test_one_thread_means_the_callers(monkeypatch):
    monkeypatch.setattr(parallel, "threads", lambda: 1)
    assert set(parallel.map(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_a_nested_map_keeps_nothing_alive_while_the_pool_is_busy():
    meeting = threading.Barrier(2, timeout=60)

    def outer(_):
        meeting.wait()
        results = [weakref.ref(result) for result in parallel.map(lambda _: set(), range(9))]
        return [result() for result in results]

    assert parallel.map(outer, range(2)) == [[None] * 9] * 2


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel.map(lambda x: 1 / x, range(-20, 20))


def test_cancelling_stops_every_thread():
    done = []
    with progress.watching(cancelled=lambda: len(done) >= 5), pytest.raises(CancelledError):
        parallel.map(done.append, range(1000))
    assert len(done) < 10


@pytest.mark.parametrize(
    ("length", "expected"),
    [(0, [(0, 0)]), (9, [(0, 4), (4, 9)]), (30, [(0, 10), (10, 20), (20, 30)])],
)
def test_spans(length, expected):
    assert parallel.spans(length, at_least=4) == expected


def test_portions_nest():
    heard = []
    with (
        progress.watching(lambda stage, fraction: heard.append((stage, fraction))),
        progress.portion(0.5, 1),
        progress.portion(0, 0.5),
    ):
        list(progress.track("ab", "letters"))
    assert heard == [("letters", 0.5), ("letters", 0.625), ("letters", 0.75)]

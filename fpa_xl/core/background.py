"""Threads. numpy, zlib, the workbook reader and the tree let go of the interpreter's lock, so two cores help."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Made = TypeVar("Made")

THREADS = 2  # more would mostly wait for the lock, and each holds its own arrays
_libraries = cache(ThreadpoolController)  # finding them takes longer than checking a few rows


def background() -> Executor:
    """One thread that does its jobs in turn. Leaving its `with` block waits for them."""
    return ThreadPoolExecutor(1)


def in_parallel(job: Callable[[Item], Made], items: Iterable[Item], threads: int = THREADS) -> list[Made]:
    """The results, in the order of the items."""
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(job, items))


def once(job: Callable[[], Made]) -> Callable[[], Made]:
    """A job that is done when it is first asked for. A thread that asks meanwhile waits for it."""
    lock, done = Lock(), cache(job)

    def result() -> Made:
        with lock:
            return done()

    return result


def one_blas_thread() -> AbstractContextManager[object]:
    """Our matrices are small, and the idle threads of numpy's linear algebra would spin."""
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit

"""Running independent tasks on threads, in bounded memory."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def stream(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Generator[Result, None, None]:
    """Yield each task's result in order, starting only a few tasks ahead of the consumer.

    An error or Ctrl-C cancels the waiting tasks, and no thread outlives the iterator.
    """
    pool = ThreadPoolExecutor(threads)
    running: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_all(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> list[Result]:
    """Every task's result, in order, for results small enough to keep."""
    tasks = list(tasks)
    if threads == 1 or len(tasks) < 2:
        return [work(task) for task in tasks]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    waiting = deque(enumerate(tasks))

    def take_tasks() -> None:
        try:
            while True:
                try:
                    place, task = waiting.popleft()
                except IndexError:
                    return
                results[place] = work(task)
        except BaseException as error:
            errors.append(error)
            waiting.clear()

    # The caller works too. For the short tasks of a query, that costs half as much as a pool.
    helpers = [threading.Thread(target=take_tasks) for _ in range(min(threads, len(tasks)) - 1)]
    try:
        for helper in helpers:
            helper.start()
        take_tasks()
    finally:
        waiting.clear()
        for helper in helpers:
            if helper.ident is not None:
                helper.join()
    if errors:
        raise errors.pop(0)
    return [results[place] for place in range(len(tasks))]


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]

"""A local worker's process: tasks in on its standard input, results out on its standard output."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress

from scenescope.batch.attempt import attempt


def main() -> None:
    channel, sys.stdout = sys.stdout.buffer, sys.stderr
    orders: queue.SimpleQueue[tuple[bytes, str]] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                orders.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the parent is gone, so nobody wants the result

    threading.Thread(target=listen, daemon=True).start()
    while True:
        pickle.dump(attempt(*orders.get()), channel)
        channel.flush()


if __name__ == "__main__":
    main()

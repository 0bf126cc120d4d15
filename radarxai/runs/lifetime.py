"""Helper processes that end with the process that started them."""

import os
import threading
import time
from contextlib import suppress

import psutil


def end_with(pid: int) -> None:
    """End this process when that one ends. A kill would otherwise leave it working."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(pid)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

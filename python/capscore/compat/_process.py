"""Giving this process's place to another program."""

import os
import signal
import sys


def hand_over(command: list[str], environment: dict[str, str]) -> int:
    """Run `command` with this process's streams. If this returns, it is with the exit status."""
    return (_become if os.name == "posix" else _wait_for)(command, environment)


def _become(command: list[str], environment: dict[str, str]) -> int:
    """Replace this process, so that signals and the exit status need no passing on."""
    sys.stdout.flush()
    # Python ignores these two, and the command would inherit that.
    ignored = [getattr(signal, name) for name in ("SIGPIPE", "SIGXFSZ")]
    usual = {number: signal.signal(number, signal.SIG_DFL) for number in ignored}
    try:
        os.execvpe(command[0], command, environment)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


def _wait_for(command: list[str], environment: dict[str, str]) -> int:
    """For Windows, where a process cannot be replaced. The console sends Ctrl-C to both."""
    import shutil
    import subprocess

    usual = signal.signal(signal.SIGINT, lambda number, frame: None)
    try:
        # Windows looks beside this program's own Python first, and would miss an environment's.
        program = shutil.which(command[0]) or command[0]
        return subprocess.call([program, *command[1:]], env=environment)
    finally:
        signal.signal(signal.SIGINT, usual)

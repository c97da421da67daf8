"""A process that imports scripts' libraries once, and runs each script in a fork of itself."""

import ast
import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import subprocess
import sys
import traceback
from collections.abc import Mapping
from pathlib import Path


class Parent:
    """Started by the shell command `python`. It ends with the process that made it."""

    def __init__(self, python: str, variables: Mapping[str, str]) -> None:
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            # With a socket for its input, bash would read the user's .bashrc.
            command = ["bash", "--norc", "-c", f"{python} -P -m {__name__}"]
            environment = {**os.environ, **variables}
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), env=environment)

    def run(self, script: str, temporary: str | None = None) -> int:
        """The script's exit status."""
        reading, writing = os.pipe()
        with open(reading) as status:
            with open(writing, "w"):
                socket.send_fds(self.socket, [json.dumps([script, temporary]).encode()], [writing])
            # A job that is killed says nothing.
            return int(status.read() or 128 + signal.SIGKILL)


def _import_libraries(script: str) -> None:
    """Whatever goes wrong here goes wrong again in the job, which has a log."""
    for node in ast.walk(ast.parse(Path(script).read_bytes())):
        if isinstance(node, ast.ImportFrom) and str(node.module).startswith("virtual_contrast"):
            with contextlib.suppress(Exception):
                importlib.import_module(str(node.module))
    if "torch" in sys.modules:
        # PyTorch would load it with the first optimiser.
        importlib.import_module("torch._dynamo")
    # A job must run the code that it finds on disk, which is the code that it checks.
    for name in [name for name in sys.modules if name.startswith("virtual_contrast")]:
        del sys.modules[name]
    gc.freeze()


def _run(script: str) -> int:
    try:
        runpy.run_path(script, run_name="__main__")
    except SystemExit as stop:
        return int(bool(stop.code))
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _serve() -> None:
    requests = socket.socket(fileno=os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while (request := socket.recv_fds(requests, 2**14, 1))[0]:
        (script, temporary), (status,) = json.loads(request[0]), request[1]
        _import_libraries(script)
        if not os.fork():
            requests.close()
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            os.environ.update({"TMPDIR": temporary} if temporary else {})
            result = _run(script)
            with contextlib.suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
            with contextlib.suppress(OSError):
                os.write(status, str(result).encode())
            os._exit(result)
        os.close(status)


if __name__ == "__main__":
    _serve()
    # Tearing PyTorch down takes a second, during which the run would not end.
    os._exit(0)

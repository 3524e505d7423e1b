"""Runs commands in a network namespace that has loopback alone, where one port leads to the test's site."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import threading

import pytest

# Inside the namespace: open the port, hand it to the test, and become the command.
LISTEN = """
import os, socket, sys
with socket.socket(fileno=int(sys.argv[1])) as test:
    with socket.create_server(("127.0.0.1", int(sys.argv[2]))) as listener:
        socket.send_fds(test, [b"."], [listener.fileno()])
os.execvp(sys.argv[3], sys.argv[3:])
"""


def unshare():
    if not sys.platform.startswith("linux") or not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("A network namespace needs Linux, unshare and ip")
    command = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    command += ["sh", "-ec", 'ip link set lo up; exec "$@"', "sh"]
    if (probe := subprocess.run([*command, "true"], capture_output=True, text=True)).returncode:
        pytest.skip(f"No network namespace can be made: {probe.stderr.strip()}")
    return command


def run_isolated(port, command, **options):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        inside = [*unshare(), sys.executable, "-IS", "-c", LISTEN, str(theirs.fileno()), str(port)]
        in_background(forward, ours, port)
        return subprocess.run([*inside, *command], pass_fds=[theirs.fileno()], **options)


def forward(channel, port):
    (descriptor,) = socket.recv_fds(channel, 1, 1)[1]
    listener = socket.socket(fileno=descriptor)
    while True:
        in_background(join, listener.accept()[0], port)


def join(client, port):
    with client, socket.create_connection(("127.0.0.1", port)) as site:
        in_background(copy, site, client)
        copy(client, site)


def copy(source, target):
    with contextlib.suppress(OSError):
        while chunk := source.recv(65_536):
            target.sendall(chunk)
        target.shutdown(socket.SHUT_WR)


def in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()

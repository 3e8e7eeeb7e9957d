"""Measures the private network and credentials against direct connections, in a network namespace of its own.

`./dev bench network` calls run(). This file is also the program in that namespace, which has the servers, and the client.
"""
import http.client
import json
import os
import socket
import ssl
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

import network
from timing import AGENT, Bench

ADDRESS, NAME, BLOCKS_PORT = "192.0.2.10", "site.test", 9000
Figures = dict[str, float]


def stream_replies(connection: socket.socket, context: ssl.SSLContext) -> None:
    """Starts an endless reply to each connection's request."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with context.wrap_socket(connection, server_side=True) as client:
        client.recv(65536)
        client.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n6\r\ndata:\n\r\n")
        try:
            client.recv(1)
        except OSError:
            pass


def start_servers() -> None:
    subprocess.run(f"""ip link set lo up && ip address add {ADDRESS} dev lo &&
        echo '{ADDRESS} {NAME}' >../hosts && mount --bind ../hosts /etc/hosts &&
        openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ../key -out site.pem -subj /CN=site \
          -addext subjectAltName=DNS:{NAME} 2>/dev/null""", shell=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("site.pem", "../key")
    blocks, replies = (socket.create_server((ADDRESS, port), backlog=1024) for port in (BLOCKS_PORT, 443))

    def accept_requests() -> None:
        while True:
            threading.Thread(target=stream_replies, args=(replies.accept()[0], context), daemon=True).start()

    threading.Thread(target=network.serve, args=(blocks,), daemon=True).start()
    threading.Thread(target=accept_requests, daemon=True).start()


def transfer(blocks: int) -> float:
    """The milliseconds from before the look-up until the server has sent `blocks` and closed."""
    start = time.perf_counter()
    connection = socket.create_connection((NAME, BLOCKS_PORT))
    connection.sendall(b"%d" % blocks)
    network.receive(connection, blocks)
    return (time.perf_counter() - start) * 1000


def client() -> None:
    """Prints its figures while it holds 500 streams open, and ends when its input does."""
    context = ssl.create_default_context()
    streams, first_bytes = [], []
    for _ in range(500):
        start = time.perf_counter()
        connection = http.client.HTTPSConnection(NAME, context=context)
        connection.request("GET", "/", headers={"x-api-key": os.environ["API_KEY"]})
        reply = connection.getresponse()
        assert reply.read(1) == b"d"
        first_bytes.append((time.perf_counter() - start) * 1000)
        streams.append((connection, reply))
    blocks = 8192
    print(json.dumps({"cold": first_bytes[0], "first byte": statistics.median(first_bytes),
                      "connect": statistics.median(transfer(0) for _ in range(500)),
                      "rate": blocks * len(network.BLOCK) / transfer(blocks) / 1e6}), flush=True)
    sys.stdin.read()


def observe(launcher: list[str]) -> Figures:
    with subprocess.Popen([*launcher, "/usr/bin/python3", "-B", __file__, "client"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        figures: Figures = json.loads(process.stdout.readline())
        if launcher:
            proxy = int(subprocess.check_output(["pgrep", "-P", str(process.pid), "-x", "dshc-proxy"]))
            figures["memory"] = network.peak_memory(proxy)
    return figures


def compare(dshc: str, policy: str) -> None:
    """Prints the medians of five turns, direct and confined."""
    start_servers()
    os.environ["SSL_CERT_FILE"] = str(Path("site.pem").resolve())
    turns = [(observe([]), observe([dshc, "run", policy, "--"])) for _ in range(5)]
    print(json.dumps([{name: statistics.median(each[name] for each in side) for name in side[0]} for side in zip(*turns)]))


def run(bench: Bench) -> None:
    bench.environment.update(API_KEY="decoy-Key0123456789", PATH="/usr/bin:/bin:/usr/sbin:/sbin")
    rules = [*AGENT.read_text().splitlines(), f'allow connect "{NAME}"', f'allow read "{Path(__file__).parent}"']
    plain = bench.write("plain.dsh", rules)
    keyed = bench.write("keyed.dsh", [*rules, f'credential API_KEY for "https://{NAME}"'])
    direct, confined = json.loads(bench.call(["unshare", "-rnm", "/usr/bin/python3", "-B", __file__, bench.dshc, keyed]))
    bench.report("a transparent connection, against a direct one", f"{confined['rate']:.1f} of {direct['rate']:.1f} GB/s",
                 "half", confined["rate"] >= direct["rate"] / 2)
    for label, name, most in (("what it adds to connecting by name", "connect", 2),
                              ("what a credential adds to the first byte of a streamed reply", "first byte", 10),
                              ("the same for a run's first request", "cold", 10)):
        added = confined[name] - direct[name]
        bench.report(label, f"{added:.1f} ms", f"{most} ms", added < most)
    bench.report("the proxy with 500 streams that use a credential", f"{confined['memory']:.0f} MB", "100 MB",
                 confined["memory"] < 100)
    added = bench.added([[bench.dshc, "run", policy, "--", "/bin/true"] for policy in (plain, keyed)])
    bench.report("what a credential adds to `run`", f"{added:.1f} ms", "10 ms", added < 10)


if __name__ == "__main__":
    client() if sys.argv[1] == "client" else compare(*sys.argv[1:])

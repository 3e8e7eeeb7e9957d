"""Load for the proxy, from and to this process on loopback."""
import socket
import threading
import time
from pathlib import Path

BLOCK = bytes(1 << 18)


def send_blocks(connection: socket.socket) -> None:
    with connection:
        for _ in range(int(connection.recv(16) or 0)):
            connection.sendall(BLOCK)


def serve(server: socket.socket) -> None:
    """Each client says how many blocks it wants."""
    while True:
        threading.Thread(target=send_blocks, args=(server.accept()[0],), daemon=True).start()


def connected(proxy: int | None, port: int) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", proxy or port))
    if proxy:
        connection.sendall(f"CONNECT 127.0.0.1:{port} HTTP/1.1\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 200")
    return connection


def receive(connection: socket.socket, blocks: int) -> None:
    buffer, total = bytearray(len(BLOCK)), 0
    with connection:
        while size := connection.recv_into(buffer):
            total += size
    assert total == blocks * len(BLOCK)


def rate(proxy: int | None, port: int) -> float:
    """Gigabytes a second."""
    blocks, connection, start = 8192, connected(proxy, port), time.perf_counter()
    connection.sendall(b"%d" % blocks)
    receive(connection, blocks)
    return blocks * len(BLOCK) / (time.perf_counter() - start) / 1e9


def peak_with_connections(process: int, proxy: int, port: int, count: int) -> float:
    """The proxy's peak memory in megabytes, with a megabyte under way on every connection."""
    connections = [connected(proxy, port) for _ in range(count)]
    for connection in connections:
        connection.sendall(b"4")
    for connection in connections:
        receive(connection, 4)
    return peak_memory(process)


def peak_memory(process: int) -> float:
    """In megabytes."""
    return int(Path(f"/proc/{process}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

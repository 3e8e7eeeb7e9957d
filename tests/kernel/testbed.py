"""A network of the tests' own: namespaces with no route out, servers on their loopback, and their own names."""
import http.server
import json
import os
import socket
import socketserver
import ssl
import subprocess
import sys
import textwrap
import threading
import unittest
from pathlib import Path

DSHC, ROOT = os.environ["DSHC"], Path.cwd().parent
# The first three addresses are reserved for documentation, and dshc treats them as public.
SITE, OTHER, SITE6, PRIVATE = "192.0.2.10", "198.51.100.7", "2001:db8::10", "10.1.2.3"
HOSTS = {"site.test": SITE, "a.sub.test": SITE, "other.test": OTHER, "six.test": SITE6, "private.test": PRIVATE,
         "local.test": "127.0.0.1", "zero.test": "0.0.0.0", "mapped.test": f"::ffff:{PRIVATE}"}
BASE = 'use "std/base"\nallow write "$WORKSPACE", "$TMPDIR"\nallow connect, listen none\n'
AS_USER = ["unshare", "--map-user=1000", "--map-group=1000"]
# The questions that the DNS server got, and the requests that the web servers answered, in the current test.
asked, served = [], []


class Dns(socketserver.BaseRequestHandler):
    """A DNS server that adds each question to `asked`. It knows `dns.test`, and no other name."""

    def handle(self):
        query, channel = self.request
        end = query.index(0, 12) + 5
        asked.append(query[12:end])
        known = query[12:end].lower().startswith(b"\3dns\4test\0")
        record = b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(SITE) if known and query[end - 3] == 1 else b""
        header = query[:2] + (b"\x81\x80" if known else b"\x81\x83") + bytes([0, 1, 0, bool(record), 0, 0, 0, 0])
        channel.sendto(header + query[12:end] + record, self.client_address)


class Site(http.server.SimpleHTTPRequestHandler):
    """Serves ROOT/www, echoes what is posted, and adds each request to `served`."""
    protocol_version = "HTTP/1.1"

    def __init__(self, *arguments):
        super().__init__(*arguments, directory=ROOT / "www")

    def log_request(self, *_):
        served.append((self.connection.getsockname()[0].removeprefix("::ffff:"), self.requestline, self.headers))

    def log_error(self, *_):
        pass

    def do_POST(self):
        body = b""
        if "Content-Length" in self.headers:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        while "Transfer-Encoding" in self.headers and (size := int(self.rfile.readline(), 16)):
            body += self.rfile.read(size + 2)[:-2]
        self.send_response(200)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)


class Server(socketserver.ThreadingTCPServer):
    address_family, daemon_threads, request_queue_size = socket.AF_INET6, True, 1024

    def handle_error(self, *_):
        pass


def serve(server):
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def certified(name, hosts, authority="authority"):
    """A TLS context with a certificate for `hosts`, as x509v3_config(5) lists them, from ROOT/AUTHORITY.pem."""
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    if not (ROOT / f"{authority}.pem").exists():
        subprocess.run(f"{request} -keyout {authority}.key -out {authority}.pem -subj /CN={authority}", shell=True,
                       cwd=ROOT, check=True, capture_output=True)
    subprocess.run(f"{request} -keyout {name}.key -out {name}.pem -subj /CN={name} -CA {authority}.pem "
                   f"-CAkey {authority}.key -addext subjectAltName={hosts} -addext basicConstraints=CA:FALSE",
                   shell=True, cwd=ROOT, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(ROOT / f"{name}.pem", ROOT / f"{name}.key")
    return context


def serve_tls(server, context):
    """Each handshake is made in its connection's thread, so one that fails holds up no other."""
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return serve(server)


def enter():
    """Starts this program again in namespaces of its own, and sets up addresses, names and servers there."""
    if "TESTBED" not in os.environ:
        os.execvpe("unshare", ["unshare", "-rnm", sys.executable, "-B", *sys.argv], {**os.environ, "TESTBED": "1"})
    commands = ["link set lo up", *(f"address add {each} dev lo" for each in (SITE, OTHER, SITE6, PRIVATE))]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
    hosts = "".join(f"{address} {name}\n" for name, address in {"localhost": "127.0.0.1", **HOSTS}.items())
    for name, text in {"hosts": hosts, "resolv.conf": "nameserver 127.0.0.1\n",
                       "nsswitch.conf": "passwd: files\nhosts: files dns\n"}.items():
        (ROOT / name).write_text(text)
        subprocess.run(["mount", "--bind", ROOT / name, f"/etc/{name}"], check=True)
    (ROOT / "www").mkdir()
    (ROOT / "www/page").write_text("the page\n")
    serve(socketserver.UDPServer(("127.0.0.1", 53), Dns))
    for port in (80, 8080):
        serve(Server(("::", port), Site))


def read_all(connection):
    received = b""
    try:
        while part := connection.recv(65536):
            received += part
    except ConnectionResetError:
        pass
    return received


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        asked.clear()
        served.clear()

    def command(self, rules, script, options=(), base=BASE):
        """The command that runs `script` under `dshc run`, as a user who is not root even in the namespace."""
        (ROOT / "policy.dsh").write_text(base + rules)
        return [*AS_USER, DSHC, "run", ROOT / "policy.dsh", *options, "--", "sh", "-c", script]

    def inside(self, rules, script, options=(), base=BASE, lacking=None, **variables):
        """Runs `script` in a sandbox, and prints what happened, for unittest to show if the test fails.

        `lacking` is a feature that the machine is to be without; see the prober.
        """
        command = self.command(rules, script, options, base)
        if lacking:
            command[3:3] = [os.environ["PROBER"], "--lack", lacking, "--"]
        result = subprocess.run(command, capture_output=True, text=True,
                                env={**os.environ, **variables}, timeout=60, stdin=subprocess.DEVNULL)
        print(f"rules: {rules}\noptions: {options}\nscript: {script}\nstatus: {result.returncode}\n"
              f"stdout: {result.stdout}\nstderr: {result.stderr}")
        return result

    def python(self, rules, program, *arguments, **settings):
        """Runs a Python program in a sandbox, and returns its output."""
        Path("program.py").write_text(textwrap.dedent(program))
        result = self.inside(rules, "/usr/bin/python3 -u program.py", *arguments, **settings)
        self.assertEqual(result.returncode, 0)
        return result.stdout

    def assert_ends_with(self, data, ending, tried=None):
        self.assertEqual(data[-len(ending):], ending, tried)

    def started(self, command, **variables):
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   text=True, env={**os.environ, **variables})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def proxy(self, rules, *options, **variables):
        """Starts `dshc proxy`, and returns a function that opens a connection to it and sends some bytes."""
        (ROOT / "proxy.dsh").write_text(BASE + rules)
        process = self.started([DSHC, "proxy", ROOT / "proxy.dsh", "-q", *options], **variables)
        self.port = int(process.stdout.readline().rpartition(":")[2])

        def send(data):
            connection = socket.create_connection(("127.0.0.1", self.port), timeout=30)
            self.addCleanup(connection.close)
            connection.sendall(data)
            return connection
        return send

    def events(self, name):
        return [json.loads(line) for line in (ROOT / name).read_text().splitlines()]

"""The proxy, tried with real clients: as part of `dshc run`, and alone as `dshc proxy`.

proxy_test.cpp runs this file. testbed.py makes the private network and its servers.
"""
import json
import os
import signal
import socket
import socketserver
import ssl
import struct
import subprocess
import unittest
from pathlib import Path

from testbed import DSHC, OTHER, PRIVATE, ROOT, SITE, SITE6, Case, Server, Site, asked, enter, read_all, serve, served

NODE = """
const proxy = new URL(process.env.https_proxy);
require("http").request({host: proxy.hostname, port: proxy.port, method: "CONNECT", path: "site.test:443"})
  .on("connect", (_, socket) => require("https").get("https://site.test/page", {
    createConnection: options => require("tls").connect({...options, socket}), ca: require("fs").readFileSync("site.pem")},
    response => response.pipe(process.stdout))).end();
"""


def status_of(connection):
    return int(connection.recv(65536).split()[1])


def connect(target):
    return f"CONNECT {target} HTTP/1.1\r\n\r\n".encode()


class UnderRun(Case):
    def test_real_clients_reach_a_named_host_over_tls_that_is_not_opened(self):
        subprocess.run(f"""set -e; openssl req -x509 -newkey ed25519 -nodes -keyout {ROOT}/key -out site.pem \
            -subj /CN=site.test -addext subjectAltName=DNS:site.test 2>/dev/null
            cd {ROOT}/www; git init -q r; cd r; echo cloned >f; git add f
            git -c user.name=t -c user.email=t@example.com commit -qm m; git update-server-info""",
                       shell=True, check=True)
        context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Server(("::", 443), Site)
        context.load_cert_chain("site.pem", ROOT / "key")
        server.socket = context.wrap_socket(server.socket, server_side=True)
        serve(server)
        Path("get.js").write_text(NODE)
        for target in ("linux", "bwrap"):
            result = self.inside('allow connect "https://site.test", "http://site.test"', """set -e
                export SSL_CERT_FILE=site.pem CURL_CA_BUNDLE=site.pem GIT_SSL_CAINFO=$PWD/site.pem
                curl -sS http://site.test/page https://SITE.test/page
                curl -sS -x "socks5h://${http_proxy#*//}" https://site.test/page
                /usr/bin/python3 -c 'import urllib.request as r; print(r.urlopen("https://site.test/page").read())'
                node get.js
                git clone -q https://site.test/r/.git "$TMPDIR/r"; cat "$TMPDIR/r/f" """, ["-t", target])
            self.assertEqual(result.stdout, "the page\n" * 3 + "b'the page\\n'\nthe page\ncloned\n", f"on {target}")

    def test_nothing_else_gets_out_and_no_other_name_is_looked_up(self):
        result = self.inside('allow connect "site.test:80", "dns.test:80"', f"""
            curl -s http://secret.test/; curl -s http://site.test:8080/
            curl -sf --noproxy '*' http://{SITE}/page http://site.test:8080/page http://leak.test/ http://127.0.0.1/page
            curl -s http://dns.test/page""")
        self.assertEqual(result.stdout, "[sandbox: connection to secret.test:80 denied under default mode]\n"
                         "[sandbox: connection to site.test:8080 denied under default mode]\nthe page\n")
        self.assertEqual(len(served), 1, served)
        self.assertTrue(asked and all(b"\3dns" in question for question in asked), asked)

    def test_a_loopback_port_is_reached_by_a_plain_client_and_its_neighbour_is_not(self):
        script = """curl -sf http://localhost/page; curl -sf 'http://[::1]/page'; curl -sf http://127.0.0.1:8080/page"""
        self.assertEqual(self.inside('allow connect "localhost:80"', script).stdout, "the page\n" * 2)
        everything = self.inside('allow connect "localhost"', script)
        self.assertEqual(everything.stdout, "the page\n" * 3)
        self.assertNotIn("[proxy-limit]", everything.stderr)

    def test_the_resolver_loads_nothing_that_the_command_wrote(self):
        result = self.inside('allow connect "site.test:80"', "echo junk >libc.so.6; curl -s http://site.test/page; rm libc*",
                             LD_LIBRARY_PATH=os.getcwd())
        self.assertEqual(result.stdout, "the page\n")

    def test_what_a_command_sends_last_arrives(self):
        with socket.create_server(("127.0.0.1", 5432)) as server:
            self.inside('allow connect "localhost:5432"', """/usr/bin/python3 -c '
import os, socket; socket.create_connection(("localhost", 5432)).sendall(b"x" * 100000) or os._exit(0)'""")
            server.settimeout(5)
            with server.accept()[0] as connection:
                self.assertEqual(len(read_all(connection)), 100000)

    def test_a_server_inside_is_reached_from_the_hosts_loopback_only(self):
        process = self.started(self.command('allow listen, connect "localhost:3000"', """exec /usr/bin/python3 -uc '
import socket
servers = [socket.create_server(("127.0.0.1", port)) for port in (3000, 3001)]
print("ready")
servers[0].accept()[0].sendall(b"inside")'"""))
        self.assertEqual(process.stdout.readline(), "ready\n")
        for address in (("127.0.0.1", 3001), (SITE, 3000)):
            self.assertRaises(ConnectionRefusedError, socket.create_connection, address)
        self.assertIn("port 3000 cannot be opened", self.inside('allow listen "localhost:3000"', "true").stderr)
        with socket.create_connection(("::1", 3000), timeout=30) as connection:
            self.assertEqual(read_all(connection), b"inside")

    def test_the_network_is_closed_if_the_proxy_dies(self):
        fetch = "curl -sf http://site.test/page http://localhost/page"
        process = self.started(self.command('allow connect "site.test:80", "localhost:80"',
                                            f"{fetch}; read -r _; {fetch} || echo closed"))
        self.assertEqual([process.stdout.readline() for _ in range(2)], ["the page\n"] * 2)
        children = subprocess.check_output(["pgrep", "-P", str(process.pid), "-x", "dshc-proxy"])
        os.kill(int(children), signal.SIGKILL)
        print(file=process.stdin, flush=True)
        self.assertEqual((process.stdout.read(), process.wait()), ("closed\n", 0))

    def test_the_engagement_fetches_in_scope_while_its_files_stay_frozen(self):
        log = ROOT / "engagement.log"
        result = self.inside("", f"curl -s http://{SITE}/page http://192.0.2.1/; echo x >loot", base=(
            ROOT / "engagement.dsh").read_text(), options=["--audit", log, "--mark-denials"])
        self.assertEqual(result.stdout, "the page\n[sandbox: connection to 192.0.2.1:80 denied under read-only mode]\n")
        self.assertIn("[sandbox: connection to 192.0.2.1:80 denied under read-only mode]", result.stderr)
        self.assertIn("[sandbox: file access denied under read-only mode]", result.stderr)
        self.assertFalse(Path("loot").exists(), "the command made the file `loot` in read-only mode")
        self.assertEqual([(each["endpoint"], each["allowed"]) for each in self.events(log) if "endpoint" in each],
                         [(f"{SITE}:80", True), ("192.0.2.1:80", False)])

    def test_verify_tries_the_proxy_and_landlock_alone_refuses(self):
        rules = 'allow connect "site.test:443", "localhost:5433"\nallow listen "localhost:3002"'
        self.assertEqual(self.inside(rules, "echo ran", ["-t", "landlock"]).returncode, 125)
        report = json.loads(subprocess.run([DSHC, "verify", ROOT / "policy.dsh", "--format", "json"],
                                           capture_output=True).stdout)
        self.assertEqual(report["verdict"], "verified", [each for each in report["checks"] if not each["passed"]])
        self.assertEqual({each["observed"] for each in report["checks"] if each["action"] == "connect-proxy"},
                         {"allowed", "denied"})


class Alone(Case):
    def test_names_addresses_blocks_and_ports(self):
        cases = {
            'allow connect "*.sub.test:80", "six.test:80"': {
                "a.sub.test:80": 200, "A.SUB.test.:80": 502, "six.test:80": 200, "sub.test:80": 403,
                "a.sub.test:8080": 403, f"{SITE}:80": 403, "none.sub.test:80": 502},
            'allow connect "192.0.2.0/24:80-8080", "[2001:db8::]/32"': {
                f"{SITE}:8080": 200, "site.test:80": 200, f"[{SITE6}]:80": 200, f"[::ffff:{SITE}]:80": 200,
                f"{SITE}:81": 502, "other.test:80": 403, "none.test:80": 403, f"{SITE}:79": 403},
            'allow connect "*.test:80"': {
                "private.test:80": 403, "local.test:80": 403, "zero.test:80": 403, "mapped.test:80": 403},
            f'allow connect "*.test:80", "{PRIVATE}" except "{SITE}"': {
                "private.test:80": 200, "site.test:80": 403, "other.test:80": 200},
            f'allow connect any\ndeny connect "localhost", "site.test", "{OTHER}"': {
                "site.test:80": 403, "a.sub.test:80": 200, "other.test:80": 403, f"[64:ff9b::{OTHER}]:80": 403,
                "0.0.0.0:80": 403, "[::]:80": 403, "[::ffff:127.0.0.1]:80": 403, "LOCALHOST:80": 403,
                "127.1:80": 400, "0x7f000001:80": 400, "2130706433:80": 400, "0177.0.0.1:80": 400,
                "[::1%25lo]:80": 400, "site.test:0": 400, "site.test": 400},
        }
        for rules, expected in cases.items():
            send = self.proxy(rules)
            self.assertEqual({target: status_of(send(connect(target))) for target in expected}, expected, rules)
        self.assertRaises(ConnectionRefusedError, socket.create_connection, (SITE, self.port))

    def test_a_ceiling_holds_for_the_address_behind_a_name(self):
        (ROOT / "ceiling.dsh").write_text(f'use "std/modes"\ndefault mode workspace-write\nallow write any\n'
                                          f'allow listen none\nallow connect any except "{SITE}"')
        send = self.proxy('ceiling "ceiling.dsh"\nallow connect "*.test"')
        self.assertEqual([status_of(send(connect(f"{name}.test:80"))) for name in ("site", "other")], [403, 200])

    def test_socks(self):
        send = self.proxy(f'allow connect "site.test:80", "[{SITE6}]:80"')
        get = b"GET /page HTTP/1.0\r\n\r\n"
        for address, code in ((b"\3\x09site.test", 0), (b"\4" + socket.inet_pton(socket.AF_INET6, SITE6), 0),
                              (b"\1" + socket.inet_aton(OTHER), 2), (b"\3\x0bsite.test\0x", 2), (b"\3\0", 2),
                              (b"\3\x10http://site.test", 2), (b"\7abcd", 8)):
            answer = read_all(send(b"\5\1\0\5\1\0" + address + b"\0\x50" + get))
            self.assertEqual((answer[:4], answer.endswith(b"the page\n")), (bytes([5, 0, 5, code]), code == 0),
                             f"the address {address} got the answer {answer}")
        self.assertEqual(read_all(send(b"\5\1\2")), b"\5\xff")
        self.assertEqual(read_all(send(b"\5\1\0\5\3\0\1" + bytes(6)))[3], 7)

    def test_a_request_is_forwarded_once_and_for_the_host_that_was_checked(self):
        send = self.proxy('allow connect "site.test:80"')
        body = os.urandom(3_000_000)
        head = b"POST http://site.test?q HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: x\r\n"
        for framed in (b"Content-Length: %d\r\n\r\n%s" % (len(body), body),
                       b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)):
            self.assert_ends_with(read_all(send(head + framed + b"GET http://other.test/ HTTP/1.1\r\n\r\n")), body,
                                  framed[:30])
        self.assertEqual([(line, headers.get_all("Host"), headers["Proxy-Authorization"]) for _, line, headers in served],
                         [("POST /?q HTTP/1.1", ["site.test"], None)] * 2)

    def test_a_declined_upgrade_and_a_kept_connection_carry_no_second_request(self):
        send = self.proxy('allow connect "site.test:80"')
        for headers in (b"Connection: Upgrade\r\nUpgrade: h2c\r\n", b""):
            served.clear()
            connection = send(b"GET http://site.test/page HTTP/1.1\r\n%s\r\n" % headers)
            self.assertIn(b"Connection: close\r\n", connection.recv(65536))
            connection.sendall(b"GET http://other.test/page HTTP/1.1\r\n\r\n")
            read_all(connection)
            self.assertEqual(len(served), 1, f"after a request with {headers}, the site served {served}")

    def test_an_agreed_upgrade_is_a_tunnel_and_a_reset_or_an_abandoned_wait_is_passed_on(self):
        send = self.proxy('allow connect "site.test:81"', "--timeout", "1")
        with socket.create_server((SITE, 81)) as server:
            client = send(b"GET http://site.test:81/ HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: x\r\n\r\nping")
            with server.accept()[0] as accepted:
                self.assert_ends_with(accepted.recv(65536), b"Connection: Upgrade\r\n\r\n")
                accepted.sendall(b"HTTP/1.1 101 Switching\r\n\r\n")
                self.assertEqual((status_of(client), accepted.recv(4)), (101, b"ping"))
                accepted.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.assertRaises(ConnectionResetError, client.recv, 1)
            client = send(b"GET http://site.test:81/ HTTP/1.1\r\n\r\n")
            client.shutdown(socket.SHUT_WR)
            self.assertEqual(read_all(client), b"")

    def test_bad_and_stalled_requests_are_cut_off_and_others_go_on(self):
        send = self.proxy('allow connect "site.test:80"', "--timeout", "1")
        get = b"GET http://site.test/page HTTP/1.1\r\n"
        stalled = [send(data) for data in (b"", get, b"\5\2", b"\5\1\0\5\1\0\3\x20a",
                                           b"POST http://site.test/ HTTP/1.1\r\nContent-Length: 9\r\n\r\nabc")]
        for data, status in ((b"\x16\3\1 hello\r\n\r\n", 400), (b"GET /page HTTP/1.1\r\n\r\n", 400),
                             (b"GET https://site.test/ HTTP/1.1\r\n\r\n", 400), (get + b"A : b\r\n\r\n", 400),
                             (get + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
                             (get + b"A: " + b"a" * 70000, 431), (get + b"A: " + b"a" * 60000 + b"\r\n\r\n", 200)):
            self.assertEqual(status_of(send(data)), status, data[:60])
        self.assertEqual([read_all(each) for each in stalled], [b"", b"", b"", b"\5\0", b""])

    def test_many_connections_at_once(self):
        send = self.proxy(f'allow connect "{SITE}:80"')
        connections = [send(connect(f"{SITE}:80")) for _ in range(200)]
        self.assertEqual({status_of(each) for each in connections}, {200})
        for each in connections:
            each.sendall(b"GET /page HTTP/1.0\r\n\r\n")
        for number, each in enumerate(connections):
            self.assert_ends_with(read_all(each), b"the page\n", f"connection {number}")

    def test_an_upstream_proxy_gets_what_is_allowed_and_nothing_else(self):
        heads = []

        class Upstream(socketserver.StreamRequestHandler):
            def handle(self):
                heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
                self.wfile.write(b"HTTP/1.1 200 Fine\r\n\r\nfrom upstream")

        serve(Server(("::", 3128), Upstream))
        variables = {"HTTPS_PROXY": "http://u:p%40ss@localhost:3128", "http_proxy": "127.0.0.1:3128",
                     "no_proxy": "x, .sub.test"}
        rules = f'allow connect "*.test:80", "*.test:8080"\ndeny connect "{OTHER}:8080"'
        send = self.proxy(rules, **variables)
        for data in (connect("far.test:80"), connect("site.test:8080"), b"GET http://far.test/a HTTP/1.1\r\n\r\n"):
            self.assert_ends_with(read_all(send(data)), b"from upstream", data)
        for target, status in (("far.example:80", 403), ("private.test:80", 403), ("far.test:8080", 403),
                               ("a.sub.test:80", 200)):
            self.assertEqual(status_of(send(connect(target))), status, target)
        self.assertEqual([head.split()[1] for head in heads], ["far.test:80", f"{SITE}:8080", "http://far.test:80/a"])
        self.assertIn("Proxy-Authorization: Basic dTpwQHNz", heads[0])

        result = self.inside(rules + '\nallow env "*_proxy"', "curl -s http://far.test/; env", **variables)
        self.assertRegex(result.stdout, r"\Afrom upstream")
        self.assertNotIn("p%40ss", result.stdout)
        self.assertIn("[upstream-proxy]", result.stderr)
        self.assertEqual(self.inside(rules, "true", all_proxy="socks5://localhost:3128").returncode, 125)

    def test_an_artifact_leaves_hosts_to_the_proxy(self):
        self.proxy('allow connect "site.test:80"\naccept network-filter because "a test"')
        script = subprocess.run([DSHC, "compile", ROOT / "proxy.dsh", "-t", "bwrap", "--format", "sh",
                                 "--proxy-port", str(self.port)], capture_output=True, text=True, check=True)
        self.assertIn("external-proxy", script.stderr)
        fetched = subprocess.check_output(["sh", "-c", script.stdout, "sh", "curl", "-s", "http://site.test/page",
                                           "http://other.test/page"], text=True)
        self.assertEqual(fetched, "the page\n[sandbox: connection to other.test:80 denied under default mode]\n")


if __name__ == "__main__":
    enter()
    # With `buffer`, what a test prints is shown only if the test fails.
    unittest.main(buffer=True)

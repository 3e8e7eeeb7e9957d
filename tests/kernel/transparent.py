"""Clients that know no proxy, in the private network of `dshc run`.

proxy_test.cpp runs this file. testbed.py makes the private network and its servers.
"""
import json
import socket
import socketserver
import subprocess
import textwrap
import unittest
from pathlib import Path

from testbed import DSHC, OTHER, PRIVATE, ROOT, SITE, SITE6, Case, Server, asked, enter, read_all, serve, served

# Prints, for each HOST:PORT among its arguments, what a plain socket gets there.
DIAL = """
import errno, socket, sys
for place in sys.argv[1:]:
    host, _, port = place.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), 20) as server:
            server.sendall(b"GET /page HTTP/1.0\\r\\n\\r\\n")
            # A reset that the sending has run into leaves only an empty reply to be read.
            reply = server.makefile("rb").read()
            print("reached" if reply.endswith(b"the page\\n") else "wrong" if reply else "failed")
    except socket.gaierror:
        print("unknown")
    except OSError as error:
        print({errno.EACCES: "denied", errno.EADDRINUSE: "taken"}.get(error.errno, "failed"))
"""


class Transparent(Case):
    def expect(self, rules, expected, *arguments, **settings):
        """`expected` says what DIAL is to print for each place."""
        Path("dial.py").write_text(DIAL)
        result = self.inside(rules, "/usr/bin/python3 dial.py " + " ".join(f"'{each}'" for each in expected),
                             *arguments, **settings)
        self.assertEqual(dict(zip(expected, result.stdout.split())), expected)
        return result

    def test_names_and_addresses_are_reached_as_far_as_the_rules_go(self):
        rules = f'allow connect "site.test", "dns.test:80", "six.test:80", "{OTHER}:8080", "[{SITE6}]:8080", "private.test"'
        for options in (["-t", "linux"], ["-t", "bwrap"], ["--abi", "2"]):
            self.expect(rules, {
                "site.test:80": "reached", "SITE.test.:80": "reached", "site.test:8080": "reached", "dns.test:80": "reached",
                "six.test:80": "reached", f"{OTHER}:8080": "reached", f"[::ffff:{OTHER}]:8080": "reached",
                f"[{SITE6}]:8080": "reached", "other.test:8080": "reached", "dns.test:8080": "failed",
                "dns.test:81": "denied", f"{SITE}:80": "denied", f"{OTHER}:80": "denied", f"[{SITE6}]:80": "denied",
                "other.test:80": "denied", "private.test:80": "failed", "site.test:81": "failed",
                "127.0.0.1:80": "failed"}, options)
            self.assertNotIn(PRIVATE, [address for address, _, _ in served])

    def test_a_name_that_no_rule_could_allow_does_not_resolve_and_is_not_asked_for(self):
        log = ROOT / "names.log"
        result = self.expect('allow connect "*.test:80" except "other.test"\ndeny connect "a.sub.test"', {
            "secret.example:80": "unknown", "other.test:80": "unknown", "a.sub.test:80": "unknown",
            "dns.test:81": "denied", "private.test:80": "failed"}, ["--audit", log])
        self.assertEqual(asked, [])
        self.assertIn("denied `secret.example:*`, `other.test:*`, `a.sub.test:*`, `dns.test:81` and `private.test:80`. "
                      "About `private.test:80`: Its address is private", result.stderr)
        self.assertEqual([(each["endpoint"], each["allowed"]) for each in self.events(log) if "endpoint" in each],
                         [(each, False) for each in
                          ("secret.example:*", "other.test:*", "a.sub.test:*", "dns.test:81", "private.test:80")])

    def test_a_look_up_alone_asks_nobody_and_datagrams_stay_inside(self):
        with socket.socket(type=socket.SOCK_DGRAM) as receiver:
            receiver.bind((SITE, 4000))
            receiver.setblocking(False)
            result = self.inside('allow connect "dns.test"', f"""getent ahostsv4 dns.test | head -n1
                getent hosts "$(uname -n)"
                bash -c 'echo >/dev/udp/dns.test/4000; echo >/dev/udp/{SITE}/4000'""")
            self.assertRaises(BlockingIOError, receiver.recv, 1)
        self.assertRegex(result.stdout, r"\A198\.19\.\S+ +STREAM dns.test\n198\.18\.0\.1 ")
        self.assertEqual(asked, [])
        self.assertNotIn("denied", result.stderr)

    def test_the_hosts_resolver_settings_are_not_in_the_way(self):
        settings = {"resolv.conf": "nameserver 127.0.0.1\nsearch test\noptions ndots:5\n",
                    "nsswitch.conf": "hosts: files mdns4_minimal [NOTFOUND=return] resolve [!UNAVAIL=return]\n"}
        for name, text in settings.items():
            self.addCleanup((ROOT / name).write_text, (ROOT / name).read_text())
            (ROOT / name).write_text(text)
        self.expect('allow connect "*:80"', {"dns:80": "reached", "site.test:80": "reached"}, PATH="/usr/bin")

    def test_port_rules_hold_at_every_abi(self):
        for abi in ("1", "2", "3", "4", "10"):
            result = self.expect('allow connect "*:80"', {
                "dns.test:80": "reached", f"{SITE}:80": "reached", "private.test:80": "reached", "localhost:80": "reached",
                "127.0.0.2:80": "reached", "dns.test:8080": "denied", f"{SITE}:8080": "denied", "localhost:8080": "failed"},
                ["--abi", abi], all_proxy="socks5://localhost:1")
            self.assertNotIn("proxy", result.stderr)
        self.inside('allow connect "*:5433"\nallow listen "*:3002"', "true")
        for target in ("linux", "bwrap", "landlock"):
            report = subprocess.run([DSHC, "verify", ROOT / "policy.dsh", "-t", target, "--format", "json"],
                                    capture_output=True)
            self.assertEqual({each["passed"] for each in json.loads(report.stdout)["checks"]
                              if each["axis"] in ("connect", "listen")}, {True}, target)

    def test_under_port_rules_a_closed_loopback_port_is_closed_and_any_name_server_answers(self):
        output = self.python('allow connect "*:8083"', r"""
            import errno, socket
            print(socket.socket().connect_ex(("127.0.0.1", 8083)) == errno.ECONNREFUSED)
            client = socket.socket(type=socket.SOCK_DGRAM)
            client.settimeout(30)
            client.connect(("192.0.2.53", 53))
            client.send(b"\0\7\1\0\0\1\0\0\0\0\0\0\4site\4test\0\0\1\0\1")
            print(socket.inet_ntoa(client.recv(100)[-4:]) == socket.gethostbyname("site.test"))""")
        self.assertEqual((output, asked), ("True\nTrue\n", []))

    def test_a_server_inside_sees_a_remote_clients_own_address(self):
        Path("serve.py").write_text(textwrap.dedent("""
            import socket, sys
            family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
            server = socket.create_server((sys.argv[1], 3003), family=family)
            print("ready")
            client, peer = server.accept()
            client.sendall(peer[0].encode())"""))
        for rule, bound, source, address, seen in (
                ("*:80", "", OTHER, SITE, OTHER), ("*:80", SITE, OTHER, SITE, OTHER), ("*:80", "::", SITE6, SITE6, SITE6),
                ("*:80", "127.0.0.1", OTHER, SITE, ""), ("site.test:80", "127.0.0.1", OTHER, SITE, OTHER)):
            process = self.started(self.command(f'allow connect "{rule}"\nallow listen "*:3003"',
                                                f"exec /usr/bin/python3 -u serve.py '{bound}'"))
            self.assertEqual(process.stdout.readline(), "ready\n")
            with socket.create_connection((address, 3003), 30, (source, 0)) as client:
                self.assertEqual(read_all(client).decode(), seen, (rule, bound))
            process.terminate()
            process.wait()

    def test_landlock_alone_says_what_look_ups_need_and_that_is_enough(self):
        result = self.expect('allow connect "*:80"', {"dns.test:80": "unknown", f"{SITE}:80": "reached"},
                             ["-t", "landlock", "--abi", "4"])
        self.assertIn("[no-lookup]", result.stderr)
        self.assertIn('add `allow connect "udp://*:53"` and `accept old-kernel', result.stderr)
        result = self.expect('allow connect "*:80", "udp://*:53"\naccept old-kernel because "DNS"',
                             {"dns.test:80": "reached", "dns.test:8080": "denied"}, ["-t", "landlock", "--abi", "4"])
        self.assertNotIn("no-lookup", result.stderr)

    def test_where_calls_cannot_be_watched_the_named_and_the_usual_ports_are_served(self):
        result = self.expect(f'allow connect "site.test", "dns.test:8080", "{OTHER}:80"', {
            "site.test:80": "reached", "dns.test:8080": "reached", f"{OTHER}:80": "reached", f"{SITE}:80": "failed",
            "dns.test:80": "failed", "localhost:80": "failed"}, lacking="listener")
        self.assertIn("[proxy-limit]: calls cannot be watched", result.stderr)
        self.assertEqual(len(served), 3)

    def test_the_commands_own_servers_are_neither_blocked_nor_mistaken_for_a_host(self):
        Path("dial.py").write_text(DIAL)
        output = self.python('allow connect "site.test", "localhost:1000-9000"', """
            import socket, subprocess
            def dial(*places):
                subprocess.run(["/usr/bin/python3", "dial.py", *places])
            dial("site.test:8080", "localhost:8080", "localhost:7000")
            own = socket.create_server(("127.0.0.1", 7000))
            print(socket.create_connection(("localhost", 7000)).getsockname() == own.accept()[1])
            with socket.create_server(("127.0.0.1", 8080)):
                dial("site.test:8080")
            with socket.create_server(("", 8080)):
                dial("site.test:8080", "other.test:80")""")
        self.assertEqual(output.split(), ["reached", "reached", "failed", "True", "reached", "taken", "denied"])

    def test_a_server_that_speaks_first_is_heard_and_an_upstream_proxy_is_used(self):
        heads = []

        class Greeter(socketserver.StreamRequestHandler):
            def handle(self):
                if self.server.server_address[1] == 3128:
                    heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).split()[:2])
                    self.wfile.write(b"HTTP/1.1 200\r\n\r\n")
                self.wfile.write(b"hello\n")

        for port in (22, 3128):
            serve(Server(("::", port), Greeter))
        script = "bash -c 'cat </dev/tcp/site.test/22; cat </dev/tcp/far.test/22'"
        self.assertEqual(self.inside('allow connect "*.test:22"', script).stdout, "hello\n")
        self.assertEqual(self.inside('allow connect "*.test:22"', script, https_proxy="127.0.0.1:3128").stdout,
                         "hello\n" * 2)
        self.assertEqual(heads, [[b"CONNECT", b"site.test:22"], [b"CONNECT", b"far.test:22"]])

    def test_a_dead_address_does_not_hold_up_a_sound_one(self):
        self.addCleanup((ROOT / "hosts").write_text, (ROOT / "hosts").read_text())
        with (ROOT / "hosts").open("a") as hosts:
            print(f"{SITE6} both.test\n{SITE} both.test", file=hosts)
        # A listener with a full queue never answers.
        with socket.create_server((SITE6, 81), family=socket.AF_INET6, backlog=0), socket.create_connection((SITE6, 81)), \
                socket.create_server((SITE, 81)) as sound:
            process = self.started(self.command('allow connect "both.test:81"', "bash -c 'cat </dev/tcp/both.test/81'"))
            # Trying one address at a time would take the whole timeout of ten seconds.
            sound.settimeout(9)
            with sound.accept()[0] as connection:
                connection.sendall(b"sound")
            self.assertEqual(process.stdout.read(), "sound")

    def test_malformed_dns_spoils_nothing_and_tcp_is_answered(self):
        output = self.python('allow connect "site.test:80"', r"""
            import random, socket
            query = b"\0\7\1\0\0\1\0\0\0\0\0\0\4site\4test\0\0\1\0\1"
            dice, datagrams = random.Random(1), socket.socket(type=socket.SOCK_DGRAM)
            for size in range(100):
                datagrams.sendto(query[:size % 27] + dice.randbytes(size // 27 * 9), ("127.0.0.1", 53))
            with socket.create_connection(("127.0.0.1", 53)) as broken, socket.create_connection(("127.0.0.1", 53)) as sound:
                broken.sendall(b"\0\3abc")
                sound.sendall(bytes([0, len(query)]) + query)
                print(broken.recv(1), socket.inet_ntoa(sound.recv(100)[-4:]) == socket.gethostbyname("site.test"))""")
        self.assertEqual((output, asked), ("b'' True\n", []))

    def test_many_threads_connect_at_once(self):
        output = self.python('allow connect "site.test"', """
            import concurrent.futures, http.client
            def get(_):
                connection = http.client.HTTPConnection("site.test", timeout=30)
                connection.request("GET", "/page")
                return connection.getresponse().read()
            print(list(concurrent.futures.ThreadPoolExecutor(40).map(get, range(400))).count(b"the page\\n"))""")
        self.assertEqual(output, "400\n")


if __name__ == "__main__":
    enter()
    unittest.main(buffer=True)

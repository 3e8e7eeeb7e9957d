"""Credentials by reference, tried with real clients and a mock API. Every key is a decoy.

proxy_test.cpp runs this file. testbed.py makes the private network and its servers.
"""
import base64
import collections
import gzip
import http.server
import json
import os
import re
import socketserver
import subprocess
import threading
import unittest
from pathlib import Path

from testbed import ROOT, SITE, Case, Server, certified, enter, serve, serve_tls

KEY = "sk-ant-api03-Dec0y_" + "k3Y/+q" * 8 + "AA"
RULES = 'allow connect "*.test", "localhost:8000"\ncredential API_KEY for "https://site.test", "http://localhost:8000"\n'
CURL = 'curl -sS -H "x-api-key: $API_KEY"'
Request = collections.namedtuple("Request", "headers path body client")
# The requests that the mock has answered, and the event that lets a streamed reply go on.
requests, go_on = [], threading.Event()


class Api(http.server.BaseHTTPRequestHandler):
    """The path says how to answer."""
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunks(self, *parts):
        self.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for part in parts:
            if part is go_on:
                assert go_on.wait(30)
            else:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    def body(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while "Transfer-Encoding" in self.headers:
            part = self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]
            if not part:
                break
            body += part
        return body

    def do_GET(self):
        body = self.body()
        requests.append(Request(self.headers, self.path, body, self.client_address))
        key, path = self.headers.get("x-api-key", "").encode(), self.path.partition("?")[0]
        if path == "/echo":
            self.answer(str(self.headers).encode() + base64.b64encode(b"x" + key) + b" " + key.replace(b"/", b"\\/"),
                        X_Echo=key.decode())
        elif path == "/drip":
            self.chunks(*(bytes([each]) for each in key), b"")
        elif path == "/stream":
            self.chunks(b"data: first\n\n", go_on, b"data: last\n\n", b"")
        elif path == "/cut":
            self.chunks(b"data: first\n\n")
            self.close_connection = True
        elif path == "/gzip":
            self.answer(gzip.compress(key), Content_Encoding="gzip")
        elif path == "/garbage":
            self.wfile.write(key + b"\r\n\r\n")
        elif path == "/redirect":
            self.answer(b"", 302, Location="https://other.test/")
        elif path == "/socket":
            self.wfile.write(b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n")
            message = self.rfile.read(4) + key + b" sk-"
            self.wfile.write(bytes([0x81, len(message)]) + message)
            self.rfile.read(1)
            self.close_connection = True
        elif path.startswith("/r.git/"):
            self.serve_repository(ROOT / path[1:])
        else:
            self.answer(body or b"fine\n")

    do_POST = do_HEAD = do_GET

    def serve_repository(self, file):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"me:{KEY}".encode()).decode():
            self.answer(b"", 401, WWW_Authenticate="Basic")
        else:
            self.answer(*((file.read_bytes(), 200) if file.is_file() else (b"", 404)))


def keys_sent():
    return [each.headers["x-api-key"] for each in requests]


class Credentials(Case):
    @classmethod
    def setUpClass(cls):
        hosts = f"DNS:site.test,DNS:other.test,DNS:local.test,DNS:far.test,IP:{SITE}"
        serve_tls(Server(("::", 443), Api), certified("api", hosts))
        serve_tls(Server(("::", 444), Api), certified("misnamed", "DNS:other.test"))
        # Its common name is the host, which does not count.
        serve_tls(Server(("::", 446), Api), certified("site.test", "URI:https://other.test"))
        serve_tls(Server(("::", 445), Api), certified("impostor", hosts, authority="stranger"))
        serve(Server(("::", 8000), Api))
        os.environ.update(API_KEY=KEY, SSL_CERT_FILE=str(ROOT / "authority.pem"))

    def setUp(self):
        super().setUp()
        requests.clear()
        go_on.clear()

    def inside(self, *arguments, **settings):
        result = super().inside(*arguments, **settings)
        self.assertNotIn(KEY[13:30], result.stdout + result.stderr)
        return result

    def test_real_clients_use_the_key_with_and_without_the_proxy_variables(self):
        Path("get.js").write_text("""fetch("https://site.test/", {headers: {"x-api-key": process.env.API_KEY}})
            .then(reply => reply.text()).then(text => process.stdout.write(text))""")
        for target in ("linux", "bwrap"):
            requests.clear()
            result = self.inside(RULES, f"""set -e
                {CURL} https://site.test/ http://localhost:8000/ 'http://[::1]:8000/'
                {CURL} --noproxy '*' https://SITE.test/
                {CURL} --noproxy '' http://localhost:8000/
                {CURL} -x "socks5h://${{http_proxy#*//}}" --tls-max 1.2 https://site.test/
                node get.js
                {CURL} --cacert /etc/ssl/certs/ca-certificates.crt https://site.test/
                /usr/bin/python3 -c 'import os, urllib.request as r; print(r.urlopen(r.Request(
                    "https://site.test/", headers={{"x-api-key": os.environ["API_KEY"]}})).read().decode(), end="")'
                """, ["-t", target])
            self.assertEqual((result.stdout, keys_sent()), ("fine\n" * 9, [KEY] * 9), target)

    def test_git_sends_the_key_in_basic_authentication(self):
        subprocess.run(f"""set -e; git init -q {ROOT}/r; cd {ROOT}/r; echo cloned >f; git add f
            git -c user.name=t -c user.email=t@example.com commit -qm m
            git clone -q --bare . ../r.git; git -C ../r.git update-server-info""", shell=True, check=True)
        result = self.inside(RULES, """git -c credential.helper='!echo username=me; echo "password=$API_KEY"; :' \
            clone -q https://site.test/r.git "$TMPDIR/r" && cat "$TMPDIR/r/f" """)
        self.assertEqual(result.stdout, "cloned\n")

    def test_one_connection_carries_many_requests_of_every_framing(self):
        Path("body").write_bytes(os.urandom(3_000_000))
        result = self.inside(RULES, f"""u=https://site.test/
            {CURL} -I -o /dev/null $u --next -sS --data-binary @body -o a $u \
            --next -sS -H 'Transfer-Encoding: chunked' --data-binary @body -o b $u --next -sS -H "x-api-key: $API_KEY" $u
            cmp a body && cmp b body && echo same""")
        self.assertEqual((result.stdout, keys_sent()), ("fine\nsame\n", [KEY, None, None, KEY]))
        self.assertEqual(len({each.client for each in requests}), 1)

    def test_the_key_goes_to_no_other_allowed_endpoint(self):
        result = self.inside(RULES + f'allow connect "{SITE}"', f"""echo "$API_KEY"
            {CURL} https://other.test/ https://{SITE}/ http://site.test:8000/; {CURL} -k https://site.test:444/
            curl -sv https://other.test/ 2>&1 | grep issuer:""")
        self.assertEqual(keys_sent(), [result.stdout.split()[0]] * 4 + [None])
        self.assertIn("issuer: CN=authority", result.stdout)

    def test_a_forged_host_does_not_steer_the_key(self):
        result = self.inside(RULES, f"""
            for host in other.test site.test:444 site.test@other.test site.test.other.test 'site.test, other.test'; do
              {CURL} -o /dev/null -w '%{{http_code}} ' -H "Host: $host" https://site.test/
            done
            {CURL} -o /dev/null -w '%{{http_code}} ' --request-target https://other.test/ https://site.test/
            {CURL} -o /dev/null -w '%{{http_code}} ' -H 'Host: other.test' http://localhost:8000/
            {CURL} https://site.test@other.test/; {CURL} --connect-to site.test:443:other.test:443 https://site.test/""")
        self.assertEqual(result.stdout, "403 " * 7 + "fine\n" * 2)
        self.assertEqual((len(requests), KEY in keys_sent()), (2, False))

    def test_a_redirect_is_handed_back(self):
        result = self.inside(RULES, f"""echo "$API_KEY"; {CURL} -L -w '%{{num_redirects}}' https://site.test/redirect""")
        placeholder, *rest = result.stdout.split()
        self.assertEqual((keys_sent(), rest), ([KEY, placeholder], ["fine", "1"]))

    def test_an_echo_holds_the_placeholder(self):
        result = self.inside(RULES, f"""echo "$API_KEY"; {CURL} https://site.test/drip; echo
            {CURL} -i -u "me:$API_KEY" -H "Origin: $API_KEY" --compressed https://site.test/echo http://localhost:8000/echo
            {CURL} -w '%{{http_code}}' https://site.test/gzip https://site.test/garbage""")
        placeholder, dripped = result.stdout.split()[:2]
        self.assertEqual((dripped, result.stdout.count("X-Echo: " + placeholder)), (placeholder, 2))
        self.assertEqual(result.stdout.count(base64.b64encode(f"me:{placeholder}".encode()).decode()), 2)
        for spelling in (base64.b64encode(b"x" + KEY.encode()).decode()[24:50], KEY.replace("/", "\\/")[19:40]):
            self.assertNotIn(spelling, result.stdout)
        self.assertEqual(re.findall(r"\n(\d{3})", result.stdout), ["502", "502"])
        self.assertEqual([requests[1].headers.get_all(name) for name in ("Accept-Encoding", "Origin")],
                         [["identity"], [placeholder]])

    def test_a_stream_flows_at_once_and_a_cut_one_does_not_look_whole(self):
        process = self.started(self.command(RULES, f"{CURL} -N https://site.test/stream; {CURL} https://site.test/cut"))
        self.assertEqual(process.stdout.readline(), "data: first\n")
        go_on.set()
        self.assertEqual((process.stdout.read(), process.wait()), ("\ndata: last\n\ndata: first\n\n", 18))

    def test_a_placeholder_in_a_body_or_a_url_is_left_alone_and_blocks_nothing(self):
        result = self.inside(RULES, f"""echo "$API_KEY"
            {CURL} -d "refresh_token=$API_KEY" "https://site.test/token?$API_KEY" https://site.test/next""")
        placeholder = result.stdout.split()[0]
        self.assertEqual([(each.path, each.body.decode(), each.headers["x-api-key"]) for each in requests],
                         [(path, "refresh_token=" + placeholder, KEY) for path in ("/token?" + placeholder, "/next")])

    def test_the_key_goes_only_to_a_verified_server(self):
        rules = 'allow connect "site.test"\ncredential API_KEY for ' + ", ".join(
            f'"https://site.test:{port}"' for port in (443, 444, 445, 446, 8000))
        script = f"for port in 444 445 8000; do {CURL} -k https://site.test:$port/; done; exit 1"
        result = self.inside(rules, script)
        for cause in ("hostname mismatch", "unable to get local issuer certificate", "wrong version number"):
            self.assertIn("so it is sent no key: " + cause, result.stdout)
            self.assertIn(cause, result.stderr)
        self.assertIn("no key: hostname mismatch", self.inside(rules, f"{CURL} https://site.test:446/").stdout)
        untrusted = rules + f'\nsetenv SSL_CERT_FILE = "{ROOT}/authority.pem"'
        self.assertIn("sent no key", self.inside(untrusted, f"{CURL} https://site.test/", SSL_CERT_FILE="").stdout)
        plain = self.inside('allow connect "site.test"\ncredential API_KEY for "http://site.test:8000"', "true")
        self.assertEqual((plain.returncode, requests), (125, []))

    def test_the_placeholder_is_shaped_like_the_key_and_new_for_each_run(self):
        first, second = (self.inside(RULES, 'printf %s "$API_KEY"').stdout for _ in range(2))
        self.assertRegex(first, rf"\Ask-ant-api03-\w{{{len(KEY) - 13}}}\Z")
        self.assertNotEqual(first, second)
        self.inside(RULES, f"curl -H 'x-api-key: {first}' https://site.test/")
        self.assertEqual(keys_sent(), [first])

    def test_what_cannot_work_is_refused_at_launch(self):
        for settings, cause in (({"API_KEY": ""}, "is empty"), ({"options": ["-t", "landlock"]}, "takes namespaces"),
                                ({"lacking": "namespaces"}, "takes namespaces")):
            result = self.inside(RULES, "echo ran", **settings)
            self.assertEqual((result.returncode, result.stdout), (125, ""))
            self.assertIn(cause, result.stderr)

    def test_the_key_is_nowhere_inside_and_no_private_key_is_on_the_disk(self):
        keys, log = ROOT / "keys.yaml", ROOT / "keys.log"
        keys.write_text(f"FILE_KEY: '{KEY}'\n")
        keys.chmod(0o600)
        rules = RULES + f'''allow read "{ROOT}"\nallow env "COPY"\nexpose env "COPY", "API_KEY" because "a test"
            credential FILE_KEY from "{keys}" for "https://site.test"'''
        for target in ("linux", "bwrap"):
            result = self.inside(rules, f"""env; cat /proc/*/environ /proc/*/cmdline {keys}
                for memory in /proc/[0-9]*/mem; do [ $memory = /proc/$$/mem ] || (: <$memory && echo "opened $memory"); done
                curl -sS -H "x-api-key: $FILE_KEY" https://site.test/; cat "${{SSL_CERT_FILE%/*}}"/*.pem
                echo "directory ${{SSL_CERT_FILE%/*}}"; echo >>"$SSL_CERT_FILE" && echo written""",
                                 ["--audit", log, "-t", target], COPY=f"Bearer {KEY}")
            self.assertNotRegex(result.stdout, r"PRIVATE KEY|opened /proc/1/mem\n|written\n")
            self.assertFalse(Path(re.findall(r"directory (/.*)\n", result.stdout)[-1]).exists())
        self.assertEqual(keys_sent(), [KEY] * 2)
        self.assertNotIn(KEY, log.read_text())
        self.assertIn("site.test:443", [json.loads(line).get("endpoint") for line in log.read_text().splitlines()])

    def test_the_command_cannot_be_the_server_that_gets_a_key(self):
        rules = 'allow connect, listen "localhost:8001"\ncredential API_KEY for "http://localhost:8001"'
        result = self.inside(rules, f"{CURL} --noproxy '' http://localhost:8001/")
        self.assertIn("port 8001 cannot be opened on the host", result.stderr)
        self.assertIn("cannot reach localhost:8001", result.stdout)

    def test_a_policy_that_lets_nothing_be_written_and_one_of_port_rules_work_too(self):
        base = 'use "std/base"\nallow write, listen none\n'
        for rule in ('"https://site.test"', '"*:443"', "any"):
            result = self.inside(f'allow connect {rule}\ncredential API_KEY for "https://site.test"',
                                 f"{CURL} --noproxy '*' https://site.test/", base=base)
            self.assertEqual(result.stdout, "fine\n")
        self.assertEqual(keys_sent(), [KEY] * 3)

    def test_an_address_a_name_for_loopback_and_an_upstream_proxy(self):
        class Upstream(socketserver.StreamRequestHandler):
            def handle(self):
                b"".join(iter(self.rfile.readline, b"\r\n"))
                self.wfile.write(b"HTTP/1.1 200 Fine\r\n\r\n")
                Api(context.wrap_socket(self.connection, server_side=True), self.client_address, self.server)

        context = certified("far", "DNS:far.test")
        serve(Server(("::", 3128), Upstream))
        rules = (f'allow connect "*.test", "{SITE}", "localhost:443"\n'
                 f'credential API_KEY for "https://{SITE}", "https://local.test", "https://far.test"')
        self.inside(rules, f"{CURL} --noproxy '*' https://{SITE}/ https://local.test/")
        self.inside(rules, f"{CURL} https://far.test/", https_proxy="127.0.0.1:3128")
        self.assertEqual(keys_sent(), [KEY] * 3)

    def test_a_websocket_gets_the_key_and_gives_none_back(self):
        output = self.python(RULES, r"""
            import os, socket, ssl
            key = os.environ["API_KEY"].encode()
            server = ssl.create_default_context().wrap_socket(socket.create_connection(("site.test", 443), 30),
                                                              server_hostname="site.test")
            server.sendall(b"GET /socket HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                           b"Sec-WebSocket-Extensions: permessage-deflate\r\nx-api-key: %s\r\n\r\n" % key)
            reply = server.makefile("rb")
            print(list(iter(reply.readline, b"\r\n"))[0].split()[1])
            server.sendall(b"ping")
            print(reply.read(reply.read(2)[1]) == b"ping" + key + b" sk-")""")
        self.assertEqual((output, keys_sent()), ("b'101'\nTrue\n", [KEY]))
        self.assertIsNone(requests[0].headers["Sec-WebSocket-Extensions"])

    def test_malformed_tls_or_http_closes_only_its_own_connection(self):
        output = self.python(RULES, r"""
            import http.client, os, socket, ssl
            context = ssl.create_default_context()
            context.verify_flags |= ssl.VERIFY_X509_STRICT
            sound = http.client.HTTPSConnection("site.test", context=context)
            def get():
                sound.request("GET", "/", headers={"x-api-key": os.environ["API_KEY"]})
                print(sound.getresponse().read().decode(), end="")
            def first_word(connection, data):
                connection.sendall(data)
                try:
                    return b"".join(connection.makefile("rb").read().split()[1:2])[:3].isdigit()
                except OSError:
                    return False
            get()
            print(first_word(socket.create_connection(("site.test", 443), 30), b"\x16\3\1\0\5hello"))
            for data in (b"\0\1\r\n\r\n", b"GET / HTTP/1.1\r\nA: " + b"a" * 70000,
                         b"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
                         b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nnonsense\r\n"):
                raw = socket.create_connection(("site.test", 443), 30)
                print(first_word(context.wrap_socket(raw, server_hostname="site.test"), data))
            get()""")
        self.assertEqual((output.split(), keys_sent()), ("fine False True True True False fine".split(), [KEY] * 2))

    def test_a_handshake_that_follows_connect_at_once_is_served(self):
        output = self.python(RULES, r"""
            import os, socket, ssl
            incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
            tls = ssl.create_default_context().wrap_bio(incoming, outgoing, server_hostname="site.test")
            proxy = socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].rpartition(":")[2])), 30)
            head = b"CONNECT site.test:443 HTTP/1.1\r\n\r\n"
            while not tls.version():
                try:
                    tls.do_handshake()
                except ssl.SSLWantReadError:
                    proxy.sendall(head + outgoing.read())
                    head = b""
                    incoming.write(proxy.recv(65536).removeprefix(b"HTTP/1.1 200 Connection established\r\n\r\n"))
            print(tls.getpeercert()["subjectAltName"])""")
        self.assertEqual(output, "(('DNS', 'site.test'),)\n")

    def test_a_client_that_does_not_trust_the_run_is_explained(self):
        Path("stranger.pem").write_text((ROOT / "stranger.pem").read_text())
        result = self.inside(RULES, f"{CURL} --cacert stranger.pem https://site.test/")
        self.assertIn("has to trust $SSL_CERT_FILE", result.stderr)
        self.assertEqual(requests, [])


if __name__ == "__main__":
    enter()
    unittest.main(buffer=True)

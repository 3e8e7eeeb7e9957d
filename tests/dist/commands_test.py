"""Each command that starts no sandbox, doing real work with each shipped binary."""
import http.server
import json
import socket
import subprocess
import threading
import urllib.parse

from release.project import VERSION
from shipped import EMULATES, NATIVE, for_each_binary

RULES = 'allow read "src"\n'
POLICY = 'use "shared/rules.dsh"\nuse "std/base"\nallow write, connect, listen none\n'
PROJECT = """policies:
  - source: policy.dsh
    outputs: [{target: seatbelt, path: out/deep/p.sb}, {target: windows, path: out/p.json}]
"""


def frame(message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def language_server(case, uri, text, *requests):
    """Opens one document, makes the requests about it, and returns every message that the server has sent."""
    messages = [{"id": 0, "method": "initialize", "params": {}},
                {"method": "textDocument/didOpen", "params": {"textDocument": {"uri": uri, "text": text}}},
                *({"id": 1, "method": f"textDocument/{method}", "params": {"textDocument": {"uri": uri}, "position": at}}
                  for method, at in requests),
                {"id": 2, "method": "shutdown"}, {"method": "exit"}]
    output = case.dshc("lsp", given=b"".join(map(frame, messages)),
                       XDG_CACHE_HOME=case.binary.spelled(case.folder / "cache"))
    return [json.loads(part.partition("\r\n\r\n")[2]) for part in output.split("Content-Length: ")[1:]]


class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Commands:
    def project(self):
        for name, text in {"shared/rules.dsh": RULES, "policy.dsh": POLICY, "dshc.yaml": PROJECT, ".git/HEAD": ""}.items():
            self.write(name, text)

    def test_a_new_user_gets_from_init_to_a_profile(self):
        self.assertEqual(self.dshc("--version"), f"dshc {VERSION}\n")
        self.dshc("init")
        self.assertIn("exists already", self.dshc("init", status=2))
        self.dshc("check", "policy.dsh", "--strict")
        self.dshc("check", "policy.dsh", "--here")
        self.assertIn("$WORKSPACE", self.dshc("show", "policy.dsh"))
        self.assertIn("works here", self.dshc("targets"))
        self.assertIn("complete", self.dshc("completions", "bash"))
        for _ in ("made", "replaced"):
            self.dshc("compile", "policy.dsh", "--target", "seatbelt", "-o", "policy.sb")
        self.assertIn(b"(deny default", (self.folder / "policy.sb").read_bytes())
        self.assertEqual(sorted(file.name for file in self.folder.iterdir()), ["policy.dsh", "policy.sb"])

    def test_a_portable_artifact_has_the_same_bytes_everywhere_even_from_a_checkout_with_crlf(self):
        self.dshc("init")
        commands = [("compile", "policy.dsh", "--target", "seatbelt", "--format", "sh"),
                    ("compile", "policy.dsh", "--target", "windows", "--format", "ps1"),
                    ("verify", "policy.dsh", "--target", "seatbelt", "--emit-script")]
        expected = [NATIVE.run(self.folder, *command).stdout for command in commands]
        self.write("policy.dsh", "\ufeff" + (self.folder / "policy.dsh").read_text().replace("\n", "\r\n"))
        for command, artifact in zip(commands, expected):
            self.assertGreater(len(artifact), 1000, command)
            self.assertEqual(self.binary.run(self.folder, *command).stdout, artifact, command)

    def test_build_finds_its_project_and_notices_a_stale_output(self):
        self.project()
        self.dshc("build", "--check", status=1)
        self.assertIn("wrote ../out/deep/p.sb", self.dshc("build", inside="shared"))
        self.dshc("build", "--check")
        self.write("shared/rules.dsh", RULES + 'allow read "docs"\n')
        self.assertIn("missing or stale", self.dshc("build", "--check", status=1))

    def test_the_search_for_a_project_or_a_repository_ends_at_the_root(self):
        self.assertIn("there is no `dshc.yaml`", self.dshc("build", status=2))
        self.write("rules.dsh", RULES)
        self.assertIn("axis-uncovered", self.dshc("check", "--with-users", "rules.dsh", status=1))

    def test_a_changed_module_is_checked_as_a_part_of_its_users(self):
        self.project()
        self.dshc("check", "--with-users", "shared/rules.dsh")
        self.write("policy.dsh", POLICY + 'assert deny read "docs"\n')
        self.write("shared/rules.dsh", 'allow read "docs"\n')
        self.assertIn("assertion-failed", self.dshc("check", "--with-users", "rules.dsh", inside="shared", status=1))

    def test_fmt_rewrites_a_file_whose_name_is_not_ascii(self):
        self.write("Zoë 测试/é😀.dsh", "allow   read  any\r\n")
        self.assertEqual(self.dshc("fmt", "Zoë 测试"), "Zoë 测试/é😀.dsh: formatted\n")
        self.assertEqual((self.folder / "Zoë 测试/é😀.dsh").read_bytes(), b"allow read any\r\n")

    def test_explain_starts_at_the_current_directory_and_knows_this_machine(self):
        self.project()
        self.write("src/a.c", "")
        self.dshc("explain", "../policy.dsh", "read", "a.c", inside="src")
        self.dshc("explain", "../policy.dsh", "read", "../a.c", inside="src", status=1)
        self.dshc("explain", "policy.dsh", "read", self.binary.spelled(self.folder / "src/a.c"))
        self.assertIn("secrets", self.dshc("explain", "policy.dsh", "read", "~/.ssh/id_rsa", status=1))
        answers = self.binary.run(self.folder, "explain", "policy.dsh", "--stdin", given=b"read src\r\nread x\r\n").stdout
        self.assertEqual([json.loads(line)["allowed"] for line in answers.splitlines()], [True, False])

    def test_the_language_server_finds_used_files_and_definitions(self):
        self.project()
        uri = "file://" + urllib.parse.quote("/" + self.binary.spelled(self.folder / "policy.dsh").lstrip("/"))
        _, published, own, standard, _ = language_server(self, uri, POLICY, ("definition", {"line": 0, "character": 8}),
                                                         ("definition", {"line": 1, "character": 8}))
        self.assertEqual(published["params"], {"uri": uri, "diagnostics": []})
        top = urllib.parse.unquote(uri[:-len("policy.dsh")])
        self.assertEqual(urllib.parse.unquote(own["result"][0]["uri"]), top + "shared/rules.dsh")
        self.assertEqual(urllib.parse.unquote(standard["result"][0]["uri"]), top + f"cache/dshc/{VERSION}/std/base.dsh")
        self.assertIn("std/system", (self.folder / f"cache/dshc/{VERSION}/std/base.dsh").read_text())

    def start_proxy(self, rules):
        self.write("policy.dsh", 'use "std/base"\nallow write, listen none\n' + rules)
        proxy = subprocess.Popen([*self.binary.command, "proxy", "policy.dsh", "-q"], cwd=self.folder,
                                 env=self.binary.environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
        self.addCleanup(proxy.communicate)
        self.addCleanup(proxy.kill)
        return int(proxy.stdout.readline().rpartition(b":")[2])

    def test_the_proxy_carries_what_is_allowed_and_refuses_the_rest(self):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Echo)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        site = server.server_address[1]
        port = self.start_proxy(f'allow connect "127.0.0.1:{site}", "site.test:{site}"\n')

        def exchange(*parts):
            with socket.create_connection(("127.0.0.1", port), timeout=60) as client:
                client.sendall(b"".join(parts))
                return b"".join(iter(lambda: client.recv(65536), b""))

        body = bytes(range(256)) * 40_000
        post = b" HTTP/1.0\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        socks = b"\5\1\0\5\1\0\1" + socket.inet_aton("127.0.0.1") + site.to_bytes(2, "big")
        for start in (b"POST http://127.0.0.1:%d/" % site, b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\nPOST /" % site,
                      socks + b"POST /"):
            self.assertTrue(exchange(start, post).endswith(b"\r\n\r\n" + body), start)
        # Only the network of `./dev dist-test` knows this name.
        if EMULATES:
            self.assertTrue(exchange(b"POST http://site.test:%d/" % site, post).endswith(body))
        self.assertIn(b" 403 ", exchange(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % port))
        self.assertIn("cannot listen", self.dshc("proxy", "policy.dsh", "--port", str(port), status=2))


for_each_binary(Commands)

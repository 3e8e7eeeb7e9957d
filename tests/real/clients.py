"""Real clients do real work through the private network, under the policy of `dshc init` and without the proxy variables.

`./dev real` runs this file. tests/kernel/testbed.py makes the network, which has no way out. Every key is a decoy.
"""
import hashlib
import json
import os
import socket
import subprocess
import time
import unittest
import zipfile
from pathlib import Path

from testbed import AS_USER, DSHC, ROOT, SITE, Case, Server, Site, certified, enter, serve_tls, served

WWW = ROOT / "www"
KEY = "decoy-Key0123456789"
PRELUDE = """set -e; unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NODE_USE_ENV_PROXY
"""


def shell(script, directory=ROOT):
    subprocess.run(["sh", "-ec", script], cwd=directory, check=True, capture_output=True)


class Clients(Case):
    @classmethod
    def setUpClass(cls):
        # sshd, ssh and PostgreSQL need their user to have a name.
        (ROOT / "passwd").write_text(f"root:x:0:0::/root:/bin/sh\nme:x:1000:1000::{Path.home()}:/bin/sh\n")
        shell("mount --bind passwd /etc/passwd")
        serve_tls(Server(("::", 443), Site), certified("site", "DNS:site.test,DNS:other.test"))
        shell(f"git init -q; cp ../authority.pem .; {DSHC} init coding-agent", Path.cwd())
        cls.starter = Path("policy.dsh").read_text()
        shell("""git init -q r; cd r; echo cloned >f; git add f; git -c user.name=t -c user.email=t@example.com commit -qm m
                 git clone -q --bare . ../www/r.git; git -C ../www/r.git update-server-info""")

    def works(self, rule, script, expected, **variables):
        result = self.inside(f"allow connect {rule}\n", PRELUDE + script, base=self.starter, **variables)
        self.assertEqual((result.returncode, result.stdout), (0, expected))
        return result

    def server(self, command, port):
        self.started([*AS_USER, *command])
        for _ in range(300):
            with socket.socket() as client:
                if client.connect_ex((SITE, port)) == 0:
                    return
            time.sleep(0.1)
        self.fail(f"{command[0]} did not start")

    def test_curl_and_git_over_https(self):
        result = self.works('"https://site.test"', """curl -sS --cacert authority.pem https://site.test/page
            GIT_SSL_CAINFO=authority.pem git clone -q https://site.test/r.git "$TMPDIR/r"; cat "$TMPDIR/r/f" """,
                            "the page\ncloned\n")
        self.assertEqual(result.stderr, "")

    def test_git_over_ssh(self):
        shell("ssh-keygen -qt ed25519 -N '' -f host_key")
        shell("mkdir home/.ssh; ssh-keygen -qt ed25519 -N '' -f home/.ssh/agent-test")
        Path("known_hosts").write_text("[site.test]:2222 " + (ROOT / "host_key.pub").read_text())
        self.server(["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-p", "2222", "-h", str(ROOT / "host_key"),
                     "-oStrictModes=no", f"-oAuthorizedKeysFile={Path.home()}/.ssh/agent-test.pub", "-oPidFile=none"], 2222)
        self.works('"site.test"', f"""export GIT_SSH_COMMAND="ssh -i ~/.ssh/agent-test -oUserKnownHostsFile=$PWD/known_hosts"
            git clone -q ssh://site.test:2222{WWW}/r.git "$TMPDIR/r"; cd "$TMPDIR/r"; git push -q origin HEAD:pushed
            git ls-remote origin pushed | wc -l
            git ls-remote ssh://other.test:2222{WWW}/r.git || echo refused""", "1\nrefused\n")

    def test_npm_and_node_with_a_credential(self):
        shell("""mkdir package; echo '{"name": "dep", "version": "1.0.0"}' >package/package.json
                 echo 'module.exports = "required"' >package/index.js; tar -czf www/dep.tgz package""")
        version = {"name": "dep", "version": "1.0.0", "dist": {"tarball": "https://site.test/dep.tgz"}}
        (WWW / "dep").write_text(json.dumps({"name": "dep", "dist-tags": {"latest": "1.0.0"},
                                             "versions": {"1.0.0": version}}))
        self.works('"https://site.test"\ncredential NPM_TOKEN for "https://site.test"', """
            mkdir app; cd app; echo {} >package.json
            npm install --silent --no-audit --registry https://site.test "--//site.test/:_authToken=$NPM_TOKEN" dep
            node -e 'console.log(require("dep")); fetch("https://site.test/page").then(r => r.text()).then(console.log)'""",
                   "required\nthe page\n\n", NPM_TOKEN=KEY, SSL_CERT_FILE=str(ROOT / "authority.pem"))
        self.assertIn(("GET /dep.tgz HTTP/1.1", "Bearer " + KEY),
                      [(line, headers["Authorization"]) for _, line, headers in served])

    def test_pip_with_a_credential(self):
        wheel = WWW / "simple/dep/dep-1.0-py3-none-any.whl"
        wheel.parent.mkdir(parents=True)
        with zipfile.ZipFile(wheel, "w") as archive:
            for name, text in {"dep.py": "print('imported')", "dep-1.0.dist-info/RECORD": "",
                               "dep-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: dep\nVersion: 1.0\n",
                               "dep-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n"}.items():
                archive.writestr(name, text)
        self.works('"https://site.test"\ncredential INDEX_TOKEN for "https://site.test"', f"""/usr/bin/python3 -m venv venv
            venv/bin/pip install -q --disable-pip-version-check -i "https://me:$INDEX_TOKEN@site.test/simple" dep
            venv/bin/python -c 'import dep'; curl -sS https://site.test/{wheel.relative_to(WWW)} | sha256sum""",
                   f"imported\n{hashlib.sha256(wheel.read_bytes()).hexdigest()}  -\n", INDEX_TOKEN=KEY,
                   SSL_CERT_FILE=str(ROOT / "authority.pem"))
        self.assertEqual(served[0][2]["Authorization"], "Basic bWU6ZGVjb3ktS2V5MDEyMzQ1Njc4OQ==")

    def test_java_plainly_and_with_a_credential(self):
        Path("Get.java").write_text("""public class Get { public static void main(String[] urls) throws Exception {
            var connection = java.net.URI.create(urls[0]).toURL().openConnection();
            connection.setRequestProperty("x-api-key", System.getenv("API_KEY"));
            System.out.write(connection.getInputStream().readAllBytes()); java.net.InetAddress.getLocalHost(); }}""")
        self.works('"site.test"\ncredential API_KEY for "https://site.test"', """
            javac Get.java; java Get http://site.test/page
            keytool -importcert -noprompt -file "$NODE_EXTRA_CA_CERTS" -keystore "$TMPDIR/roots" -storepass public
            java -Djavax.net.ssl.trustStore="$TMPDIR/roots" -Djavax.net.ssl.trustStorePassword=public \
                Get https://site.test/page""",
                   "the page\n" * 2, API_KEY=KEY, SSL_CERT_FILE=str(ROOT / "authority.pem"))
        self.assertEqual([headers["x-api-key"] == KEY for _, _, headers in served], [False, True])

    def test_go_with_either_resolver_and_a_credential(self):
        Path("get.go").write_text("""package main
            import ("io"; "net/http"; "os")
            func main() {
                request, _ := http.NewRequest("GET", "https://site.test/page", nil)
                request.Header.Set("x-api-key", os.Getenv("API_KEY"))
                reply, err := http.DefaultClient.Do(request)
                if err != nil { panic(err) }
                io.Copy(os.Stdout, reply.Body)
            }""")
        self.works('"https://site.test"\ncredential API_KEY for "https://site.test"',
                   "GOPROXY=off go build get.go; GODEBUG=netdns=go ./get; GODEBUG=netdns=cgo ./get", "the page\n" * 2,
                   API_KEY=KEY, SSL_CERT_FILE=str(ROOT / "authority.pem"))
        self.assertEqual([headers["x-api-key"] for _, _, headers in served], [KEY] * 2)

    def test_psql(self):
        programs = sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1]
        shell(f"{' '.join(AS_USER)} {programs}/initdb -A trust data; echo 'host all all all trust' >data/pg_hba.conf")
        self.server([str(programs / "postgres"), "-D", str(ROOT / "data"), "-h", SITE, "-k", ""], 5432)
        self.works('"site.test:5432"', f"""
            for try in $(seq 100); do {programs}/pg_isready -qh site.test && break; sleep 0.1; done
            {programs}/psql -h site.test -At postgres -c 'select 6 * 7'
            {programs}/psql -h {SITE} postgres || echo refused""",
                   "42\nrefused\n")


if __name__ == "__main__":
    enter()
    os.umask(0o077)
    unittest.main(buffer=True)

"""The card of `dshc run --escalate MODE --card`."""
import http.server
import json
import os
import signal
import socket
import subprocess
import threading
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import urlsplit

from page_case import DSHC, MARKUP, PageCase, dshc, main
from selenium.webdriver.common.keys import Keys
from terminal import Terminal

LADDER = 'use "std/modes"\nallow connect, listen none\naccept late-path because "a test"\n'
LOG, MADE = Path("../audit.jsonl"), Path("made")


def escalation(*options, mode="workspace-write", reason="to build", command=("touch", "made")):
    return ["run", "../policy.dsh", "--escalate", mode, "--reason", reason, "--audit", str(LOG), *options, "--", *command]


def status_of(address, method="GET", **headers):
    try:
        return urllib.request.urlopen(urllib.request.Request(address, method=method, headers=headers)).status
    except urllib.error.HTTPError as error:
        return error.code


class OtherSite(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"<!DOCTYPE html><title>Another site</title>")

    def log_message(self, *_):
        pass


class Card(PageCase):
    def setUp(self):
        super().setUp()
        Path("../policy.dsh").write_text(LADDER)
        for path in (LOG, MADE):
            path.unlink(missing_ok=True)

    def ask(self, *options, **question):
        """Starts dshc as a harness would, and returns the card's address."""
        reader, writer = os.pipe()
        self.process = subprocess.Popen([DSHC, *escalation("--card-fd", str(writer), *options, **question)], text=True,
                                        pass_fds=[writer], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.addCleanup(self.process.wait)
        self.addCleanup(self.process.kill)
        os.close(writer)
        with open(reader) as pipe:
            return pipe.readline().strip()

    def open(self, address):
        """Returns the address beneath which the page answers."""
        self.browser.visit(address)
        self.browser.wait_until(self.browser.one("#approve").is_enabled)
        return self.browser.wait_until(lambda: [url for url in self.requests() if url.endswith("/watch")])[0][:-6]

    def answer_in_log(self):
        return [event for event in map(json.loads, LOG.read_text().splitlines()) if event["event"] == "escalation"][-1]

    def assert_approved(self):
        self.assertEqual((self.process.communicate(timeout=30)[0], self.process.returncode), ("", 0))
        self.assertTrue(MADE.exists())
        self.assertIs(self.answer_in_log()["approved"], True)

    def assert_refused(self, why):
        self.assertIn(why, self.process.communicate(timeout=30)[0])
        self.assertEqual(self.process.returncode, 125)
        self.assertFalse(MADE.exists())
        self.assertIs(self.answer_in_log()["approved"], False)

    def outcome(self):
        return self.browser.wait_until(lambda: self.browser.text("#outcome"))

    def test_it_shows_the_question_and_is_approved_by_keyboard(self):
        address = self.ask(command=("touch", "made", "a b"))
        answers = self.open(address)
        self.assertRegex(self.browser.text(),
                         f"workspace-write instead of read-only.* to build Command touch made 'a b' Directory {Path.cwd()} "
                         f'What the mode adds.* "\\$WORKSPACE".* such as {Path.cwd()} . std/modes:.* min \\d+ s left')
        self.assertEqual(self.browser.focused.text, "Deny")
        self.assert_no_complaint()
        self.browser.press(Keys.TAB)
        self.assertEqual(self.browser.focused.text, "Approve once")
        self.browser.press(Keys.ENTER)
        self.assert_approved()
        self.assertIn("Approved.", self.outcome())
        for spent in (address, answers + "/approve"):
            self.assertRaises(urllib.error.URLError, status_of, spent)

    def test_a_stray_enter_denies(self):
        self.open(self.ask())
        self.browser.press(Keys.ENTER)
        self.assert_refused("the answer on the card was Deny")
        self.assertIn("Not approved.", self.outcome())

    def test_it_warns_as_the_terminal_does_and_text_stays_text(self):
        Path("tool").write_text("#!/bin/sh\n")
        Path("tool").chmod(0o755)
        self.open(self.ask(mode="danger-full-access", reason=f"{MARKUP}\u202e\n\x1b[8m",
                           command=("./tool", MARKUP, "a\u202eb\n" + "c" * 3000, b"\xff")))
        self.assertRegex(self.browser.text("#warnings"), "has no sandbox.* This starts .*tool, which the sandbox can write")
        self.assertEqual(self.browser.text("#reason"), MARKUP + "<U+202E><U+000A><U+001B>[8m")
        self.assertEqual(self.browser.text("#command"), f"./tool '{MARKUP}' 'a<U+202E>b<U+000A>{'c' * 3000}' '<0xFF>'")
        self.assert_only_text()
        self.assert_finished()

    def test_closing_leaving_or_reloading_the_page_means_no(self):
        first = self.browser.current_window_handle
        self.browser.switch_to.new_window()
        self.open(self.ask())
        self.browser.close()
        self.browser.switch_to.window(first)
        self.assert_refused("the card was closed")
        self.open(self.ask())
        self.browser.get("data:text/html,elsewhere")
        self.assert_refused("the card was closed")
        self.open(self.ask())
        self.browser.refresh()
        self.assert_refused("the card was")

    def test_a_time_out_or_a_signal_means_no(self):
        self.ask("--timeout", "1")
        self.assert_refused("no answer within 1 s")
        self.open(self.ask())
        self.process.send_signal(signal.SIGTERM)
        self.assert_refused("the question was interrupted")
        self.assertIn("Not approved.", self.outcome())

    def test_a_second_opening_or_answer_means_no(self):
        address = self.ask()
        self.open(address)
        self.assertEqual(status_of(address), 410)
        self.assert_refused("opened a second time")

        answers = urlsplit(self.open(self.ask()))
        host = answers.netloc
        request = f"POST {answers.path}/approve HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\n\r\n"
        # Both are waiting by the time that dshc sees the first, however slow this machine is.
        self.process.send_signal(signal.SIGSTOP)
        with socket.create_connection((answers.hostname, answers.port)) as first, \
                socket.create_connection((answers.hostname, answers.port)) as second:
            first.sendall(request.encode())
            second.sendall(request.encode())
            self.process.send_signal(signal.SIGCONT)
            self.assert_refused("answered twice")
        self.assertIn("Not approved.", self.outcome())

    def test_another_page_cannot_read_frame_or_submit_it_even_with_the_secrets(self):
        site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), OtherSite)
        threading.Thread(target=site.serve_forever, daemon=True).start()
        self.addCleanup(site.server_close)
        self.addCleanup(site.shutdown)
        address = self.ask()
        card = self.browser.current_window_handle
        self.browser.switch_to.new_window()
        other = self.browser.current_window_handle
        self.browser.get(f"http://127.0.0.1:{site.server_port}/")
        read = self.browser.execute_async_script("""
            const [address, done] = arguments, frame = document.body.appendChild(document.createElement("iframe"));
            frame.onload = () => fetch(address).then(response => response.text(), () => "refused").then(done);
            frame.src = address;""", address)
        self.assertEqual(read, "refused")
        self.browser.switch_to.frame(0)
        self.assertEqual(self.browser.all("#approve"), [])

        self.browser.switch_to.window(card)
        answers = self.open(address)
        self.browser.switch_to.window(other)
        for action in ("approve", "deny"):
            self.browser.execute_async_script("""
                const [action, done] = arguments;
                const form = Object.assign(document.createElement("form"), {action, method: "post", target: "frame"});
                const target = document.body.appendChild(Object.assign(document.createElement("iframe"), {name: "frame"}));
                target.onload = () => fetch(action, {method: "POST", mode: "no-cors"}).catch(() => {}).then(() => {
                    target.remove();
                    done();
                });
                document.body.appendChild(form).submit();""", f"{answers}/{action}")
        self.browser.close()
        self.browser.switch_to.window(card)
        # Had either answer counted, this would be the second.
        self.browser.one("#approve").click()
        self.assert_approved()

    def test_requests_without_the_secret_change_nothing(self):
        address = self.ask()
        server = urlsplit(address)
        self.assertRegex(address, r"^http://127\.0\.0\.1:\d+/[0-9a-f]{32}$")
        self.assertIn(f"127.0.0.1:{server.port} ", subprocess.run(["ss", "-Hltn"], capture_output=True, text=True).stdout)
        origin = f"http://{server.netloc}"
        self.assertEqual([status_of(origin + "/"), status_of(address[:-1]), status_of(address, Host="rebound.test"),
                          status_of(address, **{"Sec-Purpose": "prefetch"}), status_of(address, "HEAD"),
                          status_of(address + "/approve", "POST", Origin=origin)], [404, 404, 403, 404, 404, 404])
        for junk in (b"", b"\x16\x03\x01\r\n\r\n", b"GET /" + b"x" * 70000):
            idle = socket.create_connection((server.hostname, server.port))
            self.addCleanup(idle.close)
            idle.sendall(junk)
        self.open(address)
        self.browser.one("#approve").click()
        self.assert_approved()

    def test_the_address_goes_to_the_terminal_and_nowhere_else(self):
        terminal = Terminal(["sh", "-c", 'exec "$@" >../out 2>../err 3>../status', "sh", DSHC,
                             *escalation("--card", "--status-fd", "3")])
        terminal.expect("http://")
        terminal.expect("\n")
        address = terminal.seen.split()[-1]
        secret = address.rpartition("/")[2].encode()
        places = [*Path("..").rglob("*"), *Path("/proc").glob("[0-9]*/cmdline"), Path(f"/proc/{terminal.pid}/environ")]
        for place in places:
            try:
                self.assertFalse(place.is_file() and secret in place.read_bytes(), place)
            except (FileNotFoundError, ProcessLookupError):
                pass
        self.open(address)
        self.browser.one("#approve").click()
        terminal.expect_status(0)
        for written in ("../out", "../err", "../status", LOG):
            self.assertNotIn(secret, Path(written).read_bytes())

    def test_a_command_in_a_sandbox_cannot_take_the_secret_from_dshc(self):
        self.ask()
        Path("../spy.dsh").write_text(LADDER.replace("listen none", "listen any"))
        for target in ("linux", "landlock"):
            seen = dshc("run", "../spy.dsh", "-t", target, "--", "sh", "-c",
                        f"for part in mem maps fd/3 fd/4; do head -c 0 /proc/{self.process.pid}/$part && echo $part; done; "
                        "echo tried").stdout
            self.assertEqual(seen, "tried\n", target)
        self.assertIsNone(self.process.poll(), "there was no dshc to spy on")

    def test_it_refuses_where_the_address_would_not_be_private(self):
        result = dshc(*escalation("--card"), status=125, start_new_session=True)
        self.assertIn("no terminal", result.stderr)
        with open("../address", "w") as file:
            result = dshc(*escalation("--card-fd", str(file.fileno())), status=125, pass_fds=[file.fileno()])
        self.assertIn("is a file", result.stderr)
        self.assertEqual(Path("../address").read_text(), "")
        for options in (["--card-fd", "3", "--status-fd", "3"], ["--card", "--approver", "true"]):
            self.assertIn("--card", dshc(*escalation(*options), status=125, pass_fds=[3]).stderr)
        self.assertIn("goes with `--escalate`", dshc("run", "../policy.dsh", "--card", "--", "true", status=125).stderr)
        self.assertFalse(MADE.exists())

    def test_approval_never_holds(self):
        Path("../policy.dsh").write_text(LADDER + "approval never\n")
        self.assertEqual(self.ask(), "")
        self.assert_refused("says `approval never`")


main()

"""What a command keeps under `gpucheck run`, with pipes, files and a real terminal."""

import fcntl
import json
import os
import pty
import random
import select
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time
import unittest
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

GPUCHECK = os.path.abspath(sys.argv.pop(1))
PATIENCE = 120
INTERLEAVE = "import os\nfor n in range(2000): os.write(1 + n % 2, b'%d\\n' % n)"
NUMBERS = b"".join(b"%d\n" % n for n in range(2000))
COUNT_SIGNALS = """
import os, signal, sys, time
seen = []
signal.signal(int(sys.argv[1]), lambda *_: seen.append(1))
print("ready", flush=True)
while not seen: time.sleep(0.01)
time.sleep(0.5)
print("count", len(seen), flush=True)
"""


def watched(*command):
    return [GPUCHECK, "run", "--", *command]


def python(code, *arguments):
    return watched(sys.executable, "-c", code, *arguments)


def run(command, **options):
    options = {"stdout": PIPE, "stderr": PIPE, **options}
    return subprocess.run(command, timeout=PATIENCE, check=False, **options)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


class Streams(unittest.TestCase):
    def test_every_byte_of_each_stream_is_kept(self):
        data = random.Random(1).randbytes(3 << 20)
        code = "import sys; d = sys.stdin.buffer.read(); sys.stdout.buffer.write(d[::-1])"
        result = run(python(code + "; sys.stderr.buffer.write(d)"), input=data)
        self.assertTrue(result.stdout == data[::-1])
        self.assertTrue(result.stderr.startswith(data + b"\nProgram"))

    def test_streams_that_share_a_pipe_or_a_file_keep_their_order(self):
        self.assertTrue(run(python(INTERLEAVE), stderr=STDOUT).stdout.startswith(NUMBERS))
        with tempfile.TemporaryFile() as log:
            run(python(INTERLEAVE + "\nos.fsync(2)"), stdout=log, stderr=log)
            log.seek(0)
            self.assertTrue(log.read().startswith(NUMBERS + b"\nProgram"))

    def test_arguments_arrive_as_they_were_given(self):
        words = ["", "[a,b]", "{}", "%%", "--", "--help", "-v", "bench", "a b", "\udcff"]
        expected = os.fsencode("".join(word + "|" for word in words))
        for marker in (["--"], []):
            result = run([GPUCHECK, "run", "-v", *marker, "printf", "%s|", *words])
            self.assertEqual(result.stdout, expected)

    def test_it_inherits_exactly_what_it_would_have(self):
        show = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -a; env | sort"

        def prepare():
            for number in (signal.SIGPIPE, signal.SIGINT, signal.SIGCHLD):
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            os.dup2(1, 7)
            os.close(0)

        for command in (["bash", "-c", show], ["grep", "-E", "Sig(Blk|Ign)", "/proc/self/status"]):
            direct = run(command, preexec_fn=prepare, close_fds=False)
            wrapped = run(watched(*command), preexec_fn=prepare, close_fds=False)
            self.assertEqual(wrapped.stdout, direct.stdout)

    def test_a_closed_reader_reaches_the_command(self):
        process = subprocess.Popen(watched("yes"), stdout=PIPE, stderr=STDOUT)
        process.stdout.read(10)
        process.stdout.close()
        self.assertEqual(process.wait(PATIENCE), -signal.SIGPIPE)

    def test_a_daemon_is_not_waited_for_and_keeps_its_error_stream(self):
        script = "exec 3<&0; (read -r line <&3; echo $line >&2) >/dev/null &"
        command = watched("sh", "-c", script)
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
            self.assertEqual(process.stdout.read(), b"")
            process.wait(PATIENCE)
            process.stdin.write(b"late words\n")
            process.stdin.flush()
            errors = process.stderr.read()
        self.assertIn(b"left processes running", b" ".join(errors.split()))
        self.assertTrue(errors.endswith(b"late words\n"))

    def test_the_command_outlives_gpucheck(self):
        script = "echo ready; read -r line; echo $line >&2; echo done"
        command = watched("sh", "-c", script)
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE) as process:
            process.stdout.readline()
            process.kill()
            process.wait()
            output = process.communicate(b"still here\n", PATIENCE)
        self.assertEqual(output, (b"done\n", b"still here\n"))

    def test_an_error_after_much_output_is_still_read(self):
        script = "yes 'step 1' | head -c 30000000 >&2; echo 'CUDA error: out of memory' >&2; exit 3"
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            run([GPUCHECK, "run", "-o", file.name, "sh", "-c", script], stderr=DEVNULL)
            report = json.loads(Path(file.name).read_text())
        self.assertIn("out of memory", str(report["facts"]["messages"]))
        self.assertIn("the middle of its error output", [s["check"] for s in report["skipped"]])


class Endings(unittest.TestCase):
    def test_the_status_or_the_signal_is_the_commands(self):
        self.assertEqual(run(watched("sh", "-c", "exit 42")).returncode, 42)
        for number in (signal.SIGTERM, signal.SIGKILL, signal.SIGINT):
            self.assertEqual(run(watched("sh", "-c", f"kill -{number:d} $$")).returncode, -number)

    def test_a_command_that_cannot_start_ends_as_in_a_shell(self):
        result = run(watched("no-such-program"))
        self.assertEqual(result.returncode, 127)
        self.assertIn(b"no-such-program could not be started", result.stderr)
        self.assertEqual(run(watched("/")).returncode, 126)

    def test_a_report_that_cannot_be_written_does_not_hide_the_status(self):
        result = run([GPUCHECK, "run", "-o", "/dev/full", "sh", "-c", "exit 9"])
        self.assertEqual(result.returncode, 9)

    def test_a_signal_to_gpucheck_or_to_the_group_arrives_once(self):
        for send in (os.kill, os.killpg):
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
                command = python(COUNT_SIGNALS, f"{number:d}")
                options = {"stdout": PIPE, "stderr": DEVNULL, "start_new_session": True}
                with subprocess.Popen(command, **options) as process:
                    process.stdout.readline()
                    send(process.pid, number)
                    self.assertEqual(process.stdout.read(), b"count 1\n")
                self.assertIn(process.returncode, (0, 1))


class Terminal:
    """A command on a pseudo-terminal of 30 by 100, as the leader of its session."""

    def __init__(self, command):
        self.pid, self.master = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 30, 100, 0, 0))
            os.execvpe(command[0], command, {**os.environ, "TERM": "xterm", "PS1": "$ "})
        self.shown = b""

    def type(self, keys):
        os.write(self.master, keys)

    def until(self, text):
        while text not in self.shown:
            assert select.select([self.master], [], [], PATIENCE)[0], self.shown
            self.shown += os.read(self.master, 65536)
        before, _, self.shown = self.shown.partition(text)
        return before

    def close(self):
        os.close(self.master)
        os.waitpid(self.pid, 0)


class InATerminal(unittest.TestCase):
    def start(self, command):
        terminal = Terminal(command)
        self.addCleanup(terminal.close)
        return terminal

    def test_the_screen_gets_the_same_bytes_in_the_same_order(self):
        code = (
            INTERLEAVE
            + r"""
os.write(2, b'\x1b[31m50%\r\x1b[0m100%\r\n\t\xff')
print([os.isatty(n) for n in range(3)], os.get_terminal_size(2), 'end', flush=True)
import time; time.sleep(0.2)"""
        )
        direct = self.start([sys.executable, "-c", code]).until(b"end")
        self.assertIn(b"[True, True, True] os.terminal_size(columns=100, lines=30)", direct)
        self.assertEqual(self.start(python(code)).until(b"end"), direct)

    def test_a_redirected_stream_is_no_terminal(self):
        code = "import os; os.write(2, str([os.isatty(n) for n in range(3)]).encode() + b'.')"
        terminal = self.start(["sh", "-c", '"$@" >/dev/null', "sh", *python(code)])
        self.assertEqual(terminal.until(b"."), b"[True, False, True]")

    def test_prompts_and_hidden_input_work(self):
        code = "import getpass; a = input('name? '); print(a, len(getpass.getpass('key? ')), 'end')"
        terminal = self.start(python(code))
        terminal.until(b"name? ")
        terminal.type(b"ada\n")
        terminal.until(b"key? ")
        terminal.type(b"secret\n")
        self.assertEqual(terminal.until(b"end"), b"\r\nada 6 ")

    def test_curses_gets_single_keys_and_gives_the_modes_back(self):
        code = """import curses
def main(screen): screen.addstr('press'); return screen.getkey()
print('got', curses.wrapper(main))"""
        terminal = self.start(["sh", "-c", '"$@"; echo over; read -r x', "sh", *python(code)])
        terminal.until(b"press")
        terminal.type(b"q")
        terminal.until(b"got q\r\n")
        terminal.until(b"over\r\n")
        wanted = termios.ECHO | termios.ICANON
        self.assertEqual(termios.tcgetattr(terminal.master)[3] & wanted, wanted)

    def test_a_new_window_size_arrives(self):
        code = """import os, signal, time
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b'<%d>' % os.get_terminal_size(2)[0]))
print('ready'); time.sleep(600)"""
        terminal = self.start(python(code))
        terminal.until(b"ready")
        fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 30, 57, 0, 0))
        terminal.until(b"<57>")

    def test_ctrl_c_arrives_once_and_the_report_follows(self):
        terminal = self.start(python(COUNT_SIGNALS, f"{signal.SIGINT:d}"))
        terminal.until(b"ready")
        terminal.type(b"\x03")
        terminal.until(b"count ")
        self.assertEqual(terminal.until(b"\r\n"), b"1")
        terminal.until(b"exited with status 0")

    def test_ctrl_z_and_fg_work_in_a_shell(self):
        terminal = self.start(["bash", "--norc", "-i"])
        script = "echo pid=$$.; read -r x; echo got-$x; exit 7"
        terminal.type(f"'{GPUCHECK}' run -- sh -c '{script}'\n".encode())
        pid = "$$"
        while not pid.isdigit():
            terminal.until(b"pid=")
            pid = terminal.until(b".").decode()
        terminal.type(b"\x1a")
        terminal.until(b"Stopped")
        self.assertEqual(state_of(pid), "T")
        terminal.type(b"fg; echo status=$?\n")
        wait_until(lambda: state_of(pid) != "T")
        terminal.type(b"on\n")
        terminal.until(b"got-on")
        terminal.until(b"status=7")


if __name__ == "__main__":
    # A shell's background job ignores these, and the commands would inherit that.
    for number in (signal.SIGINT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)
    unittest.main()

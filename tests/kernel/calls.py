"""Makes file system calls in the new directory argv[1], and prints how each ends. See broker_test.cpp."""
import ctypes
import errno
import fcntl
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import threading

libc = ctypes.CDLL(None, use_errno=True)


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def openat2(directory, path, flags, resolve):
    how = struct.pack("QQQ", flags, 0o600 if flags & os.O_CREAT else 0, resolve)
    return checked(libc.syscall(437, directory, path.encode(), how, ctypes.c_size_t(len(how))))


def flags_of(file):
    return fcntl.fcntl(file, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK), fcntl.fcntl(file, fcntl.F_GETFD)


def mode_of(path):
    return oct(os.lstat(path).st_mode)


def in_thread(action):
    thread = threading.Thread(target=action)
    thread.start()
    thread.join()


def shell(script):
    return subprocess.run(["sh", "-c", script], capture_output=True, text=True, check=False).stdout


def bound_to(path):
    server = socket.socket(socket.AF_UNIX)
    server.bind(path)
    server.listen()
    socket.socket(socket.AF_UNIX).connect(path)
    return server.getsockname() == path


def interrupted_open():
    def interrupt(*_):
        raise OSError(errno.EINTR, "")
    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    os.open("pipe", os.O_WRONLY)


def open_without_room(path, flags):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        os.open(path, flags)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


NEW = os.O_WRONLY | os.O_CREAT
NO_SYMLINKS, BENEATH, IN_ROOT = 4, 8, 16
CALLS = """
flags_of(os.open("file", NEW | os.O_EXCL | os.O_APPEND, 0o666)), mode_of("file")
flags_of(checked(libc.open(b"file", os.O_RDWR | os.O_NONBLOCK)))
os.open("file", NEW | os.O_EXCL)
os.open("missing", os.O_WRONLY)
os.open("missing/file", NEW)
os.open("file/below", NEW)
os.open("file/", os.O_WRONLY)
os.open("other/", NEW)
os.open(".", os.O_WRONLY)
os.open(".", os.O_RDONLY | os.O_CREAT)
os.open("", NEW)
os.open("n" * 256, NEW)
os.open("./" * 2048 + "long", NEW)
os.open("./" * 2000 + "long", NEW) > 0
os.open("relative", NEW, dir_fd=999)
checked(libc.open(None, NEW, 0))
os.write(os.open("mode0", NEW, 0), b"x"), mode_of("mode0")
os.open(b"\\xff \\n (deleted)", NEW) > 0, os.chmod(b"\\xff \\n (deleted)", 0o600)
os.mkdir("dir/", 0o777), mode_of("dir")
os.mkdir("dir")
os.mkdir("dir/..")
os.umask(0o077), os.mkdir("private"), mode_of("private")
in_thread(lambda: os.umask(0o002)), os.mknod("shared", 0o666), mode_of("shared")
shell("umask 027; : >child; stat -c %a child"), os.mknod("again", 0o666), mode_of("again")
os.symlink("dir/target", "dangling"), os.open("dangling", NEW) > 0, mode_of("dir/target")
os.open("dangling", os.O_WRONLY | os.O_NOFOLLOW)
os.open("dangling", NEW | os.O_EXCL)
os.symlink("loop", "loop"), os.open("loop", NEW)
os.symlink("", "empty")
os.symlink("dir", "to-dir"), os.rmdir("to-dir/")
os.open("to-dir/../dir/up", NEW) > 0, sorted(os.listdir("dir"))
os.link("file", "hard"), os.stat("file").st_nlink
os.link("file", "hard")
os.link("dir", "hard-dir")
os.link("dangling", "same-link", follow_symlinks=False), mode_of("same-link")
checked(libc.linkat(-100, b"dangling", -100, b"followed", 0x400)), mode_of("followed")
os.rename("hard", "dir/moved"), os.rename("dir/", "renamed/"), os.rename("renamed", "dir")
os.rename("missing", "other")
os.rename("file", "dir")
os.rename("dir", "dir/inside")
os.rename("private", "dir")
checked(libc.renameat2(-100, b"file", -100, b"shared", 1))
checked(libc.renameat2(-100, b"private", -100, b"shared", 2)), mode_of("shared")
os.unlink("dir")
os.unlink("missing")
os.unlink("file/")
os.rmdir("dir")
os.rmdir("file")
os.rmdir(".")
os.truncate("file", 5), os.stat("file").st_size
os.open("file", os.O_RDONLY | os.O_TRUNC) > 0, os.stat("file").st_size
os.truncate("dir", 0)
os.chmod("dangling", 0o604), mode_of("dir/target")
os.chmod("missing", 0)
os.chmod(999, 0)
os.chmod(os.open("file", os.O_PATH), 0o600)
os.chown(os.open("file", os.O_PATH), -1, -1)
os.utime(os.open("file", os.O_PATH))
os.setxattr(os.open("file", os.O_PATH), "user.b", b"")
os.removexattr(os.open("file", os.O_PATH), "user.b")
checked(libc.fchownat(os.open("file", os.O_PATH), b"", -1, -1, 0x1000))
os.chmod(os.pipe()[0], 0o600), os.chmod(os.memfd_create("m"), 0o600)
checked(libc.fchmodat(-100, b"file", 0o640, 0x100)), mode_of("file")
checked(libc.fchmodat(-100, b"dangling", 0o640, 0x100))
os.chown("file", os.getuid(), os.getgid()), os.lchown("loop", -1, -1)
os.utime("file", ns=(1, 2)), os.stat("file").st_mtime_ns
os.utime("loop", (3, 4), follow_symlinks=False), os.lstat("loop").st_mtime
os.utime(os.open("file", os.O_RDONLY), (5, 6)), os.stat("file").st_mtime
os.setxattr("file", "user.a", b"\\0b"), os.getxattr("file", "user.a")
os.setxattr("file", "user.a", b"", os.XATTR_CREATE)
os.removexattr("file", "user.a"), os.listxattr("file")
shell("(echo a >/dev/stdout) >out; (echo b >>/dev/fd/7) 7>>out; echo c >>/proc/self/cwd/out; cat out")
shell("exec 7<dir; echo d >/proc/self/fd/7/through; echo e >>/proc/$$/fd/7/through; cat dir/through")
shell("exec 7>gone; rm gone; echo f >/dev/fd/7; cat /dev/fd/7")
shell("mkfifo pipe; cat pipe & echo g >pipe; wait; echo h >pipe & cat pipe; wait")
os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)
interrupted_open()
shell("for n in 1 2 3 4 5 6 7 8; do cp /bin/true run$n && ./run$n && echo $n; done")
bound_to("socket"), bound_to(os.getcwd() + "/dir/socket")
bound_to("socket")
openat2(-100, "dir/two", NEW, BENEATH) > 0, mode_of("dir/two")
openat2(-100, "../escaped", NEW, BENEATH)
openat2(-100, "to-dir/three", NEW, NO_SYMLINKS)
openat2(os.open("dir", os.O_RDONLY), "/rooted", NEW, IN_ROOT) > 0, mode_of("dir/rooted")
libc.prctl(4, 0, 0, 0, 0), os.mkdir("undumpable")
checked(libc.fchownat(-100, b"file", -1, -1, 2))
checked(libc.linkat(-100, b"file", -100, b"oddly-linked", 2))
checked(libc.syscall(437, -100, b"file", struct.pack("QQQ", os.O_WRONLY, 0o600, 0), ctypes.c_size_t(24)))
checked(libc.syscall(437, -100, b"padded", struct.pack("QQQQ", NEW, 0o600, 0, 0), ctypes.c_size_t(32))) > 0
libc.syscall(446, os.open(".", os.O_RDONLY), 1 << 20), os.mkdir("not-restricted")
shell("trap '' XFSZ; ulimit -f 1; /usr/bin/python3 -c 'import os; os.truncate(\\"file\\", 9999)' 2>&1 | tail -n 1")
shell("echo kept >full; (ulimit -n 3; true >full; true >never) 2>/dev/null; cat full; ls never")
open_without_room("file", os.O_WRONLY)
open_without_room("full", os.O_WRONLY | os.O_TRUNC | os.O_APPEND)
os.stat("full").st_size
flags_of(os.open("full", os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_NONBLOCK)), os.stat("full").st_size
"""

os.umask(0o022)
os.mkdir(sys.argv[1])
os.chdir(sys.argv[1])
for call in CALLS.strip().splitlines():
    try:
        outcome = eval(call)
    except OSError as error:
        outcome = errno.errorcode[error.errno]
    print(call, "->", outcome)

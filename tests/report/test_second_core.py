import subprocess
import sys

import pytest

# In a process of its own, since that of the tests may have threads.
SCRIPT = """
import os, signal, time
from sociallearn.report.second_core import meanwhile
from sociallearn.support.errors import command_line

here = os.getpid()

def where(work, cores=2):
    with meanwhile(work, cores) as result:
        return result()

def killed_if_forked():
    if os.getpid() != here:
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid()

def refuse():
    raise BlockingIOError

assert where(os.getpid) == here
with command_line():
    assert where(os.getpid) != here and where(os.getpid, cores=1) == here
    assert where(lambda: "x" * 10**6) == "x" * 10**6
    assert where(killed_if_forked) == here
    try:
        where(lambda: 1 / 0)
    except ZeroDivisionError:
        print("raised here")
    with meanwhile(lambda: time.sleep(60), 2):
        pass
    try:
        os.wait()
    except ChildProcessError:
        print("none left")
    os.fork = refuse
    assert where(os.getpid) == here
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")
def test_only_a_command_forks_and_a_failed_fork_loses_nothing():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, timeout=30, check=False
    )
    assert (done.stdout, done.stderr) == ("raised here\nnone left\n", "")

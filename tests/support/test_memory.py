import subprocess
import sys

import pytest

from sociallearn.support import memory

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9, 8 * 10**9))
import sociallearn as sl
sl.EWA().fit(sl.read(sl.example_path(), sl.example_path().with_suffix(".toml")), draws=1_000_000)
"""


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/hidden", "memory/memory.limit_in_bytes")],
)
def test_a_control_group_above_the_process_limits_it(tmp_path, monkeypatch, line, file):
    (tmp_path / "cgroup").write_text(f"1:cpu:/\n{line}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("1000\n")
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available_memory() == 0
    (tmp_path / file).write_text("max\n")
    assert memory.available_memory() > 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces this limit")
def test_draws_that_would_pass_the_process_limit_are_refused():
    done = subprocess.run(
        [sys.executable, "-c", CAPPED], capture_output=True, text=True, timeout=90
    )
    assert "InputError" in done.stderr and "would not fit in memory" in done.stderr

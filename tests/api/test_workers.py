import os

from sociallearn.studies.workers import on_cores


def test_jobs_run_in_other_processes():
    processes = list(on_cores([os.getpid] * 3, workers=2))
    assert len(processes) == 3 and os.getpid() not in processes

"""What `sociallearn experiment` runs in a project's folder and environment, whatever its format."""

import json
import os
import runpy
import sys
import threading
from pathlib import Path

from otree.main import setup


def end_with_parent():
    """Standard input closes when the parent ends, even by `kill -9`."""

    def watch():
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def serve(host, port):
    """As `otree prodserver`, but with no log of participants' addresses."""
    import uvicorn

    uvicorn.run(
        "otree.asgi:app",
        host=host,
        port=int(port),
        ws="websockets",
        log_level="warning",
        log_config=None,
    )


def timeouts(port):
    """The worker behind `timeout_seconds`, for pages that you add."""
    from otree.database import db
    from otree.tasks import Worker

    worker = Worker(int(port))
    db.commit()
    worker.listen()


def dump(path):
    from farming.records import everything
    from otree.models import Session

    demos = [session.code for session in Session.objects_filter(is_demo=True)]
    Path(path).write_text(json.dumps({"stored": everything(), "demos": demos}), encoding="utf-8")


def add_new_fields():
    """A project of format 1 does not do so by itself."""
    from otree.database import AnyModel, engine

    columns = runpy.run_path(str(Path(__file__).parent / "template/farming/columns.py"))
    columns["add_missing"](AnyModel.metadata, engine)


if __name__ == "__main__":
    if sys.argv[1] != "dump":
        end_with_parent()
    os.environ["USE_TIMEOUT_WORKER"] = "1"
    setup()
    if not Path("farming/columns.py").exists():
        add_new_fields()
    {"serve": serve, "timeouts": timeouts, "dump": dump}[sys.argv[1]](*sys.argv[2:])

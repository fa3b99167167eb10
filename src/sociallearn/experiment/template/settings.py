"""oTree's settings. Those in SESSION_CONFIGS can also be changed for one session in the admin.

A session keeps the values that it was opened with.
"""

import json
import os
import sys
from pathlib import Path

SESSION_CONFIGS = [
    {
        "name": "farming",
        "display_name": "The farming game",
        "app_sequence": ["farming"],
        "num_demo_participants": json.loads(Path("schedules/layout.json").read_bytes())["members"],
        "language": "en",  # a file in texts/
        "pilot": False,  # marks the session's pages and data
        # Pay
        "participation_fee": 6.00,
        "real_world_currency_per_point": 0.005,
        "waiting_fee": 2.00,  # instead of both, for someone for whom no game was found
        # The lobby
        "online": False,  # True: no numbered seats, and the shared link asks for an ID
        "places": 0,  # how many people may play; 0 for the numbered seats, or online for no limit
        "arrival_seconds": 600,  # the longest that anyone waits for the rest
        "when_too_few": "smaller",  # at that limit: "smaller", "bots", "solo" or "pay"
        "fewest_people": 2,  # in a smaller group from the shared link; fewer are paid for waiting
        # The game
        "deadline_seconds": 0,  # to choose in each round; 0 for no deadline
        "notice_seconds": 15,  # added to the deadline when there is a notice to read
        "absent_seconds": 90,  # how long the group waits for a browser that has gone silent
        "idle_seconds": 300,  # with no deadline, how long it waits for someone who does nothing
        "tick_seconds": 1.5,  # where choices are live, how often the others' are shown
        # The recruitment platform. These values suit Prolific.
        "id_parameter": "PROLIFIC_PID",  # the link's parameter that holds the ID; "" for none
        "other_parameters": "STUDY_ID SESSION_ID",  # these are stored too
        "code_finished": "NEW_CODE",
        "code_declined": "NEW_CODE",
        "code_unmatched": "NEW_CODE",
        "code_dropped": "NEW_CODE",
        "return_url": "https://app.prolific.com/submissions/complete?cc={code}",  # {id} works too
        "bonus_header": "",  # the first line of the bonus file, if it needs one
        "bonus_line": "{id},{amount}",
    },
]
SESSION_CONFIG_DEFAULTS = {"doc": ""}
ROOMS = [{"name": "lab", "display_name": "Lab"}]

LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "EUR"  # participants see `money` from texts/
USE_POINTS = True
POINTS_DECIMAL_PLACES = 2
AUTO_TABULATE_PAYOFFS = False

# Secrets come from the environment, or else from .env, which git and `otree zip` leave out.
if Path(".env").exists():
    for line in Path(".env").read_text(encoding="utf-8-sig").splitlines():
        name, equals, value = line.partition("=")
        if equals and not name.startswith("#"):
            os.environ.setdefault(name.strip(), value.strip())
for name in ("OTREE_ADMIN_PASSWORD", "OTREE_SECRET_KEY"):
    if not os.environ.get(name):
        sys.exit(f"Set {name} to a long random text, in the environment or in .env.")

ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = os.environ["OTREE_ADMIN_PASSWORD"]
SECRET_KEY = os.environ["OTREE_SECRET_KEY"]
# Left to itself, oTree asks for no password and shows its debug pages to everyone.
AUTH_LEVEL = "STUDY"
DEBUG = False

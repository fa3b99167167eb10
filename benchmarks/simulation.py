"""1,000 farming sessions as a choice table, beside plain Mesa and vectorised NumPy.

python -m benchmarks.simulation
"""

import sociallearn as sl
from benchmarks import common
from benchmarks.peers import ewa_farming, ewa_mesa, ewa_numpy

SESSIONS, MESA_SESSIONS = 1000, 100


def main():
    design = sl.designs.farming()
    settings = (
        1,
        ewa_farming.TYPICAL,
        ewa_farming.SD,
        design.look_at_choice,
        design.look_at_experience,
    )
    entries = {
        "sociallearn": (lambda: sl.simulate(design, sessions=SESSIONS, seed=1), 1),
        "NumPy": (lambda: ewa_numpy.simulate(SESSIONS, *settings), 1),
        f"Mesa, scaled from {MESA_SESSIONS}": (
            lambda: ewa_mesa.simulate(MESA_SESSIONS, *settings),
            SESSIONS / MESA_SESSIONS,
        ),
    }
    ours = None
    for name, (simulate, scale) in entries.items():
        seconds, table = scale * common.median_seconds(simulate), simulate()
        ours = ours or seconds
        print(
            f"{name:24}{seconds:8.3f} s{seconds / ours:8.1f}×   share optimal "
            f"{(table.choice == table.optimal).mean():.3f}"
        )


if __name__ == "__main__":
    main()

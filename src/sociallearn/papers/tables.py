"""Joining the tables of several conditions."""

from collections.abc import Mapping

import pandas as pd


def labelled(parts: Mapping[str, pd.DataFrame], name: str) -> pd.DataFrame:
    """One under the other, with their keys in a first column of that name."""
    return pd.concat(parts, names=[name]).reset_index(name).reset_index(drop=True)

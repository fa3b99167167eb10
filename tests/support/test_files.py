import pandas as pd
import pytest

from sociallearn.support.files import atomic, write_table


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.txt"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), atomic(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


def test_only_text_that_a_spreadsheet_would_run_is_quoted(tmp_path):
    cells = ["=1+1", "@a", "-a", "+1+1", "-1.5", "plain", None]
    write_table(pd.DataFrame({"=name": cells, "number": -1}), tmp_path / "table.csv")
    rows = (tmp_path / "table.csv").read_text().replace(",-1\n", "\n").splitlines()
    assert rows == ["'=name,number", "'=1+1", "'@a", "'-a", "'+1+1", "-1.5", "plain", ""]

"""Files that are written whole and never over others' work, and messages for the user."""

from sociallearn.results.folder import claim_fit
from sociallearn.support.errors import command_line, on_command_line, spelt
from sociallearn.support.files import as_path, claim_table, write_table, write_text
from sociallearn.support.folders import check_replaceable, holds, refuse_foreign, reserved
from sociallearn.support.progress import say
from sociallearn.support.signals import uninterrupted

__all__ = [
    "as_path", "check_replaceable", "claim_fit", "claim_table", "command_line", "holds",
    "on_command_line", "refuse_foreign", "reserved", "say", "spelt", "uninterrupted", "write_table",
    "write_text",
]  # fmt: skip

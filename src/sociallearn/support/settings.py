"""TOML files to validated settings, with errors that name the key."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, model_validator

from sociallearn.support.errors import InputError, unknown, wrong_kind


def read_toml(path: str | Path) -> dict[str, Any]:
    if not isinstance(path, str | os.PathLike):
        raise wrong_kind("A study or other TOML file", "given by its path", path)
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid UTF-8 TOML: {error}.") from None


def _between_0_and_1(interval: float) -> float:
    if not 0 < interval < 1:
        raise InputError(f"must lie between 0 and 1, as 0.89 does, not {interval:g}.")
    return interval


Interval = Annotated[float, AfterValidator(_between_0_and_1)]


class Settings(BaseModel):
    """An immutable table of settings in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        valid = [field.alias or name for name, field in cls.model_fields.items()]
        for key in table if isinstance(table, Mapping) else ():
            if key not in valid:
                raise unknown("key", key, valid)
        return table

    @classmethod
    def parse(cls, table: Mapping[str, Any], where: str = "") -> Self:
        """Validate `table`; `where` names its file or section in the error."""
        try:
            return cls.model_validate(table)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in first["loc"])
            cause = first["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
            raise InputError(": ".join(part for part in (where, key, cause) if part)) from None

"""A weighting: a file in sql/weights, and values for its parameters."""

import re
from dataclasses import dataclass
from functools import cache

from vsmdb.errors import SettingError, require_choice, require_number
from vsmdb.storage import sql

_CALL = re.compile(r"\s*(\w+)\s*(?:\((.*)\))?\s*")
_PARAMETER = re.compile(r"^-- parameter: (\w+) = (\S+), from (\S+) to (\S+)$", re.MULTILINE)
_STEP = re.compile(r"^-- step: (\w+)$", re.MULTILINE)


@cache
def weightings() -> list[str]:
    return sorted(path.stem for path in (sql.SQL_FOLDER / "weights").glob("*.sql"))


@dataclass(frozen=True)
class Formula:
    name: str
    parameters: dict[str, float]

    @classmethod
    def parse(cls, text: str) -> "Formula":
        """Read a name, or a call such as `smoothed_ppmi(alpha=1)`."""
        call = _CALL.fullmatch(text) if isinstance(text, str) else None
        require_choice("weighting", call[1] if call else text, weightings())
        assert call is not None
        declared = {
            name: list(map(float, rest)) for name, *rest in _PARAMETER.findall(sql.source(f"weights/{call[1]}"))
        }
        parameters = {name: default for name, (default, _, _) in declared.items()}
        for argument in filter(str.strip, (call[2] or "").split(",")):
            name, _, value = map(str.strip, argument.partition("="))
            if name not in declared:
                raise SettingError(f"{call[1]} has no parameter {name!r}; it takes {', '.join(declared) or 'none'}")
            try:
                parameters[name] = float(value)
            except ValueError:
                raise SettingError(f"{name} must be a number; got {value!r}") from None
            require_number(name, parameters[name], *declared[name][1:])
        return cls(call[1], parameters)

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self.parameters.items())
        return f"{self.name}({arguments})" if arguments else self.name

    def steps(self) -> dict[str, str]:
        """Named SELECTs. The last is `weights`; those before it read only marginals, so their results can be kept."""
        head, *rest = _STEP.split(sql.source(f"weights/{self.name}"))
        templates = dict(zip(rest[0::2], rest[1::2], strict=True)) or {"weights": head}
        values = {name: sql.literal(value) for name, value in self.parameters.items()}
        return {name: sql.filled(template, values) for name, template in templates.items()}

"""Claims files: named claims with their models and rules, in TOML."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from asymreg.claims.results import Verdicts
from asymreg.claims.statement import read_claim
from asymreg.claims.verification import subjects_of, verify
from asymreg.errors import AsymregError, InputError
from asymreg.files import AnyPath, as_path
from asymreg.language.quantities import as_rule
from asymreg.language.rules import Rule
from asymreg.language.scopes import nearest
from asymreg.model.model import Model
from asymreg.progress import track

FORMAT = 1
MAX_BYTES = 1_000_000
MAX_CLAIMS = 2000


@dataclass(frozen=True)
class _Entry:
    name: str
    claim: str
    model: Model
    rules: Mapping[str, Rule]


def verify_file(path: AnyPath) -> Verdicts:
    """Verify every claim in a TOML file. The whole file is checked for mistakes first.

    The format is in the manual, under "Claims files".
    """
    with _located(str(path)):
        document = _table(
            _load(path), "the file", ("format", "title", "model", "models", "rules", "claims")
        )
        title = _text(document, "title", as_path(path).name)
        entries = _entries(document)
        verdicts = []
        for entry in track(entries, "Verifying", len(entries)):
            with _located(f"claim '{entry.name}'"):
                verdict = verify(entry.claim, entry.model, rules=entry.rules)
            verdicts.append(replace(verdict, name=entry.name))
    return Verdicts(title, tuple(verdicts))


@contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except AsymregError as error:
        raise InputError(f"{place}: {error}") from None


def _load(path: AnyPath) -> dict[str, Any]:
    try:
        with as_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"A claims file may have at most {MAX_BYTES} bytes.")
        return tomllib.loads(content.decode("utf-8-sig"), parse_float=Decimal)
    except OSError as error:
        raise InputError(f"It cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError("It is not UTF-8 text, as TOML must be: save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"It is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError("Its tables or arrays are nested too deeply.") from None


def _table(value: Any, what: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a table, not {value!r}.")
    for key in value if keys is not None else ():
        if keys is not None and key not in keys:
            hint = (
                f"did you mean '{near}'?"
                if (near := nearest(key, keys))
                else f"the keys are {', '.join(keys)}."
            )
            raise InputError(f"Unknown key '{key}' in {what}; {hint}")
    return value


def _text(table: dict[str, Any], key: str, default: str | None = None) -> str:
    value = table.get(key, default)
    if not isinstance(value, str):
        raise InputError(
            f"'{key}' is missing." if value is None else f"'{key}' must be text in quotes."
        )
    return value


def _entries(document: dict[str, Any]) -> list[_Entry]:
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f"Its format is {document['format']}; this release reads format {FORMAT}.")
    claims = document.get("claims")
    if not isinstance(claims, list) or not claims:
        raise InputError("It has no claims: start each with a line [[claims]].")
    if len(claims) > MAX_CLAIMS:
        raise InputError(f"A claims file may have at most {MAX_CLAIMS} claims.")
    models = {}
    for name, table in _table(document.get("models", {}), "models").items():
        with _located(f"model '{name}'"):
            models[name] = _model(table, {})
    with _located("model"):
        default = _model(document.get("model", {}), models)
    shared = _rules(document)
    entries: dict[str, _Entry] = {}
    for number, table in enumerate(claims, 1):
        with _located(f"claim {number}"):
            _table(table, "a claim", ("name", "claim", "model", "rules"))
            text = _text(table, "claim")
            name = _text(table, "name", str(number))
            if name in entries:
                raise InputError(f"The name '{name}' is used twice.")
            model = _model(table["model"], models) if "model" in table else default
            entries[name] = entry = _Entry(name, text, model, shared | _rules(table))
            subjects_of(read_claim(text, entry.rules), model)
    return list(entries.values())


def _model(value: Any, named: Mapping[str, Model]) -> Model:
    if not isinstance(value, str):
        return Model(**_table(value, "a model"))
    if value not in named:
        raise InputError(
            f"There is no [models.{value}]; the file has {', '.join(named) or 'none'}."
        )
    return named[value]


def _rules(table: dict[str, Any]) -> dict[str, Rule]:
    statements, rules = _table(table.get("rules", {}), "rules"), {}
    for name in statements:
        with _located(f"rule '{name}'"):
            rules[name] = as_rule(_text(statements, name)).named(name)
    return rules

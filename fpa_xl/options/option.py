"""What one option is, and how a run's options are checked, ranked and written down."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from fpa_xl.errors import Refusal
from fpa_xl.options.readers import Reader

T = TypeVar("T")


@dataclass(frozen=True)
class Setting:
    """An option's line in the General section of FPA Settings."""

    name: str  # stored in workbooks, so it never changes
    unless_chosen: str = ""  # shown under Guessed, in place of the default
    meaning: str = ""  # where the option's help does not fit a sheet


@dataclass(eq=False)
class Option(Generic[T]):
    """Declared in the body of an `OptionSet`, on whose instances it reads as the value in force."""

    reader: Reader
    default: T
    help: str
    commands: Collection[str]
    setting: Setting | None = None
    metavar: str | None = None  # where it is not the reader's
    flag: str = ""  # without its dashes, where it is not the name
    recorded: bool = True  # whether it is needed to repeat a run
    name: str = field(init=False)

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.flag = f"--{self.flag or name.replace('_', '-')}"
        self.metavar = self.metavar or self.reader.metavar
        if self.setting:
            meaning = self.setting.meaning or f"{self.help[0].upper()}{self.help[1:]}."
            self.setting = replace(self.setting, meaning=meaning + " Put ; between several." * self.reader.repeats)
        self.help += "; repeats" * self.reader.repeats

    def __get__(self, options: "OptionSet", owner: type) -> T:
        value: T = options.given.get(self.name, options.chosen.get(self.name, self.default))
        return value

    def checked(self, value: Any) -> Any:
        try:
            return self.reader.read(value)
        except (ValueError, TypeError) as error:
            raise Refusal(f'{self.flag}: "{value}" is not {self.reader.expects}.') from error

    def from_cell(self, cell: Any) -> Any:
        """In a cell, the values of an option that repeats stand between semicolons."""
        return self.checked(listed(str(cell)) if self.reader.repeats else cell)


def listed(text: str) -> list[str]:
    return [part.strip() for part in text.split(";") if part.strip()]


class OptionSet:
    def __init__(self, **given: Any) -> None:
        """None, an empty text and an empty list all mean that an option is not given."""
        declared = self.declared()
        if unknown := [name for name in given if name not in declared]:
            raise Refusal(f'"{unknown[0]}" is not an option. The options are: {", ".join(declared)}.')
        self.given = {name: declared[name].checked(value) for name, value in given.items() if not _is_absent(value)}
        self.chosen: Mapping[str, Any] = {}  # in FPA Settings; a path among these is never opened

    @classmethod
    def declared(cls) -> dict[str, Option[Any]]:
        return {name: option for name, option in vars(cls).items() if isinstance(option, Option)}

    def has(self, name: str) -> bool:
        """Whether an option is given or chosen, and not just its default."""
        return name in self.given or name in self.chosen

    def over(self, choices: Mapping[str, Any]) -> Self:
        """These options on top of the choices in FPA Settings, which are keyed by the setting's name."""
        options = self.replace()
        options.chosen = {
            name: option.from_cell(choices[option.setting.name])
            for name, option in self.declared().items()
            if option.setting and option.setting.name in choices
        }
        return options

    def replace(self, **given: Any) -> Self:
        options = type(self)(**self.given | given)
        options.chosen = self.chosen
        return options

    def command_line(self, command: str) -> str:
        """All that is given or chosen for a command, as a person would type it."""
        values = {**self.chosen, **self.given}
        return " ".join(
            f"{option.flag}{'=' if word.startswith('-') else ' '}{_quoted(word)}"
            for name, option in self.declared().items()
            if name in values and option.recorded and command in option.commands
            for word in option.reader.words(values[name])
        )


def _is_absent(value: Any) -> bool:
    return value is None or isinstance(value, str | list | tuple | dict) and not value


def _quoted(word: str) -> str:
    # Double quotes work in every shell, but only single ones keep a Unix shell from running $(...) in a heading.
    return shlex.quote(word) if set(word) & set('"$`\\!%') else f'"{word}"'

"""What the add-in keeps for a user, and never in a workbook."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path, PureWindowsPath

from fpa_xl.errors import Refusal

SELF_TEST = "FPA_SELF_TEST"  # not empty in an Excel that the self-test started, and in that Excel's Python
SELF_TEST_FOLDER = ".fpa-xl-self-test"
MODEL_CHOICE, SERVER_LOG, LAST_ERROR, COM_CACHE = "model.json", "errors.log", "last-error.txt", "com-cache"


def own_file(name: str) -> Path:
    """The self-test has a folder of its own, so that it leaves the user's choices alone."""
    return Path.home() / (SELF_TEST_FOLDER if os.environ.get(SELF_TEST) else ".fpa-xl") / name


@dataclass(frozen=True)
class ModelChoice:
    """The workbook that was picked with Use model from..."""

    path: str = ""
    chosen_in: str = ""  # the path of the one workbook in which it beats a model of the workbook's own

    @classmethod
    def load(cls) -> "ModelChoice":
        try:
            return cls(**json.loads(own_file(MODEL_CHOICE).read_text(encoding="utf-8")))
        except (OSError, ValueError, TypeError):
            return cls()

    def save(self) -> None:
        file = own_file(MODEL_CHOICE)
        try:
            file.parent.mkdir(exist_ok=True)
            file.write_text(json.dumps(asdict(self)), encoding="utf-8")
        except OSError as error:
            raise Refusal(f'Your choice cannot be kept in "{file}": {error.strerror}.') from error

    def was_made_in(self, book_path: str) -> bool:
        """Two clients' workbooks may have one name, though earlier releases kept no more than that."""
        return self.chosen_in in (book_path, PureWindowsPath(book_path).name)

    def applies_to(self, book_path: str, has_model: bool) -> bool:
        return bool(self.path) and (self.was_made_in(book_path) or not has_model)

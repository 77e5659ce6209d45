"""A grid's table: its columns by heading, its rows, and why each row that is no ledger row was set aside."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import dropwhile, filterfalse, permutations

import numpy as np

from fpa_xl.core.column import ERROR_VALUES, Array, BadCell, Cell, Column
from fpa_xl.core.grid import MAX_COLUMNS, Grid, letters, require_size
from fpa_xl.core.keys import empty_cells, heading_key, is_empty, key_of, text_of
from fpa_xl.core.references import has_reference
from fpa_xl.errors import Refusal
from fpa_xl.reading.amounts import is_amount, numbers_of
from fpa_xl.reading.dates import is_date
from fpa_xl.reading.header import Header, find_header
from fpa_xl.reading.ours import marked_columns, unmarked_columns
from fpa_xl.reading.roles.headings import SECTION, SIDE_WORDS, account_rank, is_label, meanings
from fpa_xl.reading.roles.profile import SAMPLE, Survey, scattered

UNHEADED = "Column "  # and its letters: our name for one that has no heading
CAPTIONED = re.compile(r"([^\d:：]{1,30})[:：]\s*(\S.*)", re.S)  # Account: 6601
CODE_AFTER_CAPTION = re.compile(r"([^\d:：]{1,30}?)[:： ]+(\d.*)", re.S)
ROW_COUNT = re.compile(r"\s*\((?:\d+|continued|cont\.?)\)$", re.I)
FEWEST_IN_OUTLINE = 20  # rows
MOST_LABELS = 3  # a caption, a code and a name
ROWS_ABOVE = 3  # the headings, in which the first section may be named
TITLE_ROWS = 8  # above the headings, which each page may repeat


@dataclass(frozen=True, eq=False)
class Table:
    """Every array and column is (rows,): the rows under the headings that hold something."""

    grid: Grid
    header: int
    positions: Mapping[str, int]  # a column made from section headings has none
    aliases: Mapping[str, str]  # heading keys, to headings
    columns: Mapping[str, Column]
    rows: Array  # where each stands in the grid
    filled: Array  # how many cells each row has, less a line number
    drafted: Array  # which have the reference of an entry that we drafted
    aside: Column  # why a row is no ledger row, or ""
    ours: Mapping[str, int]  # where our own columns stand, by our name
    decimal_marks: tuple[str, str] = ("", "")  # the one that the user named, and the one that the periods show
    numbers_read: dict[Hashable, Array] = field(default_factory=dict)  # kept, since several steps need the same

    def heading(self, name: str) -> str | None:
        return name if name in self.columns else self.aliases.get(heading_key(name))

    def column(self, name: str) -> Column:
        """An empty one, if the table has none of this name."""
        return self.columns.get(name) or Column.constant("", len(self.rows))

    def present(self, *names: str) -> list[str]:
        """Those of these columns that the table has."""
        return [name for name in dict.fromkeys(names) if name in self.columns]

    def missing(self, name: str) -> Refusal:
        listed = ", ".join(f'"{heading}"' for heading in self.columns)
        return Refusal(f'{self.grid.title} has no column "{name}". Its columns are {listed}.')

    def cell(self, row: int, heading: str) -> str:
        return f"{letters(self.positions.get(heading, 0))}{self.rows[row] + 1}"

    def naming(self, row: int, heading: str, kind: str = "amount") -> str:
        """How a message about a cell begins."""
        value = text_of(self.columns[heading][row]).strip()
        return f'{self.grid.title}, cell {self.cell(row, heading)}: the {kind} "{value}"'

    def layout(self) -> list[str]:
        by_position = {at: heading for heading, at in self.positions.items()}
        return [by_position.get(at, "") for at in range(min(by_position), max(by_position) + 1)]

    def open_rows(self) -> Array:
        """Which rows have not been set aside."""
        return empty_cells(self.aside)

    def users_own(self, rows: Array) -> Array:
        """This mask less our own entries. They have both sides, and so would belie a list that has no signs."""
        own: Array = rows & ~self.drafted
        return own if own.any() else rows

    def columns_at(self, rows: Array) -> dict[str, Column]:
        """`rows` is a mask."""
        return {name: column if rows.all() else column.take(rows) for name, column in self.columns.items()}

    def having(self, rows: Array, fits: Callable[[Cell], bool]) -> Array:
        """Which of these rows have such a cell. It is taken as typed, since a section's name may stand over it."""
        found = np.zeros(len(rows), bool)
        for at in self.positions.values() if len(rows) else ():
            found |= self.grid.columns[at].take(self.rows[rows]).array(fits, bool)
        return found

    def numbers(self, name: str, is_money: bool = True) -> Array:
        """NaN where there is none. Money in a merged cell is there once, and not on each of its rows."""
        column = self.columns[name]
        if is_money and self.grid.merged and name in self.positions:
            column = self.grid.columns[self.positions[name]].take(self.rows)
        if (key := (column, self.decimal_marks)) not in self.numbers_read:
            self.numbers_read[key] = numbers_of(column.values, *self.decimal_marks)
        return self.numbers_read[key].take(column.codes)

    def money(self, *names: str) -> dict[str, Array]:
        return {name: self.numbers(name) for name in self.present(*names)}

    def usual_cells(self) -> int:
        """How many cells a posting has. Totals and section rows may be nearly half of a report."""
        filled = self.filled[self.filled > 1]
        return int(np.searchsorted(np.cumsum(np.bincount(filled)), 0.6 * len(filled), "right")) if len(filled) else 1

    def renamed(self, names: Mapping[str, str]) -> "Table":
        """With another period's headings for the columns that were matched to them."""
        taken = set(names.values())
        new = {old: names.get(old, f"{old} (unmatched)" if old in taken else old) for old in self.columns}
        return replace(
            self,
            positions={new[old]: at for old, at in self.positions.items()},
            aliases={key: new[old] for key, old in self.aliases.items()},
            columns={new[old]: column for old, column in self.columns.items()},
        )


def set_aside(table: Table, which: Array, reason: str) -> Table:
    """`which` is a mask. Rows that are set aside already keep their first reason."""
    rows = np.flatnonzero(which)
    rows = rows[empty_cells(table.aside.take(rows))]
    return replace(table, aside=table.aside.put(rows, Column.constant(reason, len(rows)))) if len(rows) else table


def _with_bad_cells(column: Column) -> Column:
    """A CSV file keeps a sheet's error values as text."""
    if ERROR_VALUES.isdisjoint(column.values):
        return column
    return column.map(lambda cell: BadCell(cell) if cell in ERROR_VALUES else cell)


def table_of(grid: Grid, named: Collection[str] = (), every_row: bool = False) -> Table:
    """With `every_row`, empty rows stay and none is set aside."""
    require_size(grid.title, grid.height, len(grid.columns))
    marked = marked_columns(grid)
    blank = Column.constant("", grid.height)
    theirs = replace(grid, columns=[blank if at in marked.values() else c for at, c in enumerate(grid.columns)])
    has = [~empty_cells(column) for column in theirs.columns]
    header = find_header(theirs, sum(has, np.zeros(grid.height, np.int16)), named)
    ours = unmarked_columns(grid, header.row) or marked
    below = [cells[header.row + 1 :] for cells in has]
    positions = _positions(header, below, set(ours.values()))
    if len(positions) > MAX_COLUMNS:
        raise Refusal(f"{grid.title} is past the limit of {MAX_COLUMNS:,} columns. Remove some that are not needed.")
    counted = (at for at in positions.values() if header.headings[at] or not _numbers_lines(grid, at, header.row))
    filled = sum((below[at] for at in counted), np.zeros(grid.height - header.row - 1, np.int16))
    inside = (filled > 0) | every_row
    rows = np.flatnonzero(inside).astype(np.int32) + header.row + 1
    columns = {name: _with_bad_cells(_unmerged(grid, at, header.row).take(rows)) for name, at in positions.items()}
    aliases = {heading_key(header.aliases[at]): name for name, at in positions.items() if header.aliases[at]}
    aliases |= {heading_key(name): name for name in reversed(positions)}
    table = Table(
        grid=grid,
        header=header.row,
        positions=positions,
        aliases=aliases,
        columns=columns,
        rows=rows,
        filled=filled[inside],
        drafted=reduce(np.logical_or, map(has_reference, columns.values()), np.zeros(len(rows), bool)),
        aside=Column.constant("", len(rows)),
        ours=ours,
    )
    if every_row or not columns:
        return table
    table = _without_page_headers(table)
    _require_no_extra_fields(table)
    # Where a voucher's further lines are short too, a section row shows by lacking the cell that they all have.
    fullest = max((below[at] for at in positions.values()), key=np.count_nonzero)[inside]
    is_short = (table.filled < table.usual_cells()) | ~fullest & (table.filled < table.filled.max(initial=0) - 1)
    return _with_sections(_with_one_account(table), is_short)


def _numbers_lines(grid: Grid, at: int, header: int) -> bool:
    """Such a column fills even the empty rows, and so says nothing of any."""
    column = grid.columns[at].take(slice(header + 1, None))
    return len(column) > 2 and bool((np.diff(numbers_of(column.values, "", "")[column.codes]) == 1).all())


def _with_one_account(table: Table) -> Table:
    """A hand-kept journal may name each line's account under either Debit account or Credit account."""
    for debit, credit in permutations([name for name in table.columns if "account" in meanings(name)], 2):
        if "debit" in meanings(debit) and "credit" in meanings(credit):
            rows = np.flatnonzero(~empty_cells(table.columns[credit]))
            if empty_cells(table.columns[debit].take(rows)).all():
                both = table.columns[debit].put(rows, table.columns[credit].take(rows)).merged()
                return replace(table, columns={**table.columns, debit: both})
    return table


def _positions(header: Header, below: list[Array], ours: set[int]) -> dict[str, int]:
    """The table's columns. Notes and small lists that stand apart from it, past an empty column, are not among them."""
    counts = [0 if at in ours else int(cells.sum()) for at, cells in enumerate(below)]
    headed = [bool(name) and at not in ours for at, name in enumerate(header.headings)]
    runs: list[list[int]] = [[]]
    for at, count in enumerate(counts):
        if headed[at] or count:
            runs[-1].append(at)
        elif at not in ours:
            runs.append([])
    main = max(runs, key=lambda run: sum(headed[at] for at in run))
    height = max((counts[at] for at in main), default=0)
    # A column of credits may be nearly empty, and is the table's all the same.
    belongs = [2 * count > height or meanings(name) & SIDE_WORDS for name, count in zip(header.headings, counts)]
    joined = [run for run in runs if run is main or any(headed[at] and belongs[at] for at in run)]
    positions: dict[str, int] = {}
    seen: Counter[str] = Counter()
    for at in (at for run in joined for at in run):
        name = header.headings[at] or UNHEADED + letters(at)
        seen[key_of(name)] += 1
        positions[name if seen[key_of(name)] == 1 else f"{name} ({seen[key_of(name)]})"] = at
    return positions


def _unmerged(grid: Grid, at: int, header: int) -> Column:
    """A cell merged down a column speaks for each of its rows."""
    column = grid.columns[at]
    areas = [area for area in grid.merged if area.left == at and header < area.top < min(area.bottom, grid.height)]
    if not areas:
        return column
    codes = column.codes.copy()
    for area in areas:
        codes[area.top : area.bottom + 1] = codes[area.top]
    return Column(codes, column.values)


def _without_page_headers(table: Table) -> Table:
    grid = table.grid
    repeats = np.zeros(len(table.rows), bool)
    narrow_first = sorted(table.positions.items(), key=lambda item: len(table.columns[item[0]].values))
    for row in range(max(0, table.header - TITLE_ROWS), table.header + 1):
        cells = [(name, key) for name, at in narrow_first if (key := key_of(grid.columns[at][row]))]
        # The next export, pasted underneath, lacks the headings of any columns that the user has added.
        rows = np.flatnonzero((table.filled <= len(cells)) & (2 * table.filled > len(cells)))
        for name, key in cells:
            rows = rows[table.columns[name].take(rows).map(key_of).array({key, ""}.__contains__, bool)]
        repeats[rows] |= sum(~empty_cells(table.columns[name].take(rows)) for name, _ in cells) == table.filled[rows]
    return set_aside(table, repeats, "repeats the title or headings")


def _require_no_extra_fields(table: Table) -> None:
    """A separator inside an unquoted cell moves the rest of its line into the wrong columns."""
    grid = table.grid
    if grid.widths is None or not len(table.rows):
        return
    widths = grid.widths[table.rows]
    if widths.max() <= grid.widths[table.header]:
        return
    # Some programs end every line but the headings with a separator, or give the last column no heading.
    full = widths[2 * table.filled > table.filled.max()]
    allowed = max(int(grid.widths[table.header]), int(np.quantile(full, 0.1, method="lower")))
    last_is_filled = ~empty_cells(grid.columns[allowed - 1].take(table.rows))
    for at in np.flatnonzero((widths > allowed) & table.open_rows()).tolist():
        row = int(table.rows[at])
        if last_is_filled[at] and all(map(is_empty, grid.row(row)[allowed:])) and last_is_filled.mean() > 0.9:
            continue  # a stray separator at the end, which has moved nothing
        breaks = sum(column.take(slice(row)).array(lambda c: c.count("\n"), int).sum() for column in grid.columns)
        raise Refusal(
            f"{grid.title}, line {row + breaks + 1}: it has {widths[at]} fields, but there are {allowed} headings. "
            "A cell probably holds the separator. Put that cell in quotation marks, or take the separator out."
        )


def _with_sections(table: Table, is_short: Array) -> Table:
    """In a report that is grouped under section rows, what those rows say becomes a column."""
    if captioned := _captioned(table, np.flatnonzero(table.open_rows() & is_short)):
        for caption, names in captioned.items():
            table = _filled_down(table, caption, names)
        return table
    return _with_bare_sections(table, is_short) or _with_outline(table)


def _captioned(table: Table, short: Array) -> dict[str, dict[int, Cell]]:
    """From rows such as "Account: 6601": under each caption, the sections' names by their row in the grid."""
    sections: dict[str, dict[int, Cell]] = defaultdict(dict)
    with_colon = short[table.having(short, lambda cell: type(cell) is str and (":" in cell or "：" in cell))]
    for row in [*range(max(0, table.header - ROWS_ABOVE), table.header), *table.rows[with_colon].tolist()]:
        own = (cell for at, cell in enumerate(table.grid.row(row)) if at not in table.ours.values())
        filled = dropwhile(is_amount, filterfalse(is_empty, own))  # a line number may come first
        cells = [" ".join(text_of(cell).split()) for cell in filled]
        end = next((at for at, cell in enumerate(cells) if at and cell.endswith((":", "："))), len(cells))  # Balance:
        if end <= MOST_LABELS and (match := CAPTIONED.fullmatch(" ".join(cells[:end]))) and not is_label(match[1]):
            sections[match[1].strip()][row] = match[2]

    def is_a_column(caption: str) -> bool:
        said = meanings(caption)  # "Expenses:Rent" is the name of an account, and no caption
        is_grouped = max(sections[caption]) > table.header
        return "account" in said or is_grouped and ("feature" in said or {"cost", "cost kind"} <= said)

    return {caption: sections[caption] for caption in filter(is_a_column, sections)}


def _with_bare_sections(table: Table, is_short: Array) -> Table | None:
    """Rows with a name alone, in any column, and perhaps sums. A grouped report begins with one."""
    short = np.flatnonzero(table.open_rows() & is_short)
    full = np.flatnonzero(table.open_rows() & ~is_short & (table.filled >= MOST_LABELS))
    if not len(full) or not len(short) or full[0] < short[0]:
        return None
    survey = Survey([{n: column.take(full[scattered(len(full), SAMPLE)]) for n, column in table.columns.items()}])
    worded = {name: content for name, content in survey.profiles.items() if not survey.holds_money(name)}
    cells = [table.columns[name].take(short) for name in worded] or [Column.constant("", len(short))]
    has_label = ~np.array([empty_cells(column) for column in cells])  # (worded columns, short rows)
    labels = has_label.sum(axis=0)
    # Postings have more to say than section rows, or else these cannot be told from them.
    most_labels = np.clip(sum(content.filled > 0.5 for content in worded.values()) - 1, 1, MOST_LABELS)
    fits = (labels >= 1) & (labels <= most_labels) & ~np.any([c.array(_is_no_name, bool) for c in cells], axis=0)
    if not len(leading := np.flatnonzero(fits & (short < full[0]))):
        return None
    # Later ones begin where the first did, or are indented into a column that postings leave empty.
    begins = has_label.argmax(axis=0)
    fits &= np.isin(begins, begins[leading]) | np.array([not content.rows for content in worded.values()])[begins]
    first = list(worded)[begins[leading[-1]]]
    # A posting may be short too. It has sums, and words where other postings have theirs.
    is_used = np.array([content.rows > 0 and content.dates < 0.5 for content in worded.values()])
    codes = table.columns[first].codes
    is_new = ~np.isin(codes[short], codes[full]) & any(content.dates > 0.5 for content in worded.values())
    heads_rows = is_new | (codes.take(short + 1, mode="clip") == codes[short]) | ~is_used[begins]
    fits &= (table.filled[short] == labels) | heads_rows & (has_label[is_used].sum(axis=0) <= 1)
    sections = np.flatnonzero(fits).tolist()
    names = {int(table.rows[short[at]]): _name([column[at] for column in cells]) for at in sections}
    is_remark = len(names) == 1 and worded[first].rows and not any(map(str.isdigit, text_of(*names.values())))
    if not fits[leading].any() or is_remark or len(names) == 1 and is_used[begins[leading[-1]]]:
        return None
    return _filled_down(table, first if not worded[first].rows and meanings(first) - {"serial"} else SECTION, names)


def _is_no_name(cell: Cell) -> bool:
    """A date, a total's label, a ruled line, or a caption of something else than the account, such as "Segment: 19"."""
    if type(cell) is not str or is_empty(cell):
        return is_date(cell)
    match = CODE_AFTER_CAPTION.fullmatch(cell) if ": " in cell else None
    is_other_caption = bool(match and "account" not in meanings(match[1]))
    return is_other_caption or is_date(cell) or is_label(cell) or not any(map(str.isalnum, cell))


def _name(cells: list[Cell]) -> Cell:
    """The section's name, without a count of its rows or a caption such as "Account"."""
    said = [cell for cell in cells if not is_empty(cell)]
    if len(said) == 1 and not isinstance(said[0], str):
        return said[0]
    name = ROW_COUNT.sub("", " ".join(text_of(cell).strip() for cell in said))
    match = CODE_AFTER_CAPTION.fullmatch(name)
    return match[2] if match and "account" in meanings(match[1]) else name


def _with_outline(table: Table) -> Table:
    """As in a pivot table, where the first column names each account once, in order, on the first of its rows."""
    name, column = next(iter(table.columns.items()))
    named = np.flatnonzero(~empty_cells(column) & table.open_rows()) if account_rank(name) > 1 else table.rows
    if len(table.rows) < max(FEWEST_IN_OUTLINE, 3 * len(named)):
        return table
    named = named[~table.having(named, is_label)]
    keys = [key_of(column[row]) for row in named.tolist()]
    # Lines that wait for their account have gaps too, but neither this order nor each account just once.
    if len(keys) < 3 or named[0] != table.open_rows().argmax() or keys != sorted(set(keys)):
        return table
    above = named[np.maximum(np.searchsorted(named, np.arange(len(column)), side="right") - 1, 0)]
    codes = np.where(empty_cells(column), column.codes[above], column.codes)
    return replace(table, columns={**table.columns, name: Column(codes, column.values)})


def _filled_down(table: Table, label: str, names: Mapping[int, Cell]) -> Table:
    """`names` are the sections' by their row in the grid."""
    table = set_aside(table, np.isin(table.rows, list(names)), "a section heading")
    name = table.heading(label) or label
    if name in table.columns and empty_cells(table.columns[name].take(table.open_rows())).mean() < 0.5:
        return table  # the rows say it themselves
    column = Column(np.searchsorted(list(names), table.rows, side="right").astype(np.int32), ["", *names.values()])
    aliases = {**table.aliases, heading_key(name): name}
    return replace(table, columns={**table.columns, name: column.merged()}, aliases=aliases)

"""A cell's font, fill, borders and drop-down, over LibreOffice."""

from tests.live.vba import ExcelError, Object

NONE = -4142
NO_COLOUR = -1  # LibreOffice's, for a font or a fill
BOLD, NORMAL = 150.0, 100.0
SIDES = {8: "TopBorder2", 9: "BottomBorder2", 10: "RightBorder2"}  # by XlBordersIndex


def swapped(colour):
    """Excel has red in the lowest byte, and LibreOffice in the highest."""
    return int.from_bytes(int(colour).to_bytes(3, "big"), "little")


def setting(name, read=lambda value: value, write=lambda value: value):
    """A member of Excel's that stands for one property of LibreOffice's cells."""
    return property(
        lambda self: read(self.cells.getPropertyValue(name)),
        lambda self, value: self.cells.setPropertyValue(name, write(value)),
    )


class OverCells(Object):
    def __init__(self, cells):
        self.cells = cells


class Font(OverCells):
    Name = setting("CharFontName")
    Size = setting("CharHeight")
    Bold = setting("CharWeight", lambda weight: weight > NORMAL, lambda bold: BOLD if bold else NORMAL)
    Italic = setting("CharPosture", lambda slant: slant.value == "ITALIC", lambda italic: 2 if italic else 0)
    Color = setting("CharColor", lambda colour: 0 if colour == NO_COLOUR else swapped(colour), swapped)
    ColorIndex = 1  # also for the default font, which does not read as automatic


class Interior(Object):
    def __init__(self, area):
        self.area = area  # a Range

    cells = property(lambda self: self.area.cells)
    ColorIndex = setting("CellBackColor", lambda colour: NONE if colour == NO_COLOUR else 1, lambda _: NO_COLOUR)

    @property
    def Color(self):
        """White where there is none, and black for a mix."""
        found = {colour for colour, areas in self.area.sheet.coloured_areas() if self.area.within(areas)}
        return float(swapped(found.pop() & 0xFFFFFF) if len(found) == 1 else 0)

    @Color.setter
    def Color(self, colour):
        self.cells.CellBackColor = swapped(colour)
        self.area.sheet.forget()


class Border(Object):
    Weight, Color = 2, 0

    def __init__(self, cells, side):
        self.cells = cells
        self.side = side

    @property
    def LineStyle(self):
        return 1 if self.cells.getPropertyValue(self.side).LineWidth else NONE

    @LineStyle.setter
    def LineStyle(self, _):
        line = self.cells.getPropertyValue(self.side)
        line.LineWidth = 26
        self.cells.setPropertyValue(self.side, line)


class Borders(OverCells):
    def Item(self, edge):
        return Border(self.cells, SIDES[edge])


class Validation(OverCells):
    def _set(self, **values):
        rule = self.cells.Validation
        for name, value in values.items():
            setattr(rule, name, value)
        self.cells.Validation = rule

    InputMessage = property(None, lambda self, text: self._set(InputMessage=text, ShowInputMessage=bool(text)))
    ErrorTitle = property(lambda self: self.cells.Validation.ErrorTitle, lambda self, text: self._set(ErrorTitle=text))
    ShowError = property(None, lambda self, shown: self._set(ShowErrorMessage=shown))

    Type = property(lambda self: 3 if self.cells.Validation.Type.value == "LIST" else 0)

    @property
    def Formula1(self):
        source = self.cells.Validation.Formula1
        if source.startswith('"'):
            return source[1:-1].replace('";"', ",")
        sheet, _, cells = source.rpartition(".")
        return f"={sheet.removeprefix('$')}!{cells}" if sheet else f"={cells}"

    def Delete(self):
        self.cells.setPropertyToDefault("Validation")

    def Add(self, Type, Formula1):
        import uno

        if self.cells.Validation.Type.value != "ANY":
            raise ExcelError("Application-defined or object-defined error")
        listed = uno.Enum("com.sun.star.sheet.ValidationType", "LIST")
        self._set(Type=listed, Formula1="$" + Formula1[1:].replace("!", "."))

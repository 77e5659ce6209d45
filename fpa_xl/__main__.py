"""python -m fpa_xl, for when the fpa-xl command is not on the path."""

import sys

from fpa_xl.cli import main

sys.exit(main())

"""Where `assay import` starts its importers. The one argument is its command line, as JSON."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.stderr.write("assay import: needs Python 3.10 or later; name one with --python\n")
    sys.exit(2)

from assay_import.command import main

sys.exit(main(sys.argv[1]))

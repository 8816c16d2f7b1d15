"""`python -m mnist_core` is the `digit-lab` command."""

import sys

from mnist_core.cli import main

sys.exit(main())

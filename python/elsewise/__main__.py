"""The `elsewise` command."""

import signal
import sys

from elsewise import _native


def main() -> int:
    # Python's handler would wait for the command to return. Its files appear whole or not at all.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(["elsewise", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

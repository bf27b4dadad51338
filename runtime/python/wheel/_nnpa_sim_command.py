"""Starts the nnpa-sim program of a wheel. It is outside the package, whose import would be slow."""

import os
import signal
import sys


def main() -> None:
    folder = os.path.join(os.path.dirname(os.path.abspath(__file__)), "nnpa_sim", "bin")
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # Without /proc, the dynamic loader must be told where the program is, to find the libraries beside it.
    if not os.path.exists("/proc/self/exe"):
        os.environ["LD_ORIGIN_PATH"] = folder
    os.execv(os.path.join(folder, "nnpa-sim"), sys.argv)

"""Where the package keeps the files that other programs use."""

from dataclasses import dataclass
from pathlib import Path

PACKAGE = Path(__file__).absolute().parent


@dataclass(frozen=True)
class ZdnnPaths:
    """`cflags` and `libs` are a compiler's arguments. A program linked so finds the library by itself."""

    include_dir: str
    library_dir: str
    library: str
    cflags: list[str]
    libs: list[str]


def zdnn_paths() -> ZdnnPaths:
    """Where zdnn.h and libzdnn.so are, as `nnpa-sim zdnn-paths` prints it."""
    headers, libraries = str(PACKAGE / "include"), str(PACKAGE / "lib")
    return ZdnnPaths(
        headers,
        libraries,
        f"{libraries}/libzdnn.so",
        [f"-I{headers}"],
        [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lzdnn"],
    )

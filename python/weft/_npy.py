"""NumPy's .npy and .npz files."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any, TypeAlias

from ._convert import asarray
from ._core import Tensor
from ._core import files as _native
from ._shape import TensorLike
from .errors import ArgumentError

File: TypeAlias = str | os.PathLike[str] | IO[bytes]


class NpzFile(Mapping[str, Tensor]):
    """The arrays of an .npz file. Each is read when it is asked for."""

    def __init__(self, archive: _native.Npz, device: str) -> None:
        self._archive: _native.Npz | None = archive
        self._device = device
        self.files = [name.decode(errors="surrogateescape") for name in archive.names()]
        self._places = {name: place for place, name in enumerate(self.files)}

    def __getitem__(self, name: str) -> Tensor:
        if self._archive is None:
            raise ArgumentError("[load] the file is closed")
        key = name if name in self._places else name.removesuffix(".npy")
        return self._archive.read(self._places[key], self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return f"NpzFile({self.files})"

    def close(self) -> None:
        self._archive = None

    def __enter__(self) -> "NpzFile":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def load(
    file: File,
    *,
    device: str = "cpu",
    allow_pickle: bool = False,
    max_unpacked_bytes: int = _native.max_unpacked_bytes,
) -> Any:
    """A tensor from an .npy file, or an NpzFile. Pickles are refused whatever allow_pickle says."""
    if isinstance(file, str | os.PathLike):
        source = _native.NumpyFile.open(file)
    else:
        source = _native.NumpyFile.of_bytes(data := file.read())
    if source.is_archive():
        return NpzFile(source.archive(max_unpacked_bytes), device)
    result = source.array(device)
    if not isinstance(file, str | os.PathLike) and file.seekable():  # more arrays may follow
        text = 10 if data[6] == 1 else 12
        elements = text + int.from_bytes(data[8:text], "little")
        assert result.dtype.numpy is not None
        file.seek(elements + result.size * result.dtype.numpy.itemsize - len(data), os.SEEK_CUR)
    return result


def _write(file: File, extension: str, write_to: Callable[[Path], None]) -> None:
    if isinstance(file, str | os.PathLike):
        return write_to(Path(os.fspath(file).removesuffix(extension) + extension))
    with tempfile.TemporaryDirectory() as folder:
        write_to(path := Path(folder, "arrays"))
        with path.open("rb") as written:
            shutil.copyfileobj(written, file)


def save(file: File, arr: TensorLike, allow_pickle: bool = False) -> None:
    """Adds ".npy" to a name without it. A crash or a failure leaves the old file whole."""
    _write(file, ".npy", lambda path: _native.save_npy(path, asarray(arr)))


def _save_archive(file: File, deflates: bool, args: tuple[Any, ...], named: dict[str, Any]) -> None:
    arrays = [*named.items(), *((f"arr_{place}", x) for place, x in enumerate(args))]
    tensors = [(name, asarray(x)) for name, x in arrays]
    _write(file, ".npz", lambda path: _native.save_npz(path, tensors, deflates))


def savez(file: File, *args: TensorLike, allow_pickle: bool = False, **kwds: TensorLike) -> None:
    """As save, for several arrays. Those without a keyword become arr_0, arr_1 and so on."""
    _save_archive(file, False, args, kwds)


def savez_compressed(
    file: File, *args: TensorLike, allow_pickle: bool = False, **kwds: TensorLike
) -> None:
    """As savez, with each array deflated."""
    _save_archive(file, True, args, kwds)

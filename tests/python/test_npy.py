""".npy and .npz files, to and from NumPy."""

import io
import struct
import zipfile

import numpy as np
import pytest
import weft
from weft.errors import ArgumentError, FormatError, InputError, UnsupportedError

CODES = "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 c8 c16".split()
SHAPES = [(), (0,), (5,), (2, 0, 3), (2, 3, 4)]


def sample(code, shape):
    values = np.random.default_rng(0).integers(0, 100, (2, *shape))
    return np.asarray(values[0] + 1j * values[1] if "c" in code else values[0]).astype(code)


def assert_same(ours, expected):
    np.testing.assert_array_equal(
        ours, expected.astype(expected.dtype.newbyteorder("=")), strict=True
    )


def bytes_of(write, *arguments, **keywords):
    write(file := io.BytesIO(), *arguments, **keywords)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(text)) + text.encode()


def archive_of(member, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr("x.npy", member)
    return file.getvalue()


def load_all(data, **options):
    loaded = weft.load(io.BytesIO(data), **options)
    return dict(loaded) if isinstance(loaded, weft.NpzFile) else loaded


@pytest.mark.parametrize("code", CODES)
def test_reads_every_version_byte_order_and_layout(code):
    for shape in SHAPES:
        for version, order, layout in [((1, 0), "<", "C"), ((2, 0), ">", "F"), ((3, 0), ">", "C")]:
            x = np.asarray(sample(order + code, shape), order=layout)
            assert_same(load_all(bytes_of(np.lib.format.write_array, x, version)).numpy(), x)


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_archives_go_both_ways(tmp_path, name):
    arrays = {f"{code} {shape} é/": sample(code, shape) for code in CODES for shape in SHAPES}
    arrays["long"] = np.random.default_rng(0).random(200_000)
    getattr(weft, name)(tmp_path / "ours", [1, 2], **arrays)
    getattr(np, name)(tmp_path / "theirs", np.int32([1, 2]), **arrays)
    assert zipfile.ZipFile(tmp_path / "ours.npz").testzip() is None
    arrays["arr_0"] = np.int32([1, 2])
    for reader, file in [(np, "ours.npz"), (weft, "theirs.npz"), (weft, "ours.npz")]:
        with reader.load(tmp_path / file) as loaded:
            assert loaded.files == list(arrays)
            for key, x in arrays.items():
                assert_same(np.asarray(loaded[key]), x)
    assert not np.load(io.BytesIO(bytes_of(getattr(weft, name)))).files
    assert load_all(bytes_of(getattr(np, name))) == {}


def test_files_of_gpu_tensors(tmp_path):
    x = sample("c8", (3, 4))
    weft.save(tmp_path / "x", weft.tensor(x, "gpu").T)
    assert_same(np.load(tmp_path / "x.npy"), x.T)
    loaded = weft.load(tmp_path / "x.npy", device="gpu")
    assert loaded.device.startswith("gpu")
    assert_same(loaded.numpy(), x.T)
    assert np.load(io.BytesIO(bytes_of(weft.save, weft.ones(2, "bf16")))).dtype == "f4"


def test_a_stream_holds_several_arrays():
    file = io.BytesIO(bytes_of(weft.save, [1, 2]) + bytes_of(np.save, [3.5]))
    assert [weft.load(file).tolist() for _ in range(2)] == [[1, 2], [3.5]]


def test_a_refused_save_leaves_the_old_file(tmp_path):
    weft.savez(path := tmp_path / "x.npz", [1])
    with pytest.raises(ArgumentError, match="two tensors are named 'arr_0'"):
        weft.savez(path, [2], arr_0=[3])
    assert np.load(path)["arr_0"] == [1] and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "words, x",
    [
        ("objects", np.array([None])),
        ("structured", np.zeros(1, "i4,f4")),
        ("strings", np.array(["a"])),
        ("dates", np.zeros(1, "M8[s]")),
        ("8 axes", np.zeros((1,) * 9)),
    ],
)
def test_other_arrays_are_refused_by_name(words, x):
    with pytest.raises(UnsupportedError, match=words):
        load_all(bytes_of(np.save, x))


def test_claims_are_checked_before_allocating():
    header = "{{'descr': '<f4', 'fortran_order': False, 'shape': {}}}".format
    zeros = bytes_of(np.savez_compressed, np.zeros(100_000))
    directory = zeros.index(b"PK\1\2")
    inflated = zeros[: directory + 24] + struct.pack("<I", 2**31) + zeros[directory + 28 :]
    entry, end = zeros[directory:-22], bytearray(zeros[-22:])
    struct.pack_into("<HHI", end, 8, 2, 2, 2 * len(entry))
    stored = bytes_of(np.savez, np.float32([1.5]))
    for words, data in [
        ("cut short", with_header(header((2**50,)))),
        ("product", with_header(header((0, 2**40, 2**40)))),
        ("sizes from 0", with_header(header((-1,)))),
        ("limit", with_header(" " * 2**21)),
        ("first bytes", b""),
        ("not those of", archive_of(with_header(header((2**50,))))),
        ("cannot unpack", inflated),
        ("overlap", zeros[:directory] + 2 * entry + end),
        ("CRC", stored.replace(np.float32(1.5).tobytes(), bytes(4))),
        ("end is missing", stored[:-1]),
    ]:
        with pytest.raises(FormatError, match=words):
            load_all(data)
    with pytest.raises(FormatError, match="max_unpacked_bytes"):
        load_all(zeros, max_unpacked_bytes=1000)
    with pytest.raises(UnsupportedError, match="method"):
        load_all(archive_of(b"", zipfile.ZIP_BZIP2))


@pytest.mark.parametrize("write", [weft.save, weft.savez, weft.savez_compressed, np.savez])
def test_damage_gives_an_input_error_or_a_tensor(write):
    whole = bytes_of(write, np.arange(6.0).reshape(2, 3))
    damaged = [whole[:end] for end in range(len(whole))]
    for at, byte in enumerate(whole):
        damaged += [whole[:at] + bytes([new]) + whole[at + 1 :] for new in (0, 255, byte ^ 1)]
    refused = 0
    for data in damaged:
        try:
            load_all(data)
        except InputError:
            refused += 1
    assert refused > len(damaged) / 2

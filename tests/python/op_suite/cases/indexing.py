"""Gathers, scatters, masks and searches."""

import numpy as np
import weft

from ..case import ONE, Case, expression, indices, like_numpy, mask, normal, with_ties


def signed(limit):
    return lambda values, rng: rng.integers(-limit, limit, values.shape)


def ascending(values, rng):
    return np.sort(abs(with_ties(values.real, rng)))


def sparse(values, rng):
    return np.where(rng.random(values.shape) < 0.4, values, 0)


def changed(x, change):
    x = x.copy()
    change(x)
    return x


def coordinates(index):
    """Where a scatter along axis 1 lands, as a key for NumPy."""
    grid = np.indices(index.shape)
    return (grid[0], index, *grid[2:])


def reduce_at(x, key, values, reduce, include_self=True):
    """Combines by NumPy's unbuffered loops."""
    out, counts = x.copy(), np.ones(x.shape, int)
    if not include_self:
        out[key], counts[key] = {"sum": 0, "mean": 0, "prod": 1}.get(reduce, values), 0
    if reduce == "mean":
        out = out.astype(np.result_type(out, "i8") if out.dtype == bool else out.dtype)
    ufunc = {"prod": np.multiply, "amax": np.maximum, "amin": np.minimum}.get(reduce, np.add)
    ufunc.at(out, key, values)
    if reduce != "mean":
        return out
    np.add.at(counts, key, 1)
    return out / counts if out.dtype.kind in "fc" else out // counts


SCATTERS = [[(3, 5, 4), (3, 70, 4), (3, 70, 4)], [(2, 5), (1, 1), (1, 1)], [(2, 5), (2, 0), (2, 0)]]
ROWS = [[(3, 5, 6), (41,), (3, 41, 6)], [(1, 5), (1,), (1, 1)], [(0, 5), (3,), (0, 3)]]
WRITTEN = {"values": (normal, signed(5), normal), "gradient": True}
READ = {"values": (normal, signed(5)), "gradient": True}
MASKED = {"values": (normal, mask, normal), "gradient": True}
SORTED = {"values": (ascending, with_ties), "nan": False, "core": 1}
WIDTHS = "f32 u8 f16 i64"


def scatter_case(reduce, include_self, dtypes="f32"):
    return Case(
        f"scatter_reduce {reduce} {include_self}",
        lambda x, i, v: weft.scatter_reduce(x, 1, i, v, reduce, include_self),
        lambda x, i, v: reduce_at(x, coordinates(i), v, reduce, include_self),
        SCATTERS,
        dtypes=dtypes,
        **WRITTEN,
    )


def assigned(x, key, values):
    return changed(x, lambda y: y.__setitem__(key, values))


CASES = [
    like_numpy(
        "take",
        [[(3, 5, 6), (7, 3)], [(2, 5), ()], [(2, 5), (0,)], [(0, 5), (2,)]],
        lambda f, x, i: f(x, i, axis=1),
        dtypes=WIDTHS,
        **READ,
    ),
    like_numpy("take flat", [[(3, 5), (301,)]], dtypes=WIDTHS, **READ),
    Case(
        "index_select",
        lambda x, i: weft.index_select(x, 0, i),
        lambda x, i: x[i],
        [[(5, 8), (33,)], [(5,), (1,)]],
        **READ,
    ),
    like_numpy(
        "take_along_axis",
        [[(3, 5, 4), (3, 9, 4)], [(1, 5, 4), (3, 2, 1)], [(2, 5), (2, 0)]],
        lambda f, x, i: f(x, i, 1),
        **READ,
    ),
    Case(
        "gather",
        lambda x, i: weft.gather(x, 1, i),
        lambda x, i: x[coordinates(i)],
        [[(3, 5, 4), (2, 9, 3)], [(2, 5), (0, 3)]],
        **READ,
    ),
    expression(
        "Tensor.__getitem__",
        lambda x, i, j: x[i, ::-2, j],
        [[(5, 3, 5), (4, 1), (7,)], [(5, 0, 5), (), (2,)]],
        **READ,
    ),
    expression(
        "Tensor.__setitem__",
        lambda x, i, v: assigned(x, (slice(None), i), v),
        ROWS,
        values=WRITTEN["values"],
        dtypes=WIDTHS,
    ),
    Case(
        "scatter",
        lambda x, i, v: weft.scatter(x, 1, i, v),
        lambda x, i, v: assigned(x, coordinates(i), v),
        SCATTERS,
        **WRITTEN,
    ),
    like_numpy(
        "put_along_axis",
        [*SCATTERS, [(3, 5), (1, 4), ()]],
        lambda f, x, i, v: changed(x, lambda y: f(y, i, v, 1)),
        values=WRITTEN["values"],
    ),
    like_numpy(
        "put",
        [[(3, 5), (9,), (9,)], [(5,), (2, 4), (3,)]],
        lambda f, x, i, v: changed(x, lambda y: f(y, i, v)),
        values=WRITTEN["values"],
    ),
    Case(
        "scatter_add",
        lambda x, i, v: weft.scatter_add(x, 1, i, v),
        lambda x, i, v: reduce_at(x, coordinates(i), v, "sum"),
        SCATTERS,
        dtypes="f32 f16 i32 f64",
        **WRITTEN,
    ),
    scatter_case("amax", True, "f32 i32"),
    *(scatter_case(reduce, False) for reduce in ("sum", "prod", "amin")),
    scatter_case("prod", True),
    scatter_case("mean", True, "f32 i32"),
    scatter_case("mean", False),
    Case(
        "index_add",
        lambda x, i, v: weft.index_add(x, 1, i, v),
        lambda x, i, v: reduce_at(x, (slice(None), i), v, "sum"),
        ROWS,
        **WRITTEN,
    ),
    Case(
        "index_reduce",
        lambda x, i, v: weft.index_reduce(x, 1, i, v, "amin"),
        lambda x, i, v: reduce_at(x, (slice(None), i), v, "amin"),
        ROWS,
        **WRITTEN,
    ),
    Case(
        "index_put",
        lambda x, i, v: weft.index_put(x, (i, None, i), v, accumulate=True),
        lambda x, i, v: reduce_at(x, (i, slice(None), i), v, "sum"),
        [[(5, 3, 5), (19,), (19, 3)], [(5, 2, 5), (4,), (2,)]],
        **WRITTEN,
    ),
    like_numpy("nonzero", [*ONE[1:], [(4099,)]], values=(sparse,), dtypes="f32 bool"),
    like_numpy("where condition", [[(5, 33)]], values=(mask,)),
    like_numpy("flatnonzero", ONE, values=(sparse,)),
    like_numpy("argwhere", ONE, values=(sparse,)),
    like_numpy(
        "compress",
        [[(3, 37, 2), (30,)], [(2, 3), (0,)]],
        lambda f, x, chosen: f(chosen, x, 1),
        **MASKED,
    ),
    like_numpy("extract", [[(3, 37), (3, 37)]], lambda f, x, chosen: f(chosen, x), **MASKED),
    Case(
        "masked_select",
        weft.masked_select,
        lambda x, chosen: x[np.broadcast_to(chosen, x.shape)],
        [[(5, 33), (5, 33)], [(4, 3), (3,)], [(), ()], [(0, 2), (1,)]],
        **MASKED,
    ),
    Case(
        "masked_fill",
        lambda x, chosen: weft.masked_fill(x, chosen, 2),
        lambda x, chosen: np.where(chosen, np.asarray(2, x.dtype), x),
        [[(5, 33), (33,)], [(0,), ()]],
        **MASKED,
    ),
    Case(
        "masked_scatter",
        weft.masked_scatter,
        lambda x, chosen, v: assigned(x, chosen, v.ravel()[: chosen.sum()]),
        [[(5, 33)] * 3, [(0,)] * 3],
        **MASKED,
    ),
    like_numpy(
        "searchsorted",
        [[(67,), (5, 33)], [(1,), ()], [(0,), (3,)], [(4,), (0,)]],
        dtypes="f32 i32 u8 u64",
        **SORTED,
    ),
    like_numpy(
        "searchsorted sorter",
        [[(67,), (41,)]],
        lambda f, x, v: f(x, v, "right", x.argsort(kind="stable")),
        values=(with_ties,),
    ),
    Case(
        "searchsorted batch",
        weft.searchsorted,
        lambda rows, values: np.array([*map(np.searchsorted, rows, values)]),
        [[(3, 20), (3, 35)]],
        **SORTED,
    ),
    like_numpy("digitize", [[(9,), (5, 33)]], lambda f, bins, x: f(x, bins), **SORTED),
    like_numpy(
        "digitize falling", [[(9,), (33,)]], lambda f, bins, x: f(x, bins[::-1], True), **SORTED
    ),
    like_numpy("isin", [[(5, 33), (2, 3)], [(3,), (0,)], [(), (1,)]], values=(with_ties,)),
    like_numpy(
        "bincount weights",
        [[(301,), (301,)], [(1,), (1,)]],
        lambda f, weights, x: (
            f(x, weights)
            if weights.dtype != complex
            else f(x, weights.real) + 1j * f(x, weights.imag)
        ),
        values=(normal, indices(9)),
        gradient=True,
    ),
    like_numpy(
        "bincount",
        [[(5000,)], [(3,)], [(0,)]],
        lambda f, x: f(x, minlength=7),
        values=(indices(9),),
    ),
    like_numpy("unique", ONE, values=(with_ties,), dtypes="f32 i64"),
    like_numpy("unique all", ONE, lambda f, x: f(x, True, True, True), values=(with_ties,)),
    like_numpy(
        "unique axis",
        [[(2, 67, 3)], [(1, 9)], [(2, 0)], [(0, 3)]],
        lambda f, x: f(x, True, True, True, axis=1),
        values=(indices(2),),
    ),
    *(
        like_numpy(f"unique_{form}", [[(5, 33)]], values=(with_ties,), nan=False)
        for form in ("all", "counts", "inverse")
    ),
    Case("unique_values", weft.unique_values, np.unique, [[(67,)]], (with_ties,), nan=False),
]

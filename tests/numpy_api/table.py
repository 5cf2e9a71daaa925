"""How to call each function that clxp shares with NumPy: its arguments, then its options."""

import numpy as np

from tests.numpy_api.arguments import (  # fmt: skip
    OUT,
    alike,
    along,
    any_dtype,
    any_order,
    around,
    array,
    axes,
    axis,
    axis_or_none,
    between,
    call,
    casting,
    count,
    definite,
    dominant,
    dtype,
    edges,
    fill,
    finite,
    finite_matrix,
    finite_stack,
    finite_vector,
    fitting,
    flag,
    full_mask,
    increasing,
    indices,
    just,
    key,
    leading,
    mask,
    mode,
    more,
    new_shape,
    number,
    offset,
    one_square,
    order,
    other,
    pair,
    permutation,
    positive,
    rank,
    real,
    real_number,
    real_other,
    regular,
    reshaped,
    right_factor,
    same,
    several,
    small,
    some_axes,
    sorted_vector,
    square,
    stack,
    target,
    text,
    trailing,
    two_axes,
    vector,
    within,
    x,
)  # fmt: skip

integers, bytes_ = array(kinds="iiiubf"), array(kinds="u", then=lambda a: a.astype("u1"))
finite_real, samples = array(kinds="fffiu", finite=True), array(rank(1, 1), "fffiu", finite=True)
rows, paired = array(rank(1, 3), finite=True), array(same, "fffiu", finite=True)
sections = [count, several(between(-2, 5), 0), indices(rank(1, 1), 5)]
fractions = [0, 1, 0.5, 0.25, just([0.125, 0.75]), just([[0.5], [1.0]]), 1.5]
percents = [0, 100, 50, 12.5, just([25, 75]), just([[50], [100]]), 101]
methods = """linear lower higher midpoint nearest inverted_cdf averaged_inverted_cdf hazen weibull
    closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased""".split()  # noqa: SIM905
bins = [1, 2, 4, edges]
span = [(-2, 2), (0.0, 8.0), (1, 1)]
widths = [small, pair(small, count), lambda d: [(d(small), d(small)) for _ in d.x.shape] or 1]
places = [offset, slice(1, None, 2), slice(None, None, -1), indices(rank(1, 1)), just([], [0])]
orders = [None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]
powers = [0, 1, 2, 3, -1, 0.5, np.inf, -np.inf]
coefficients = array(lambda d: (d.int(1, 4),), "ffic", finite=True)
triples = array(lambda d: (*d.shape(0, 2), 3), "ffiuc", finite=True)
subscripts = ["ij,ij", "ij,kj", "ij,ij->j", "...j,...j->...", "ij,kl->lijk", "ij,kj->"]
functions = just(lambda a: a.sum(), lambda a: a[::-1], lambda a: a[:, None] * a)
centre, coordinates = array((), "f"), array(along, "ffi", finite=True, then=increasing)
divisor = array(rank(1, 1), finite=True, then=lambda a: np.append(a.dtype.type(2), a[:2]))
ends = [array(rank(0, 2), "ffiu", finite=True), real_number]
dtypes_or_arrays = [any_dtype, target]

UFUNC = {"out": OUT, "where": mask, "dtype": dtype, "casting": ["no", "safe"], "order": any_order}
OVER = {"axis": axes, "out": OUT, "keepdims": flag}
MOMENT = {**OVER, "dtype": lambda d: d.dtype("c" if d.x.dtype.kind == "c" else "f"), "where": mask}
QUANTILE = {**OVER, "method": methods, "more": more(method="inverted_cdf", weights=positive(same))}
RUNNING = {"axis": axis_or_none, "dtype": dtype, "out": OUT}
JOIN = {"dtype": dtype, "casting": casting}
LIKE = {"dtype": dtype, "order": any_order, "shape": new_shape}
DIAGONAL = {"offset": offset, "axis1": axis, "axis2": axis}
SPACED = {"num": small, "endpoint": flag, "axis": [0, -1]}
FFT = {"norm": [None, "ortho", "forward", "backward"], "out": OUT}
SORT = {"axis": axis_or_none, "kind": ["stable", "quicksort"]}
COUNTS = {"density": flag, "weights": positive(leading)}

FUNCTIONS = {
    # Elementwise. Each ufunc without a line here takes UNARY or BINARY.
    "matmul": call(rows, array(right_factor, finite=True), out=OUT, dtype=dtype),
    "matvec": call(finite_stack, array(trailing, finite=True), out=OUT, dtype=dtype),
    "vecmat": call(rows, array(lambda d: (d.x.shape[-1], 2), finite=True), out=OUT, dtype=dtype),
    "vecdot": call(rows, array(same, finite=True), axis=axis, out=OUT, keepdims=flag),
    "real imag iscomplex isreal iscomplexobj isrealobj sinc i0": call(x),
    "angle": call(x, deg=flag),
    "around round": call(x, decimals=between(-1, 2), out=OUT),
    "fix isneginf isposinf": call(x, out=OUT),
    "clip": call(real, [real_other, None], [real_other, None], out=OUT),
    "where": call([array(kinds="b"), x], other, other),
    "nan_to_num": call(target, copy=flag, nan=real_number, posinf=real_number, neginf=real_number),
    "real_if_close": call([x, array(kinds="c", then=lambda a: a.real.astype(a.dtype))], tol=[9]),
    "isclose allclose": call(x, other, rtol=[0, 0.5], atol=[0, 1], equal_nan=flag),
    "array_equal": call(x, [other, lambda d: d.operand(d.x)], equal_nan=flag),
    "array_equiv": call(x, [other, lambda d: d.operand(d.x)]),
    "emath.sqrt emath.log emath.log2 emath.log10": call(x),
    "emath.arccos emath.arcsin emath.arctanh": call(x),
    "emath.logn": call(array(kinds="fc", finite=True), [array(within, "fc"), real_number]),
    "emath.power": call(finite, [array(within, finite=True), real_number]),
    # Reductions and statistics
    "all any": call(x, **OVER, where=mask),
    "sum prod nansum nanprod": call(x, **OVER, dtype=dtype, initial=small, where=mask),
    "max min amax amin nanmax nanmin": call(x, **OVER, initial=small, where=mask),
    "mean nanmean": call(x, **MOMENT),
    "std var nanstd nanvar": call(x, **MOMENT, more=[more(ddof=[1, 0.5]), more(mean=centre)]),
    "ptp median nanmedian": call(x, **OVER),
    "argmax argmin nanargmax nanargmin": call(x, axis=axis_or_none, out=OUT, keepdims=flag),
    "count_nonzero": call(x, axis=axes, keepdims=flag),
    "cumsum cumprod nancumsum nancumprod": call(x, **RUNNING),
    "cumulative_sum cumulative_prod": call(x, **RUNNING, include_initial=flag),
    "quantile nanquantile": call(x, fractions, **QUANTILE),
    "percentile nanpercentile": call(x, percents, **QUANTILE),
    "average": call(x, axis=axes, weights=positive([same, along]), returned=flag, keepdims=flag),
    "cov": call(
        array(rank(1, 2)), y=alike, rowvar=flag, bias=flag, ddof=[0, 1],
        aweights=positive(trailing),
        fweights=array(trailing, "i", finite=True, then=lambda a: abs(a) + 1),
    ),
    "corrcoef": call(array(rank(1, 2)), y=alike, rowvar=flag),
    "bincount": call(array(rank(1, 1), "iuub", then=abs), weights=paired, minlength=small),
    "digitize": call(real, [edges, just([3, 1, 0.5], [])], right=flag),
    "histogram": call(real, bins=bins, range=span, density=flag, weights=positive(same)),
    "histogram_bin_edges": call(real, bins=[bins, "auto", "fd", "sturges", "scott"], range=span),
    "histogram2d": call(samples, paired, [bins, pair(bins, 2)], range=pair(span, span), **COUNTS),
    "histogramdd": call(array(lambda d: (d.length(), 2), "ffi"), [2, pair(bins, bins)], **COUNTS),
    # Sorting, searching and sets
    "sort argsort": call(x, **SORT),
    "partition argpartition": call(x, [0, -1, 1, just([0, -1])], axis=axis_or_none),
    "sort_complex nonzero flatnonzero argwhere": call(x),
    "lexsort": call([array(rank(1, 3)), several(alike, as_type=tuple)], axis=[0, -1]),
    "searchsorted": call(
        sorted_vector, [real, real_number], side=["left", "right"],
        sorter=lambda d: d.operand(np.arange(d.x.size)),
    ),
    "unique": call(
        x, return_index=flag, return_inverse=flag, return_counts=flag, axis=axis_or_none,
        equal_nan=flag,
    ),
    "unique_all unique_counts unique_inverse unique_values": call(x),
    "isin": call(x, [x, number], invert=flag),
    "intersect1d": call(x, x, return_indices=flag),
    "union1d setdiff1d setxor1d": call(x, x),
    "trim_zeros": call(x, trim=["f", "b", "fb"], axis=axes),
    # Creation and conversion
    "zeros ones empty": call(new_shape, dtype=dtype, order=order),
    "full": call(new_shape, [small, 2.5, True, array(())], dtype=dtype, order=order),
    "zeros_like ones_like empty_like": call(x, **LIKE),
    "full_like": call(x, [fill, 2.5], **LIKE),
    "arange": call(real_number, real_number, step=[1, 2, -1, 0.25], dtype=["f4", None]),
    "linspace": call(ends, ends, **SPACED, retstep=flag, dtype=["f4", "c8"]),
    "logspace": call([finite, real_number], real_number, **SPACED, base=[2, 0.5]),
    "geomspace": call([positive(rank(0, 2)), 2, 1j], [1, 8.0, 0], **SPACED),
    "eye": call(small, M=small, k=offset, dtype=dtype, order=order),
    "tri": call(small, M=small, k=offset, dtype=dtype),
    "identity": call(small, dtype=dtype),
    "array": call(x, dtype=dtype, copy=[True, False, None], order=any_order, ndmin=small),
    "asarray asanyarray": call(x, dtype=dtype, copy=[True, False, None], order=any_order),
    "asarray_chkfinite": call(x, dtype=dtype, order=any_order),
    "ascontiguousarray asfortranarray": call(x, dtype=dtype),
    "require": call(x, dtype=dtype, requirements=["C", "F", "W", just(["A", "C"])]),
    "astype": call(target, dtype, copy=flag),
    "copy": call(x, order=any_order),
    "frombuffer": call(bytes(range(16)), dtype=["u1", "i2", "f4"], count=offset, offset=[0, 4]),
    "fromiter": call(several(small, 0), dtype, count=[-1, 1]),
    "fromstring": call(["1 2 3", "4"], dtype=["i4", "f4"], count=[-1, 1], sep=" "),
    "fromfunction": call(just(lambda i, j: i * 2 + j), rank(2, 2), dtype=["i8", "f4"]),
    "fromregex": call(text("a1 b2"), r"(\d)", just([("n", "i4")])),
    "loadtxt genfromtxt": call(text("1 2\n3 4", "5"), dtype=["i4", "f4"], unpack=flag, ndmin=2),
    "meshgrid": call(vector, vector, copy=flag, sparse=flag, indexing=["xy", "ij"]),
    "indices": call(rank(0, 3), dtype=dtype, sparse=flag),
    "vander": call(finite_vector, N=small, increasing=flag),
    "bartlett blackman hamming hanning": call(between(-1, 7)),
    "kaiser": call(between(0, 7), real_number),
    # Shapes
    "shape ndim isscalar matrix_transpose fliplr flipud": call(x),
    "isfortran": call(target),
    "size": call(x, axis=axes),
    "atleast_1d atleast_2d atleast_3d": call(x),
    "reshape": call(x, reshaped, order=["C", "F", "A"], copy=[None, True, False]),
    "ravel": call(x, order=any_order),
    "resize": call(x, new_shape),
    "transpose permute_dims": call(x, axes=[permutation, None]),
    "swapaxes moveaxis": call(x, axis, axis),
    "rollaxis": call(x, axis, start=offset),
    "squeeze flip": call(x, axis=axes),
    "expand_dims": call(x, [axis, some_axes, -1]),
    "broadcast_to": call(x, [around, new_shape]),
    "broadcast_arrays": call(x, other),
    "broadcast_shapes": call(new_shape, new_shape),
    "roll": call(x, [between(-7, 7), pair(offset, offset)], axis=axes),
    "rot90": call(stack, k=offset, axes=two_axes),
    "concat concatenate": call(several(alike), axis=axis_or_none, out=OUT, **JOIN),
    "stack": call(several(alike), axis=axis, out=OUT, **JOIN),
    "hstack vstack row_stack": call([several(alike), stack], **JOIN),
    "dstack column_stack": call([several(alike), stack]),
    "block": call([several(alike), several(several(alike, 2, 2)), x]),
    "append": call(x, [alike, number], axis=axis_or_none),
    "unstack": call(target, axis=axis),
    "split array_split": call(x, sections, axis=axis),
    "hsplit vsplit dsplit": call(x, sections),
    "tile": call(x, new_shape),
    "repeat": call(x, [small, indices(along, 4, negative=False)], axis=axis_or_none),
    "insert": call(x, places, [fill, fitting((1,))], axis=axis_or_none),
    "delete": call(x, [places, array(along, "b")], axis=axis_or_none),
    "pad": call(x, widths, mode=["constant", "edge", "reflect", "symmetric", "wrap"], more=[
        more(mode="constant", constant_values=[small, pair(small, 2.5)]),
        more(mode="linear_ramp", end_values=[small, pair(small, small)]),
        more(mode=["reflect", "symmetric"], reflect_type="odd"),
        more(mode=["maximum", "minimum", "mean", "median"], stat_length=[None, count]),
    ]),
    "packbits": call(integers, axis=axis_or_none, bitorder=["big", "little"]),
    "unpackbits": call(bytes_, axis=axis_or_none, count=between(-9, 20), bitorder=["little"]),
    "apply_along_axis": call(functions, [0, -1], x),
    "apply_over_axes": call(just(np.sum, np.any), stack, [axis, some_axes]),
    "lib.stride_tricks.sliding_window_view": call(x, [count, (2, 1)], axis=[axis, two_axes]),
    "lib.stride_tricks.as_strided": call(x, shape=same, writeable=flag),
    # Indexing
    "take": call(x, [indices(rank(0, 2)), offset], axis=axis_or_none, out=OUT, mode=mode),
    "take_along_axis": call(target, indices(same), axis=axis_or_none),
    "put": call(target, indices(rank(0, 2)), [fill, fitting(rank(1, 2))], mode=mode),
    "put_along_axis": call(target, indices(same, 1), [fill, fitting(within)], axis_or_none),
    "putmask place": call(target, full_mask, [fill, fitting(rank(1, 2)), fitting(same)]),
    "copyto": call(target, other, casting=casting, where=mask),
    "fill_diagonal": call(array(rank(2, 3), host=False), [fill, fitting(rank(1, 1))], wrap=flag),
    "choose": call(indices(rank(0, 2), 2), several([array(within), number], 2), out=OUT, mode=mode),
    "compress": call(array(rank(1, 1), "bbi"), x, axis=[0, -1, None], out=OUT),
    "extract": call([array(kinds="b"), x], alike),
    "select": call(several(full_mask, 2, 2), several(other, 2, 2), default=number),
    "piecewise": call(target, several(full_mask, 2, 2), several([small, just(abs)], 2, 3)),
    "diag diagflat tril triu": call(x, k=offset),
    "diagonal": call(stack, **DIAGONAL),
    "trace": call(stack, **DIAGONAL, dtype=dtype, out=OUT),
    "diag_indices": call(small, ndim=count),
    "diag_indices_from": call(array(square, host=False)),
    "tril_indices triu_indices": call(small, k=offset, m=small),
    "tril_indices_from triu_indices_from": call(array(rank(1, 2), host=False), k=offset),
    "mask_indices": call(small, just(np.triu, np.tril), k=offset),
    "ix_": call(array(rank(1, 1), "iub"), array(rank(1, 1), "iub")),
    "unravel_index": call(indices(rank(0, 2), 12, negative=False), [(3, 4), 12], order=order),
    "ravel_multi_index": call(
        several(indices(same, 3, negative=False, stray=0.3), 2, 2, tuple), (3, 4), mode=mode,
        order=order,
    ),
    # Numerics
    "diff": call(x, n=count, axis=axis, prepend=[small, alike], append=[real_number, alike]),
    "ediff1d": call(x, to_end=[small, fitting(rank(0, 2))], to_begin=[real_number, vector]),
    "gradient": call(x, [1, 0.5, coordinates], axis=axes, edge_order=[1, 2]),
    "trapezoid": call(x, x=array([same, along], finite=True), dx=real_number, axis=axis),
    "unwrap": call(real, discont=[1, 4.5], axis=axis, period=[4, 2.5]),
    "interp": call(
        [real, real_number], array((4,), "ffiu", finite=True, then=increasing), array((4,)),
        left=real_number, right=real_number, period=[50, -64.0],
    ),
    "convolve correlate": call(vector, vector, mode=["full", "same", "valid"]),
    "polyadd polysub polymul": call(coefficients, coefficients),
    "polydiv": call(coefficients, divisor),
    "polyval": call(finite_vector, [finite, real_number]),
    "polyder": call(coefficients, m=small),
    "polyint": call(coefficients, m=count, k=real_number),
    "poly": call([coefficients, array(one_square, "f", finite=True)]),
    "roots": call(coefficients),
    "polyfit": call(edges, array(right_factor, finite=True), [0, 1], w=positive(same), full=flag),
    # Products
    "dot": call(finite, [array(right_factor, finite=True), real_number], out=OUT),
    "inner": call(finite, [array([same, trailing], finite=True), real_number]),
    "vdot": call(finite, array(same, finite=True)),
    "outer": call(finite, finite, out=OUT),
    "kron": call(finite, finite),
    "cross linalg.cross": call(triples, array([same, trailing], finite=True), axis=[-1]),
    "tensordot linalg.tensordot": call(
        finite, array([same, right_factor], finite=True), axes=[0, 1, (0, 0), ((-1,), (0,))]
    ),
    "einsum": call(
        subscripts, finite_matrix, array(same, finite=True), out=OUT,
        more=[more(dtype=dtype), more(optimize=True)],
    ),
    # linalg
    "linalg.matmul": call(rows, array(right_factor, finite=True)),
    "linalg.multi_dot": call(several(array((3, 3), finite=True), 2, 4), out=OUT),
    "linalg.outer": call(finite_vector, finite_vector),
    "linalg.vecdot": call(rows, array(same, finite=True), axis=axis),
    "linalg.matrix_transpose": call(x),
    "linalg.diagonal": call(stack, offset=offset),
    "linalg.trace": call(stack, offset=offset, dtype=dtype),
    "linalg.norm": call(finite, ord=[orders, powers], axis=[axis, two_axes, None], keepdims=flag),
    "linalg.vector_norm": call(x, ord=powers, axis=axes, keepdims=flag),
    "linalg.matrix_norm": call(finite_stack, ord=orders[1:], keepdims=flag),
    "linalg.inv linalg.det linalg.slogdet": call([regular, regular, regular, finite_vector]),
    "linalg.eig linalg.eigvals": call(definite),
    "linalg.eigh linalg.eigvalsh": call(regular, UPLO=["L", "U"]),
    "linalg.cholesky": call(definite, upper=flag),
    "linalg.cond": call(regular, p=orders),
    "linalg.matrix_power": call(regular, offset),
    "linalg.matrix_rank": call(finite, more=[more(tol=[0.01, 1.1]), more(rtol=0.013)]),
    "linalg.solve": call(regular, array(right_factor, finite=True)),
    "linalg.lstsq": call(
        array(rank(2, 2), "ffic", finite=True, then=dominant),
        array(lambda d: leading(d) + d.shape(0, 1), finite=True), rcond=[None, 1e-3],
    ),
    "linalg.pinv": call(array(rank(2, 3), "ffic", finite=True, then=dominant), rtol=[1e-3]),
    "linalg.qr": call(finite_stack, mode=["reduced", "complete", "r"]),
    "linalg.svd": call(finite_stack, full_matrices=flag, compute_uv=flag),
    "linalg.svdvals": call(finite_stack),
    "linalg.tensorinv": call(array((4, 4), "fic", finite=True, then=dominant), ind=[1]),
    "linalg.tensorsolve": call(
        array((4, 4), "fic", finite=True, then=lambda a: dominant(a).reshape(4, 2, 2)),
        array((4,), finite=True),
    ),
    # fft
    "fft.fft fft.ifft fft.rfft fft.irfft fft.hfft fft.ihfft": call(rows, n=small, axis=axis, **FFT),
    "fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.rfftn fft.irfftn": call(
        finite_stack, s=pair(count, [count, -1]), axes=two_axes, norm=FFT["norm"]
    ),
    "fft.fftshift fft.ifftshift": call(x, axes=axes),
    "fft.fftfreq fft.rfftfreq": call(between(1, 7), d=[0.5, 2]),
    # Questions about dtypes and memory, and text
    "can_cast": call(dtypes_or_arrays, any_dtype, casting=casting),
    "result_type": call(dtypes_or_arrays, [dtypes_or_arrays, number]),
    "common_type": call(target, target),
    "min_scalar_type": call([target, number]),
    "isdtype": call(any_dtype, ["integral", "real floating", "numeric", "bool", any_dtype]),
    "shares_memory may_share_memory": call(target, target),
    "array_str": call(x, precision=count, suppress_small=flag),
    "array2string": call(x, precision=count, separator=[", "], threshold=small, sign=["+"]),
}  # fmt: skip

UNARY = call(x, **UFUNC)
BINARY = call(x, other, **UFUNC)
UFUNC_METHODS = {
    "reduce": call(x, **OVER, dtype=dtype, initial=small, where=mask),
    "accumulate": call(x, axis=axis, dtype=dtype, out=OUT),
    "reduceat": call(x, indices(rank(1, 1), negative=False), axis=axis, dtype=dtype, out=OUT),
    "outer": call(x, [x, number], out=OUT, dtype=dtype),
    "at": call(target, [key, indices(rank(1, 1))], [fill, fitting((1,)), array(())]),
}  # fmt: skip

# A method that is not here takes the arguments of the function of its name.
METHODS = {
    "conj conjugate tolist": call(target),
    "astype": call(target, dtype, order=any_order, casting=casting, copy=flag),
    "byteswap": call(array(kinds="iu", host=False), inplace=flag),
    "compress": call(target, array(rank(1, 1), "b"), axis=axis_or_none, out=OUT),
    "copy flatten tobytes": call(target, order=any_order),
    "fill": call(target, fill),
    "getfield": call(array(kinds="iu", host=False), "u1", offset=[0, 1]),
    "setfield": call(array(kinds="iu", host=False), small, "u1", offset=[0, 1]),
    "item": call(target, offset),
    "partition": call(target, [0, -1, 1], axis=axis),
    "setflags": call(target, write=flag),
    "sort": call(target, axis=axis),
    "transpose": call(target, [permutation, None]),
    "view": call(array(kinds="iu", host=False), dtype=["u1", "i2", "u4", "i8"]),
    "__getitem__": call(target, key),
    "__setitem__": call(target, key, [fill, fitting((1,))]),
    "__abs__ __neg__ __pos__ __invert__ __bool__ __len__ __copy__": call(target),
    "__contains__": call(target, number),
    "__matmul__": call(rows, array(right_factor, finite=True)),
    "__lt__ __le__ __gt__ __ge__ __eq__ __ne__ __divmod__ __rdivmod__": call(target, other),
    " ".join(
        f"__{side}{name}__"
        for name in "add sub mul truediv floordiv mod pow and or xor lshift rshift".split()  # noqa: SIM905
        for side in ("", "r", "i")
    ): call(target, other),
}

# What has no result that can be compared by value, and the tests that cover it.
ELSEWHERE = {
    "tests/interop/files": "save savez savez_compressed load savetxt fromfile Array.dump "
    "Array.dumps Array.tofile",
    "tests/interop/test_dlpack.py": "from_dlpack",
    "tests/inspection": "get_printoptions set_printoptions printoptions array_repr",
    "tests/linear_algebra": "einsum_path",
    "tests/data_types": "finfo iinfo",
    "tests/core": "ndarray Array.to_device Array.resize",
    "tests/elementwise": "ufunc vectorize",
    "tests/indexing": "flatiter ndenumerate broadcast",
}

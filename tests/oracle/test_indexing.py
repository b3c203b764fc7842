"""The operators that pick, place or pad elements, against onnxruntime."""

import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes

DTYPES = [np.float32, np.float16, np.float64, np.int8, np.int32, np.int64, np.bool_, np.str_]
NAN = np.nan
HUGE = 2**63 - 1


def numbers(*shape, dtype=np.float32, seed=1):
    return np.random.default_rng(seed).integers(-3, 9, shape).astype(dtype)


def indices(size, *shape):
    return np.random.default_rng(3).integers(-size, size, shape)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
def test_pad_modes(mode):
    x = numbers(4, 5, 6)
    for pads in [0] * 6, [1, 2, 3, 3, 0, 1], [-1, 2, 0, 2, -2, -1], [0, -1, -2, -1, 0, 0]:
        assert_folds("Pad", [x, pads], 19, mode=mode)
    assert_folds("Pad", [x, [1, 2, 0, 3], np.float32(-0.0), [-1, 0]], 19, mode=mode)


def test_pad_values_and_old_opsets():
    assert_folds("Pad", [numbers(2, 2, dtype=np.float64)], 7, pads=[1, 0, 0, 2], value=0.1)
    assert_folds("Pad", [numbers(2, 3)], 9, pads=[0, 2, 0, 1], mode="reflect")
    assert_folds("Pad", [numbers(0, 2), [1, 0, 1, 1], np.float32(7)], 11)
    assert_folds("Pad", [numbers(2), [5, 7]], 11, mode="edge")
    for dtype in np.int8, np.int64, np.bool_:
        assert_folds("Pad", [numbers(3, dtype=dtype), [1, 2], dtype(1)], 13)
    assert_same(fold("Pad", [np.array(["a"]), [1, 0]], 13)[0], np.array(["", "a"]))


@pytest.mark.parametrize("dtype", DTYPES)
def test_moves_of_each_type(dtype):
    x = numbers(3, 4, 2, dtype=dtype)
    assert_folds("GatherElements", [x, indices(4, 2, 7, 2)], 13, axis=-2)
    assert_folds("GatherND", [x, indices(3, 2, 5, 2)], 11)
    assert_folds("ScatterND", [x, [[-1, 0], [0, 3]], numbers(2, 2, dtype=dtype, seed=2)], 11)
    assert_folds("ScatterElements", [x, np.int32([[[3], [-4]]]), numbers(1, 2, 1, dtype=dtype, seed=2)], 11, axis=1)
    assert_folds("Compress", [x, [True, False, True]], 11, axis=1)
    assert_folds("ReverseSequence", [x, [1, 3, 2, 3]], 10)


def test_gather_shapes():
    x = numbers(2, 3, 4)
    assert_folds("GatherND", [x, indices(3, 2, 5, 1)], 12, batch_dims=1)
    assert_folds("GatherND", [x, indices(4, 2, 3, 1)], 13, batch_dims=2)
    assert_folds("GatherND", [x, [1, -1, 2]], 13)
    assert_folds("GatherND", [x, indices(2, 0, 2)], 13)
    assert_folds("GatherElements", [x, indices(2, 1, 1, 1)], 11)
    assert_folds("GatherElements", [x, indices(2, 0, 3, 4)], 11)
    assert_folds("Scatter", [x, [[[1]]], np.float32([[[NAN]]])], 9, axis=2)


@pytest.mark.parametrize("reduction", ["add", "mul", "max", "min"])
@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.uint64])
def test_scatter_reductions(reduction, dtype):
    x, updates = (abs(numbers(*shape, dtype=np.int64)).astype(dtype) for shape in [(3, 4), (9, 4)])
    assert_folds("ScatterND", [x, indices(3, 9, 1), updates], 18, reduction=reduction)
    assert_folds("ScatterElements", [x, indices(3, 9, 4), updates], 18, reduction=reduction)


def test_equal_updates_may_share_a_place():
    assert_folds("ScatterND", [numbers(3), [[1], [-2]], np.float32([5, 5])], 13)


@pytest.mark.parametrize("k", [-9, -2, -1, 0, 1, 4, 9])
def test_diagonals(k):
    for upper in 0, 1:
        assert_folds("Trilu", [numbers(2, 3, 5), np.int64(k)], 14, upper=upper)
    assert_folds("EyeLike", [numbers(3, 5)], 9, k=k)
    assert_folds("EyeLike", [numbers(5, 2)], 9, k=k, dtype=7)


def test_extreme_diagonals():
    x = numbers(2, 2)
    assert_same(fold("Trilu", [x, np.int64(-HUGE - 1)], 14)[0], x)
    assert_same(fold("Trilu", [x, np.int64(HUGE)], 14, upper=0)[0], x)
    assert_same(fold("EyeLike", [x], 9, k=-HUGE - 1)[0], np.zeros_like(x))
    assert_folds("Trilu", [numbers(2, 0, 3)], 14)
    assert_folds("EyeLike", [numbers(0, 3)], 9, k=1)


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_one_hot(axis):
    assert_folds("OneHot", [indices(6, 2, 5), np.int64(4), np.float32([-0.0, 3])], 11, axis=axis)
    assert_folds("OneHot", [np.float32([[0, 2, 7]]), np.float32([3.5]), np.float32([1, 2])], 9, axis=axis)


def test_selections():
    assert_folds("NonZero", [np.float32([[NAN, -0.0], [0, 1e-45]])], 9)
    assert_folds("NonZero", [numbers(3, 4, 5, dtype=np.int64) << 32], 13)
    assert_folds("NonZero", [numbers(2, 0, dtype=np.bool_)], 13)
    assert_folds("Compress", [numbers(2, 3), [False, True, True, False, True]], 9)
    assert_folds("Compress", [numbers(2, 3), [False]], 11, axis=-1)


@pytest.mark.parametrize("is_sorted", [0, 1])
def test_unique(is_sorted):
    for x in numbers(5, 8), numbers(30, dtype=np.str_), numbers(0), np.float32([-0.0, 0, -1]):
        assert_folds("Unique", [x], 11, 4, sorted=is_sorted)
    assert_folds("Unique", [numbers(2, 20, 1, dtype=np.int64) // 5], 11, 4, sorted=is_sorted, axis=-2)
    assert_folds("Unique", [numbers(9, dtype=np.int8)], 11, sorted=is_sorted)


def test_blocks():
    assert_folds("DepthToSpace", [numbers(2, 8, 2, 3)], 7, blocksize=2)
    assert_folds("DepthToSpace", [numbers(1, 18, 2, 3)], 13, blocksize=3, mode="CRD")
    assert_folds("SpaceToDepth", [numbers(2, 3, 4, 6)], 13, blocksize=2)
    assert_folds("SpaceToDepth", [numbers(0, 3, 4, 6)], 13, blocksize=2)
    assert_folds("ReverseSequence", [numbers(2, 4), [4, 2]], 10, batch_axis=0, time_axis=1)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("Pad", [numbers(3), [3, 0]], {"mode": "reflect"}),
        ("Pad", [numbers(3), [4, 0]], {"mode": "wrap"}),
        ("Pad", [numbers(0), [1, 0]], {"mode": "edge"}),
        ("Pad", [numbers(3), [-4, 2]], {}),
        ("Pad", [numbers(3), [HUGE, HUGE]], {}),
        ("Pad", [numbers(3), [-HUGE - 1, HUGE]], {}),
        ("Pad", [numbers(3), [1]], {}),
        ("Pad", [numbers(3), [1, 1], numbers(0)], {}),
        ("Pad", [numbers(3), [1, 1], np.int8(1)], {}),
        ("Pad", [numbers(3), [1, 1], None, [1]], {}),
        ("GatherElements", [numbers(3), [3]], {}),
        ("GatherElements", [numbers(2, 2), [[0, 0, 0]]], {}),
        ("GatherND", [numbers(3), [[0, 0]]], {}),
        ("GatherND", [numbers(3), [[-4]]], {}),
        ("GatherND", [numbers(1, 3), [[0], [1]]], {"batch_dims": 1}),
        ("GatherND", [numbers(3), [[0]]], {"batch_dims": -1}),
        ("ScatterND", [numbers(3), [[1], [-2]], np.float32([5, 6])], {}),
        ("ScatterND", [numbers(3), [[1]], numbers(2)], {}),
        ("ScatterND", [numbers(3), [[1]], np.float32([NAN])], {"reduction": "max"}),
        ("ScatterElements", [numbers(3), [1, 1], np.float32([0.0, -0.0])], {}),
        ("ScatterElements", [[True], [0], [True]], {"reduction": "add"}),
        ("NonZero", [np.float32(1)], {}),
        ("OneHot", [np.float32([1.5]), np.int64(3), numbers(2)], {}),
        ("OneHot", [[1], np.float32(NAN), numbers(2)], {}),
        ("OneHot", [[1], np.int64(-1), numbers(2)], {}),
        ("Compress", [numbers(1), [False, True]], {}),
        ("Unique", [np.float32([NAN, 1])], {}),
        ("DepthToSpace", [numbers(1, 6, 1, 1)], {"blocksize": 2}),
        ("SpaceToDepth", [numbers(1, 1, 2, 2)], {"blocksize": 0}),
        ("ReverseSequence", [numbers(2, 2), [0, 2]], {}),
        ("ReverseSequence", [numbers(2, 2), [3, 2]], {}),
    ],
)
def test_declined(op, inputs, attributes):
    assert_declines(op, inputs, 19, **attributes)


def test_inference():
    x = numbers(2, 4, 2, 2)
    assert inferred_shapes("Pad", [x, [0, 1, 0, 1, 0, -1, 0, 1]], 13) == [["d0_0", "d0_1", "d0_2", None]]
    assert inferred_shapes("Pad", [x, [1, 1], None, [1]], 18, dynamic=(1,)) == [[2, None, 2, 2]]
    assert inferred_shapes("GatherND", [x, indices(2, 5, 2)], 13) == [[5, "d0_2", "d0_3"]]
    assert inferred_shapes("GatherND", [x, indices(2, 5, 2)], 13, dynamic=(1,)) == [None]
    assert inferred_shapes("GatherElements", [numbers(3), [0, 1]], 13, dynamic=(0, 1)) == [["d1_0"]]
    assert inferred_shapes("ScatterND", [numbers(3), [[1]], numbers(1)], 13, dynamic=(0, 1, 2)) == [["d0_0"]]
    assert inferred_shapes("OneHot", [[1, 2], np.int64(3), numbers(2)], 11, axis=0) == [[3, "d0_0"]]
    assert inferred_shapes("NonZero", [x], 13) == [[4, None]]
    assert inferred_shapes("Compress", [numbers(3), [True, False, True]], 11, symbolic=False) == [[2]]
    assert inferred_shapes("Compress", [numbers(2), [True, False, True]], 11) == [[None]]
    assert inferred_shapes("Unique", [numbers(5)], 11, 4) == [[None], [None], ["d0_0"], [None]]
    assert inferred_shapes("DepthToSpace", [x], 13, symbolic=False, blocksize=2) == [[2, 1, 4, 4]]
    assert inferred_shapes("SpaceToDepth", [x], 13, blocksize=2) == [["d0_0", None, None, None]]


def test_types_that_onnxruntime_lacks():
    numbers = np.complex64([[0, 1j], [-0.0, 2]])
    assert_same(fold("NonZero", [numbers], 13)[0], np.int64(np.nonzero(numbers)))
    assert_same(
        fold("OneHot", [np.int64([2, 0]), np.float16(3), np.int32([0, 1])], 11)[0], np.eye(3, dtype=np.int32)[[2, 0]]
    )

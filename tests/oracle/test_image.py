"""Resizing, sampling, and the operators on boxes and blocks, against onnxruntime."""

import numpy as np
import onnx
import pytest
from harness import (
    assert_declines,
    assert_folds,
    assert_same,
    count_operators,
    fold,
    inferred_shapes,
    one_node,
    run,
    simplify,
)
from onnx.reference import ReferenceEvaluator

ALIGNMENTS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric"]
CROP = {"coordinate_transformation_mode": "tf_crop_and_resize"}
CORNERS = {"coordinate_transformation_mode": "align_corners"}
SYMMETRIC = {"coordinate_transformation_mode": "half_pixel_symmetric"}
FITTED = {"axes": [2, 3], "keep_aspect_ratio_policy": "not_larger"}
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


def pixels(*shape, dtype=np.float32):
    return np.random.default_rng(1).uniform(0, 1, shape).astype(dtype)


def scales(height, width):
    return np.float32([1, 1, height, width])


@pytest.mark.parametrize("alignment", ALIGNMENTS)
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_interpolation(mode, alignment):
    x = pixels(1, 2, 6, 8)
    how = {"mode": mode, "coordinate_transformation_mode": alignment, **CLOSE}
    assert_folds("Resize", [x, None, None, [1, 2, 13, 5]], 19, **how)
    assert_folds("Resize", [x, None, None, [1, 2, 1, 8]], 19, **how)
    assert_folds("Resize", [x, None, scales(1.5, 0.5)], 19, exclude_outside=int(mode == "cubic"), **how)
    assert_folds("Resize", [x, None, None, [1, 2, 4, 3]], 19, antialias=1, cubic_coeff_a=-0.5, **how)


@pytest.mark.parametrize("alignment", ALIGNMENTS)
@pytest.mark.parametrize("rounding", ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
def test_nearest(rounding, alignment):
    how = {"nearest_mode": rounding, "coordinate_transformation_mode": alignment}
    assert_folds("Resize", [pixels(1, 2, 5, 8), None, scales(2, 0.5)], 19, **how)
    assert_folds("Resize", [np.arange(8, dtype=np.uint8).reshape(2, 4), None, None, [5]], 19, axes=[1], **how)


def test_position_embedding():
    grid = pixels(1, 8, 37, 37)
    assert_folds("Resize", [grid, None, scales(16.1 / 37, 16.1 / 37)], 17, mode="cubic", **CLOSE)
    assert_folds("Resize", [grid, None, None, [1, 8, 37, 37]], 17, mode="cubic")
    assert_folds("Resize", [grid.astype(np.float16), None, None, [1, 8, 16, 48]], 17, atol=1e-3, mode="cubic")


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_old_opsets(mode):
    x, nothing = pixels(1, 1, 4, 5), np.float32([])
    assert_folds("Upsample", [x], 7, mode=mode, scales=[1.0, 1.0, 2.0, 1.5], **CLOSE)
    assert_folds("Upsample", [x, scales(1.7, 3)], 9, mode=mode, **CLOSE)
    assert_folds("Resize", [x, scales(2, 2.5)], 10, mode=mode, **CLOSE)
    assert_folds("Resize", [x, nothing, nothing, [1, 1, 8, 3]], 11, mode=mode, **CLOSE)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_crop_and_aspect_ratio(mode):
    x, roi = pixels(1, 1, 5, 8), np.float32([0, 0, -0.3, 0.1, 1, 1, 0.9, 1.4])
    assert_folds("Resize", [x, roi, None, [1, 1, 4, 6]], 13, mode=mode, extrapolation_value=7.0, **CROP, **CLOSE)
    for policy in "not_larger", "not_smaller":
        how = {**FITTED, "keep_aspect_ratio_policy": policy, "mode": mode}
        assert_folds("Resize", [x, None, None, [10, 6]], 18, **how, **CLOSE)


@pytest.mark.parametrize(
    ("inputs", "attributes"),
    [
        ([pixels(1, 1, 10, 2), None, scales(0.7, 1)], {}),
        ([pixels(1, 1, 4, 2), None, scales(1.2, 1)], {}),
        ([pixels(1, 1, 5, 10), None, scales(1.1, 1.5)], {"mode": "linear", "antialias": 1}),
        ([pixels(1, 1, 2, 10), None, scales(2, 0.6)], {"nearest_mode": "floor", **SYMMETRIC}),
        ([pixels(1, 1, 9, 11), None, None, [5, 11]], {"nearest_mode": "floor", **SYMMETRIC, **FITTED}),
        ([pixels(1, 1, 4, 4), None, scales(0.6, 1)], {"mode": "linear", **CORNERS}),
        ([pixels(1, 1, 4, 4), np.float32([0] * 4 + [1] * 4), scales(2, 2)], CROP),
        ([pixels(2), np.float32([np.nan, 1]), None, [3]], CROP),
        ([pixels(2), None, None, [3]], CROP),
        ([pixels(2), None, np.float32([np.nan])], {}),
        ([pixels(2), None, np.float32([np.inf])], {}),
        ([pixels(2), None, np.float32([-1])], {}),
        ([pixels(2), None, np.float32([2]), [4]], {}),
        ([pixels(2), None, None, [-1]], {}),
        ([pixels(2), None, None, [4, 4]], {}),
        ([pixels(2), None, None, [4]], {"axes": [1]}),
        ([pixels(2)], {}),
        ([pixels(0), None, None, [4]], {}),
        ([np.uint8([[1, 2]]), None, None, [1, 4]], {"mode": "linear"}),
        ([np.float32([[1, np.inf]]), None, None, [1, 4]], {"mode": "linear"}),
    ],
)
def test_declined_resizings(inputs, attributes):
    assert_declines("Resize", inputs, 19, **attributes)


@pytest.mark.parametrize("centered", [0, 1])
def test_non_max_suppression(centered):
    boxes, scores = pixels(2, 30, 4), np.round(pixels(2, 3, 30), 1)
    for limits in [], [[0]], [[4]], [[99], np.float32([0.3])], [[5], np.float32([0.5]), np.float32([0.65])]:
        assert_folds("NonMaxSuppression", [boxes, scores, *limits], 11, center_point_box=centered)
    assert_declines("NonMaxSuppression", [boxes, scores, [5], None, np.float32([0.5])], 11)


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("samples", [0, 1, 3])
def test_roi_align(mode, samples):
    boxes = np.float32([[0, 0, 9, 7], [-6, 2.2, 3, 30], [4, 4, 4.2, 4], [8, 6, 1, 2]])
    inputs = [pixels(2, 2, 6, 7) - 0.5, boxes, [0, 1, 1, 0]]
    how = {"mode": mode, "sampling_ratio": samples, "output_height": 2, "output_width": 3, "spatial_scale": 0.7}
    assert_folds("RoiAlign", inputs, 10, **how, **CLOSE)
    assert_folds("RoiAlign", inputs, 16, **how, **CLOSE)
    assert_folds("RoiAlign", inputs, 16, coordinate_transformation_mode="output_half_pixel", **how, **CLOSE)


def test_declined_regions():
    x = pixels(1, 1, 2, 2)
    assert_declines("RoiAlign", [x, np.float32([[0, 0, 1, 1]]), [1]], 16)
    assert_declines("RoiAlign", [x, np.float32([[0, 0, 1e30, 1e30]]), [0]], 16)
    assert_declines("RoiAlign", [x, np.float32([[0, 0, np.nan, 1]]), [0]], 16)


def test_inference():
    x = pixels(1, 2, 4, 6)
    assert inferred_shapes("Resize", [x, None, scales(1.5, 2)], 13) == [["d0_0", "d0_1", None, None]]
    assert inferred_shapes("Resize", [x, None, scales(1.5, 2)], 13, symbolic=False) == [[1, 2, 6, 12]]
    assert inferred_shapes("Resize", [x, None, None, [3, 9]], 18, axes=[3, 2]) == [["d0_0", "d0_1", 9, 3]]
    assert inferred_shapes("Resize", [x, None, np.float32([2])], 18, dynamic=(2,), axes=[2]) == [[1, 2, None, 6]]
    assert inferred_shapes("GridSample", [x, pixels(1, 3, 5, 2)], 16, dynamic=(0, 1)) == [
        ["d0_0", "d0_1", "d1_1", "d1_2"]
    ]
    assert inferred_shapes("RoiAlign", [x, pixels(3, 4), [0, 0, 0]], 16, output_width=2) == [[3, "d0_1", 1, 2]]
    assert inferred_shapes("NonMaxSuppression", [pixels(1, 3, 4), pixels(1, 1, 3), [2]], 11) == [[None, 3]]


def test_powers_of_two_scale_symbolic_sizes():
    model = onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["": 18]>
        g (float[n] x) => (bool[1] same) <float[1] up = {4}, float[1] down = {0.25}> {
            large = Resize(x, , up)
            small = Resize(large, , down)
            before = Shape(x)
            after = Shape(small)
            same = Equal(before, after)
        }""")
    after = simplify(model)
    assert not count_operators(after)
    assert_same(run(after, {"x": pixels(3)})[0], run(model, {"x": pixels(3)})[0])


def assert_folds_as_reference(op, inputs, opset, **attributes):
    want = ReferenceEvaluator(one_node(op, inputs, opset, **attributes)).run(None, {})[0]
    assert_same(fold(op, inputs, opset, **attributes)[0], want, **CLOSE)


@pytest.mark.parametrize("corners", [0, 1])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_grid_sample(mode, padding, corners):
    how = {"padding_mode": padding, "align_corners": corners, **CLOSE}
    x, grid = pixels(2, 3, 4, 5), pixels(2, 6, 7, 2) * 2 - 1
    assert_folds("GridSample", [x, grid], 16, mode=mode if mode == "nearest" else f"bi{mode}", **how)
    assert_folds("GridSample", [x.astype(np.float64), grid.astype(np.float64)], 20, mode=mode, **how)
    if (mode, padding) == ("cubic", "border"):
        assert_declines("GridSample", [x, grid * 6], 22, mode=mode, padding_mode=padding)
    else:
        assert_folds("GridSample", [x, grid * 6], 22, mode=mode, **how)
    if mode != "cubic":
        assert_folds("GridSample", [pixels(1, 2, 3, 4, 2), pixels(1, 2, 5, 3, 3) * 6 - 3], 22, mode=mode, **how)


def test_nearest_samples_keep_special_values():
    grid = np.float32([[[[-1, 0], [0, 0], [1, 0], [-0.5, 0], [3, 0]]]])
    assert_folds("GridSample", [np.float32([[[[-0.0, np.nan, np.inf]]]]), grid], 20, mode="nearest", align_corners=1)


@pytest.mark.parametrize("corners", [0, 1])
def test_affine_grid(corners):
    assert_folds("AffineGrid", [pixels(2, 2, 3), [2, 3, 4, 5]], 20, align_corners=corners, **CLOSE)
    assert_folds("AffineGrid", [pixels(2, 3, 4), [2, 1, 3, 2 if corners else 1, 5]], 20, align_corners=corners, **CLOSE)


def test_deformable_convolution():
    x, w, offsets = pixels(2, 4, 6, 5), pixels(6, 2, 2, 3), pixels(2, 24, 4, 2) * 8 - 4
    how = {"group": 2, "offset_group": 2, "strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    assert_folds("DeformConv", [x, w, offsets], 19, **how, **CLOSE)
    assert_folds("DeformConv", [x, w, offsets, pixels(6), pixels(2, 12, 4, 2)], 22, **how, **CLOSE)


def test_deformable_convolution_by_whole_offsets_is_a_convolution():
    x, w = pixels(1, 2, 4, 5, 3), pixels(3, 2, 2, 2, 2)
    offsets = np.zeros((1, 8, 3, 3, 4, 2), np.float32)
    offsets[:, :, 1] = 1
    want = run(one_node("Conv", [x[:, :, :, 1:], w], 19, pads=[0, 0, 0, 0, 1, 0]))[0]
    assert_same(fold("DeformConv", [x, w, offsets.reshape(1, 24, 3, 4, 2)], 19)[0], want, **CLOSE)


def test_columns_to_images():
    how = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 1, 1]}
    assert_folds("Col2Im", [pixels(2, 12, 8), [6, 5], [2, 3]], 18, **how, **CLOSE)
    assert_folds("Col2Im", [pixels(1, 4, 18), [3, 4, 3], [2, 2, 1]], 18, **CLOSE)
    assert_folds_as_reference("Col2Im", [np.arange(-8, 8, dtype=np.int32).reshape(1, 4, 4), [3, 3], [2, 2]], 18)


@pytest.mark.parametrize("opset", [9, 11, 22])
def test_max_unpool(opset):
    how = {"kernel_shape": [3, 2], "strides": [1, 2], "pads": [1, 0, 1, 0]}
    pooled = run(one_node("MaxPool", [pixels(2, 3, 5, 6)], opset, 2, **how))
    assert_folds("MaxUnpool", pooled, opset, **how)
    assert_folds("MaxUnpool", [*pooled, [2, 3, 5, 6]], opset, **how)
    assert_declines("MaxUnpool", [*pooled, [2, 3, 5, 7]], opset, **how)


@pytest.mark.parametrize("scale", [1.0, 0.3])
def test_max_roi_pool(scale):
    boxes = np.float32([[0, 0, 0, 9, 7], [1, -6, 2.5, 3, 30], [1, 4, 4, 4.2, 4], [0, 8, 6, 1, 2], [0, 50, 50, 60, 60]])
    assert_folds("MaxRoiPool", [pixels(2, 2, 6, 7) - 0.9, boxes], 7, pooled_shape=[3, 2], spatial_scale=scale)


def test_center_crop_pad():
    assert_folds("CenterCropPad", [pixels(5, 4, 6), [2, 7, 6]], 18)
    assert_folds("CenterCropPad", [np.arange(12).reshape(3, 4), [1]], 18, axes=[-1])


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("GridSample", [pixels(1, 1, 2, 2), np.float32([[[[np.nan, 0]]]])], {}),
        ("GridSample", [pixels(1, 1, 2, 2), np.float32([[[[1e30, 0]]]])], {}),
        ("GridSample", [pixels(1, 1, 0, 2), pixels(1, 1, 1, 2)], {}),
        ("GridSample", [pixels(1, 1, 2, 2), pixels(1, 1, 1, 2)], {"mode": "bilinear"}),
        ("AffineGrid", [pixels(1, 2, 3), [1, 1, 1, 4]], {"align_corners": 1}),
        ("AffineGrid", [pixels(1, 2, 3), [2, 1, 4, 4]], {}),
        ("DeformConv", [pixels(1, 1, 3, 3), pixels(1, 1, 2, 2), pixels(1, 4, 2, 2)], {}),
        ("Col2Im", [pixels(1, 4, 5), [3, 3], [2, 2]], {}),
        ("Col2Im", [pixels(1, 5, 4), [3, 3], [2, 2]], {}),
        ("MaxUnpool", [pixels(1, 1, 2), [[[0, 3]]]], {"kernel_shape": [2]}),
        ("MaxUnpool", [pixels(1, 1, 2), [[[1, 1]]]], {"kernel_shape": [2]}),
        ("MaxRoiPool", [pixels(1, 1, 2, 2), np.float32([[1, 0, 0, 1, 1]])], {"pooled_shape": [1, 1]}),
        ("CenterCropPad", [pixels(2, 2), [-1, 2]], {}),
    ],
)
def test_declined_samples_and_layouts(op, inputs, attributes):
    assert_declines(op, inputs, 22, **attributes)


def test_inference_of_layouts():
    x = pixels(1, 2, 4, 6)
    assert inferred_shapes("AffineGrid", [pixels(2, 2, 3), [2, 3, 4, 5]], 20, dynamic=(1,)) == [[2, None, None, 2]]
    assert inferred_shapes("CenterCropPad", [x, [3]], 18, axes=[2]) == [["d0_0", "d0_1", 3, "d0_3"]]
    assert inferred_shapes("Col2Im", [pixels(1, 8, 4), [3, 3], [2, 2]], 18) == [["d0_0", None, 3, 3]]
    assert inferred_shapes("MaxRoiPool", [x, pixels(3, 5)], 9, pooled_shape=[2, 1]) == [[3, "d0_1", 2, 1]]

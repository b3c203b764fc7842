"""The operators on strings and features, and casts of strings, against onnxruntime."""

import random

import numpy as np
import pytest
from harness import assert_declines, assert_folds, assert_same, fold, inferred_shapes, run, simplify
from node_tests import Call, model_of
from onnx import TensorProto, helper, numpy_helper


def text(*values):
    return np.array(values, object)


def folds_of(calls):
    """The first result of each call, or None where it is left."""
    after = simplify(model_of(calls), "--fold-all")
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in after.graph.initializer}
    return [values.get(f"c{i}_out0") for i in range(len(calls))]


def test_concat_broadcasts():
    assert_folds("StringConcat", [text(["a"], ["é"]), text("", "b", "long enough to be allocated")], 20)


@pytest.mark.parametrize("limit", [{}, {"maxsplit": 0}, {"maxsplit": 1}, {"maxsplit": -1}])
def test_split(limit):
    assert_folds("StringSplit", [text([" a  b c ", ""], ["  ", "né"])], 20, 2, **limit)
    assert_folds("StringSplit", [text("a--b---c--", "--", "-")], 20, 2, delimiter="--", **limit)


@pytest.mark.parametrize("action", ["NONE", "LOWER", "UPPER"])
@pytest.mark.parametrize("sensitive", [0, 1])
def test_normalizer(action, sensitive):
    how = {"case_change_action": action, "is_case_sensitive": sensitive, "locale": "C"}
    assert_folds("StringNormalizer", [text(["The", "the", "@Az[", "", "the end"])], 10, stopwords=["The"], **how)
    assert_folds("StringNormalizer", [text("a", "a")], 10, stopwords=["a"], **how)


def random_pattern(rng, depth=0):
    atoms = ["a", "b", "é", ".", "[ab]", "[^a]", "[]a-]", "[à-ü1]", r"[\W\d]", r"\.", r"\n", "^", "$", "]", "()"]
    atoms += [f"\\{letter}" for letter in "dDsSwWbBAz"]
    repeats = ["", "", "", "*", "+", "?", "*?", "{2}", "{0}", "{1,}", "{0,2}"]
    parts = []
    for _ in range(rng.randint(0, 3)):
        nests = depth < 2 and rng.random() < 0.3
        atom = f"{rng.choice(['(', '(?:'])}{random_pattern(rng, depth + 1)})" if nests else rng.choice(atoms)
        parts.append(atom + rng.choice(repeats))
    return "".join(parts) + (f"|{random_pattern(rng, depth + 1)}" if rng.random() < 0.2 else "")


def test_random_patterns():
    rng = random.Random(1)
    texts = text(*{"".join(rng.choices("aaabé1 .\n]😀", k=rng.randint(0, 4))): 0 for _ in range(150)})
    calls = [Call("RegexFullMatch", 20, [texts], {"pattern": random_pattern(rng)}) for _ in range(300)]
    for call, got, want in zip(calls, folds_of(calls), run(model_of(calls)), strict=True):
        assert got is not None and got.tolist() == want.tolist(), call.attributes


def test_matching_takes_linear_time():
    assert_folds("RegexFullMatch", [text("a" * 20000, "a" * 20000 + "b")], 20, pattern="((a*)*|a+)*b")


def test_other_patterns_are_declined():
    patterns = ["(?i)a", r"\pL", "[[:alpha:]]", r"\x41", r"(a)\1", "a**", "a{2,1}", "a{1001}", "(a", "a)", "[a", "\\"]
    patterns += ["[b-a]", b"\xff", "(" * 9999 + ")" * 9999, "((a{999}){999}){999}"]
    calls = [Call("RegexFullMatch", 20, [text("a")], {"pattern": pattern}) for pattern in patterns]
    assert folds_of(calls) == [None] * len(calls)


@pytest.mark.parametrize("mode", ["TF", "IDF", "TFIDF"])
@pytest.mark.parametrize(("least", "most", "skips"), [(1, 1, 2), (1, 3, 2), (2, 3, 0), (3, 3, 50)])
def test_ngrams(mode, least, most, skips):
    how = {"mode": mode, "min_gram_length": least, "max_gram_length": most, "max_skip_count": skips}
    how["ngram_counts"] = [0, 2, 6]
    rows, pool = np.random.default_rng(1).integers(0, 3, (3, 14)), np.int64([0, 2, 0, 1, 2, 2, 0, 1, 2, 1, 1, 0])
    weighted = {"ngram_indexes": range(6), "weights": [0.5, 1.0, 2.0, 0.1, -3.0, 7.0]}
    assert_folds("TfIdfVectorizer", [rows], 9, pool_int64s=pool, **weighted, **how)
    words = text("a", "b", "c")
    assert_folds(
        "TfIdfVectorizer", [words[rows[0]]], 9, pool_strings=words[pool], ngram_indexes=[7, 0, 2, 2, 1, 4], **how
    )


def test_casts_of_strings():
    for target in TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.FLOAT16:
        assert_folds("Cast", [text("3.14", "-0", "1e-5", "+1E8", ".5", "+INF", "-inf", "NaN")], 13, to=target)
    for dtype in np.int8, np.uint8, np.int32, np.int64, np.uint64:
        limits = np.array([np.iinfo(dtype).min, 7, np.iinfo(dtype).max], dtype)
        assert_folds("Cast", [limits], 13, to=TensorProto.STRING)
        assert_folds("Cast", [text(*map(str, limits))], 13, to=helper.np_dtype_to_tensor_dtype(limits.dtype))


@pytest.mark.parametrize(
    ("op", "operand", "results", "attributes"),
    [
        ("StringSplit", text("a\tb"), 2, {}),
        ("StringSplit", text("a\u2003b"), 2, {}),
        ("StringSplit", text(""), 2, {"delimiter": ","}),
        ("StringNormalizer", text("é"), 1, {"case_change_action": "UPPER"}),
        ("StringNormalizer", text("i"), 1, {"case_change_action": "UPPER", "locale": "tr_TR"}),
        *(("Cast", text(value), 1, {"to": TensorProto.INT8}) for value in ["2.7", "128", "", "+-1", "1 "]),
        *(("Cast", text(value), 1, {"to": TensorProto.FLOAT}) for value in ["one", "0x10", "1e999"]),
        ("Cast", np.float32([1]), 1, {"to": TensorProto.STRING}),
        ("Cast", np.array([True]), 1, {"to": TensorProto.STRING}),
    ],
)
def test_disputed_results_are_declined(op, operand, results, attributes):
    assert fold(op, [operand], 20, results, **attributes) is None


def test_weights_of_reordered_ngrams_are_declined():
    how = {"mode": "IDF", "min_gram_length": 1, "max_gram_length": 1, "max_skip_count": 0, "ngram_counts": [0]}
    assert_declines("TfIdfVectorizer", [[1]], 9, pool_int64s=[1, 2], ngram_indexes=[1, 0], weights=[1.0, 2.0], **how)


def test_inference():
    assert inferred_shapes("StringSplit", [text("a b")], 20, 2) == [["d0_0", None], ["d0_0"]]
    assert inferred_shapes("StringConcat", [text("a", "b"), text(["c"])], 20) == [[1, "d0_0"]]
    assert inferred_shapes("StringNormalizer", [text("a", "b")], 10, stopwords=["a"], locale="C") == [[None]]


@pytest.mark.parametrize(
    ("op", "opset", "operands", "attributes"),
    [
        ("Binarizer", 1, [np.float32([[0.1, 0.2, -np.inf]])], {"threshold": 0.1}),
        ("ArrayFeatureExtractor", 1, [np.arange(12).reshape(2, 2, 3), np.int64([[2, 0], [0, 1]])], {}),
        ("ArrayFeatureExtractor", 1, [text(["a", "b"]), np.int64(1)], {}),
        ("LabelEncoder", 2, [np.int64([[3, 9]])], {"keys_int64s": [1, 3], "values_strings": ["a", "b"]}),
        ("LabelEncoder", 2, [text("x", "b")], {"keys_strings": ["b"], "values_floats": [2.0]}),
        ("LabelEncoder", 4, [np.float32(0)], {"keys_floats": [0.0], "values_int64s": [5], "default_int64": 1}),
    ],
)
def test_features(op, opset, operands, attributes):
    calls = [Call(op, opset, operands, attributes, domain="ai.onnx.ml")]
    assert_same(folds_of(calls)[0], run(model_of(calls))[0])

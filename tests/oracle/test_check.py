"""pleat-opt --check."""

import re

import numpy as np
import onnx
import pytest
from harness import ROOT, pleat_opt


@pytest.fixture
def check(tmp_path):
    """Runs --check on an ONNX graph or a pleat module, given as text. A file must be written exactly on success."""

    def run(text, *flags, **inputs):
        source, out = tmp_path / ("in.pleat" if text.startswith("pleat") else "in.onnx"), tmp_path / "out.pleat"
        if text.startswith("pleat"):
            source.write_text(text)
        else:
            onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 18, "my" : 1]> g {text}'), source)
        for name, value in inputs.items():
            np.save(tmp_path / f"{name}.npy", value)
            flags += ("--input", f"{name}={tmp_path / name}.npy")
        out.unlink(missing_ok=True)
        done = pleat_opt(source, "-o", out, "--check", *flags)
        assert (done.returncode, out.exists()) in [(0, True), (1, False)], done.stderr
        return done

    return run


def misled(result, last):
    """A module that claims its input's sum with itself to be 1000. Folding believes the claim."""
    return f"""pleat 1
        public fn @main(%x: i64[1]) -> {result} opsets("":18) {{
          %a: i64[1]<1000> = Add(%x, %x)
          %f = Cast<to=1>(%a)
          %y = {last}
          return %y
        }}"""


@pytest.mark.parametrize(
    ("result", "last", "message"),
    [
        ("f32[1]", "Neg(%f)", "element 0 was -1002 and became -1000"),
        ("i64[1]", "Neg(%a)", "element 0 was -1002 and became -1000"),
        ("f32[?]", "ConstantOfShape(%a)", r"f32\[1002\] became f32\[1000\]"),
    ],
)
def test_a_real_disagreement_writes_nothing(check, result, last, message):
    assert check(misled(result, last), x=[500]).returncode == 0
    assert re.search(f"disagree on x.*{message}", check(misled(result, last), "--tolerance=1e-4", x=[501]).stderr)


def test_drawn_inputs_find_a_disagreement(check):
    assert "disagree" in check(misled("f32[1]", "Neg(%f)")).stderr


def test_a_difference_within_the_tolerance_is_reported(check):
    done = check(misled("f32[1]", "Neg(%f)"), "--tolerance=0.01", x=[501])
    assert "agree in 1 run; the largest difference is 2\n" in done.stdout


def test_a_nan_differs_from_a_number(check):
    text = misled("f32[1]", "Sqrt(%f)")
    assert re.search("was -?nan and became 31.6", check(text, "--tolerance=1", x=[-1]).stderr)


def test_a_failed_check_keeps_a_file_that_is_written_in_place(tmp_path):
    path, text = tmp_path / "in.pleat", misled("f32[1]", "Neg(%f)")
    path.write_text(text)
    assert pleat_opt(path, "-o", path, "--check").returncode == 1
    assert path.read_text() == text


def test_the_example_runs_at_several_sizes(tmp_path):
    command = (ROOT / "examples/transformer.onnx", "-o", tmp_path / "out.onnx", "--check")
    printed = pleat_opt(*command).stdout
    assert re.findall(r"tokens(\S+): largest", printed) == ["[1,1]", "[2,5]", "[3,16]"]
    assert pleat_opt(*command).stdout == printed
    assert re.findall(r"tokens(\S+): largest", pleat_opt(*command, "--dim=batch=4").stdout)[-1] == "[4,16]"


def test_ids_cover_their_table_and_stay_inside(check):
    # Only the last row makes the output finite.
    rows = ", ".join(["-1"] * 19 + ["1"])
    done = check(f"""(int64[400] ids) => (float[400] y) <float[20] table = {{{rows}}}> {{
        same = Identity (ids)  rows = Gather (table, same)  y = Sqrt (rows) }}""")
    assert done.stdout.count("ids[400]: largest difference") == 3


def test_sizes_on_which_the_original_fails_are_skipped(check):
    done = check("(float[n] x) => (float[k, 4] y) <int64[2] shape = {-1, 4}> { y = Reshape (x, shape) }")
    assert "x[5]: skipped, because the original fails at Reshape" in done.stdout
    assert "x[16]: largest difference" in done.stdout and "agree in 3 runs" in done.stdout


def test_a_mask_that_covers_a_cache_and_the_new_tokens(check):
    done = check("""(int64[b, new] ids, int64[b, total] mask, float[b, past] cache) => (float[b, total] y) {
        fresh = Cast <to = 1> (ids)  all = Concat <axis = 1> (cache, fresh)  flags = Cast <to = 1> (mask)
        both = Concat <axis = 0> (all, flags)  y = Neg (both) }""")
    assert "ids[2,3] mask[2,3] cache[2,0]: largest" in done.stdout


def test_a_model_that_needs_given_inputs(check):
    text = "(float[143] x, int64[2] shape) => (float[a, b] y) { y = Reshape <allowzero = 1> (x, shape) }"
    assert "could not run the original" in check(text).stderr
    assert "agree in 3 runs" in check(text, shape=[11, 13]).stdout
    assert "could not run the original" in check(text, shape=np.float32([11, 13])).stderr
    assert 'no input "shap"' in check(text, shap=[11, 13]).stderr


def test_a_loop_that_never_ends(check):
    done = check("""(float[1] x) => (float[1] y) <int64[1] size = {16777216}, int64[1] zero = {0}, bool go = {1}> {
        y = Loop ("", go, x) <body = b (int64 i, bool c, float[] v) => (bool d, float[] w) {
            d = Identity (c)  wide = Expand (v, size)  w = Gather (wide, zero) }> }""")
    assert "work budget" in done.stdout and "could not run the original" in done.stderr


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("my.Thing (x)", "my::Thing is an unknown operator"),
        ("RandomNormalLike (x)", "RandomNormalLike draws random numbers"),
        ('Dropout (x, "", on)', "draws random numbers"),
    ],
)
def test_what_cannot_be_run_does_not_pass(check, call, message):
    done = check(f"(float[2] x) => (float[2] y) <bool on = {{1}}> {{ y = {call} }}")
    assert done.returncode == 1 and message in done.stdout + done.stderr


def test_outputs_without_a_finite_element_are_called_out(check):
    assert "shows little" in check("(float[2] x) => (float[2] y) { z = Sub (x, x)  y = Div (z, z) }").stdout


@pytest.mark.parametrize(
    "kind", ["string[n]", "bool[n]", "float16[n]", "complex64[n]", "uint8[n]", "seq(float[2])", "optional(float[2])"]
)
def test_inputs_of_each_kind_are_drawn(check, kind):
    assert re.search(
        r"agree in \d runs", check(f"({kind} x) => ({kind} y) {{ a = Identity (x) y = Identity (a) }}").stdout
    )

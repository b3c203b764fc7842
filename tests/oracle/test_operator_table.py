"""The table in docs/operators.md says what pleat-opt does."""

import re

import onnx
from operator_table import PAGE, page, versions


def test_the_table_is_fresh():
    assert PAGE.read_text() == page(), "run tests/oracle/operator_table.py"


def test_only_random_operators_and_image_decoder_lack_evaluation():
    names = re.findall(r"^\| (\S+) \|.*inference only", PAGE.read_text(), re.MULTILINE)
    assert {name for name in names if "Random" not in name} == {"Bernoulli", "ImageDecoder", "Multinomial"}


def test_each_operator_of_each_opset_is_known():
    spans = versions()
    for name in {schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain}:
        for opset in range(7, 28):
            if onnx.defs.has(name, opset) and not onnx.defs.get_schema(name, opset).deprecated:
                assert spans["", name][0] <= opset <= spans["", name][1], (name, opset)

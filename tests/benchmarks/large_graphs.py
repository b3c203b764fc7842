"""ONNX models of any size in the shapes that break tools. They are encoded by hand, which is 20 times faster."""

import struct
from collections.abc import Callable, Iterable

FLOAT, BOOL = 1, 9
WIDTH = 4


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def integer(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value)


def field(number: int, value: bytes | str) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def node(operator: str, inputs: Iterable[str], output: str, rest: bytes = b"") -> bytes:
    return b"".join(field(1, name) for name in inputs) + field(2, output) + field(4, operator) + rest


def attribute(name: str, kind: int, value: bytes) -> bytes:
    return field(5, field(1, name) + integer(20, kind) + value)


def declaration(name: str, dims: Iterable[int | str] = ("n", WIDTH), element: int = FLOAT) -> bytes:
    shape = b"".join(field(1, field(2, dim) if isinstance(dim, str) else integer(1, dim)) for dim in dims)
    return field(1, name) + field(2, field(1, integer(1, element) + field(2, shape)))


def graph(nodes: Iterable[bytes], output: bytes, rest: bytes = b"") -> bytes:
    return b"".join(field(1, each) for each in nodes) + field(2, "g") + field(12, output) + rest


def opset(number: int, domain: str = "", version: int = 17) -> bytes:
    return field(number, field(1, domain) + integer(2, version))


def model(main: bytes, functions: Iterable[bytes] = ()) -> bytes:
    """A model whose inputs are the matrix v0 and the condition c."""
    inputs = field(11, declaration("v0")) + field(11, declaration("c", (), BOOL))
    imports = opset(8) + opset(8, "local", 1)
    return integer(1, 8) + imports + field(7, main + inputs) + b"".join(field(25, each) for each in functions)


def chain(size: int) -> bytes:
    nodes = (node(("Sin", "Cos")[i % 2], [f"v{i}"], f"v{i + 1}") for i in range(size))
    return model(graph(nodes, declaration(f"v{size}")))


def folding_chain(size: int) -> bytes:
    nodes = [constant("k0", [1.0] * WIDTH), *(node("Neg", [f"k{i}"], f"k{i + 1}") for i in range(size))]
    return model(graph([*nodes, node("Add", ["v0", f"k{size}"], "y")], declaration("y")))


def many_users(size: int) -> bytes:
    nodes = (node("Sub", ["shared", f"v{i}"], f"v{i + 1}") for i in range(size))
    return model(graph([node("Identity", ["v0"], "shared"), *nodes], declaration(f"v{size}")))


def wide_concat(size: int) -> bytes:
    names = [f"v{i}" for i in range(size)]
    nodes = [node("Sin", [f"v{i}"], f"v{i + 1}") for i in range(size - 1)]
    joined = node("Concat", names, "y", attribute("axis", 2, integer(3, 0)))
    return model(graph([*nodes, joined], declaration("y", ("rows", WIDTH))))


def constant(name: str, values: list[float]) -> bytes:
    tensor = integer(1, len(values)) + integer(2, FLOAT) + field(9, struct.pack(f"<{len(values)}f", *values))
    return node("Constant", [], name, attribute("value", 4, field(5, tensor)))


def constants(size: int, last: Callable[[int], float]) -> bytes:
    nodes = []
    for i in range(size // 2):
        nodes += [constant(f"k{i}", [2.0] * (WIDTH - 1) + [last(i)]), node("Sub", [f"k{i}", f"v{i}"], f"v{i + 1}")]
    return model(graph(nodes, declaration(f"v{size // 2}")))


def functions(size: int) -> bytes:
    body = field(7, node("Sin", ["a"], "b")) + field(7, node("Cos", ["b"], "c")) + field(7, node("Tan", ["c"], "d"))
    frame = field(4, "a") + field(5, "d") + body + opset(9) + field(10, "local")
    count = size // 4
    calls = (node(f"f{i}", [f"v{i}"], f"v{i + 1}", field(7, "local")) for i in range(count))
    return model(graph(calls, declaration(f"v{count}")), (field(1, f"f{i}") + frame for i in range(count)))


def subgraphs(size: int) -> bytes:
    def branch(name: str, operator: str, i: int) -> bytes:
        inner = f"{name[0]}{i}"
        return attribute(name, 5, field(6, graph([node(operator, [f"v{i}"], inner)], declaration(inner))))

    count = size // 3
    nodes = (
        node("If", ["c"], f"v{i + 1}", branch("then_branch", "Sin", i) + branch("else_branch", "Cos", i))
        for i in range(count)
    )
    return model(graph(nodes, declaration(f"v{count}")))


# Each makes a model of about the given number of nodes.
SHAPES: dict[str, Callable[[int], bytes]] = {
    "chain": chain,
    "folding chain": folding_chain,
    "many users": many_users,
    "wide Concat": wide_concat,
    "equal constants": lambda size: constants(size, lambda _: 3.0),
    "nearly equal constants": lambda size: constants(size, float),
    "functions": functions,
    "subgraphs": subgraphs,
}

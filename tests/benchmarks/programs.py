"""Seeded programs in a neutral form, and the same programs as .pleat text.

Every tensor is a vector of floats, so its type is its size: a number, a symbol, or None where it is unknown.
A binding is (name, kind, *arguments), and a block is (bindings, result).
"""

import random
from dataclasses import dataclass

WIDTH = 4


@dataclass
class Function:
    name: str
    parameters: list  # of (name, size); the size "bool" makes a condition
    body: tuple
    public: bool = False
    pure: bool = True
    num_input: int | None = None


def large_program(count, seed=0):
    """`main(x, w)` with `count` bindings in one dataflow block: arithmetic, constant work, calls and dead code."""
    pick = random.Random(seed)
    helpers = []
    for i in range(20):
        steps = [(f"h{j}", pick.choice(["Add", "Mul"]), f"h{j - 1}", "h0") for j in range(1, 5)]
        helpers.append(Function(f"helper{i}", [("h0", "k")], ([("", "dataflow", steps)], "h4")))
    live, known, bindings = ["x"], ["w"], []
    for i in range(count):
        name, kind, op = f"v{i}", pick.random(), pick.choice(["Add", "Mul", "Sub"])
        if kind < 0.05 or i == 0:
            bindings.append((name, "constant", float(i % 7)))
            known = [*known[:1], name]
        elif kind < 0.15:
            bindings.append((name, op, known[-1], pick.choice(known[1:])))
            known.append(name)
        elif kind < 0.25:
            bindings.append((name, op, live[-1], "x"))
        else:
            other = pick.choice(known if kind < 0.5 else live[-8:])
            call = (name, "call", pick.choice(helpers).name, live[-1])
            bindings.append(call if kind > 0.9 else (name, op, live[-1], other))
            live.append(name)
    bindings.append(("out", "alias", live[-1]))
    main = Function("main", [("x", WIDTH), ("w", WIDTH)], ([("", "dataflow", bindings)], "out"), public=True)
    return [*helpers, main]


def call_chain(count, deep):
    """`count` private functions: each calls the one before it, or else `main` calls them all."""
    functions = []
    for i in range(count):
        first = ("a", "call", f"f{i - 1}", "p") if deep and i else ("a", "Add", "p", "p")
        steps = [first, ("c", "constant", 2.0), ("d", "Mul", "c", "c"), ("b", "Add", "a", "d")]
        functions.append(Function(f"f{i}", [("p", WIDTH)], (steps, "b")))
    called = functions[-1:] if deep else functions
    calls = [(f"v{i + 1}", "call", callee.name, f"v{i}") for i, callee in enumerate(called)]
    body = ([("v0", "Add", "x", "w"), *calls], f"v{len(calls)}")
    return [*functions, Function("main", [("x", WIDTH), ("w", "n")], body, public=True)]


class VariedProgram:
    """A small program with closures, branches, tuples, casts, shapes, recursion and impure calls. Names are unique."""

    def __init__(self, seed):
        self.pick = random.Random(seed)
        self.count = 0
        self.names = [f"g{i}" for i in range(4)]
        self.functions = [self.function(name) for name in self.names]

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def function(self, name):
        sizes = [self.fresh("s"), self.fresh("s")]
        values = [self.fresh("p"), self.fresh("p")]
        self.condition, self.pure = self.fresh("c"), name != self.names[-1]
        body = self.block(values, sizes, 0)
        parameters = [(self.condition, "bool"), *zip(values, sizes, strict=True)]
        return Function(name, parameters, body, name == self.names[-1], self.pure, 2)

    def block(self, values, symbols, depth):
        values, symbols, bindings = list(values), list(symbols), []
        for _ in range(self.pick.randint(1, 8 - 3 * depth)):
            bindings += self.bindings(values, symbols, depth)
        return bindings, values[-1]

    def bindings(self, values, symbols, depth):
        name, other, a = self.fresh("v"), self.fresh("v"), self.pick.choice(values)
        kind = self.pick.randrange(10 if depth < 2 else 8)
        if kind == 0:
            return [(name, "shape", self.pick.choice(symbols))]
        if kind == 1:
            symbols.append(self.fresh("s"))
            made = [(name, "cast", a, symbols[-1])]
        elif kind == 2:
            made = [(other, "tuple", a, self.pick.choice(values)), (name, "field", other, 1)]
        elif kind == 3:
            made = [("", "dataflow", [(other, "Neg", a), (name, "Add", other, a)])]
        elif kind == 4:
            made = [(name, "call", self.pick.choice(self.names[:-1]), self.condition, a, self.pick.choice(values))]
        elif kind == 5 and not self.pure:
            return [(name, "log", a)]
        elif kind == 8:
            made = [(name, "if", self.condition, *(self.block(values, symbols, depth + 1) for _ in range(2)))]
        elif kind == 9:
            parameter, size, pure = self.fresh("p"), self.fresh("s"), self.pure
            self.pure = True
            inner = self.block([*values, parameter], [*symbols, size], depth + 1)
            self.pure = pure
            made = [(other, "literal", [(parameter, size)], inner), (name, "apply", other, a)]
        else:
            made = [(name, "Neg", a)]
        values.append(name)
        return made


def to_text(functions, stated_results=False):
    """The program in the .pleat format. With `stated_results`, each function is declared to return any vector."""

    def parameters(items):
        return ", ".join(f"%{name}: {'bool[]' if size == 'bool' else f'f32[{size}]'}" for name, size in items)

    def values(names):
        return ", ".join(f"%{name}" for name in names)

    def block(body):
        return "{\n" + "".join(map(binding, body[0])) + f"return %{body[1]}\n}}"

    def binding(item):
        name, kind, *rest = item
        if kind == "dataflow":
            return "dataflow {\n" + "".join(map(binding, rest[0])) + "}\n"
        expression = {
            "constant": lambda value: f"f32[{WIDTH}]{{{','.join([str(value)] * WIDTH)}}}",
            "alias": lambda value: f"%{value}",
            "call": lambda callee, *arguments: f"@{callee}({values(arguments)})",
            "apply": lambda callee, *arguments: f"%{callee}({values(arguments)})",
            "shape": lambda symbol: f"shape({symbol})",
            "cast": lambda value, symbol: f"match_cast(%{value}, f32[{symbol}])",
            "tuple": lambda *fields: f"({values(fields)})",
            "field": lambda whole, index: f"%{whole}[{index}]",
            "log": lambda value: f'extern("log", impure (*) -> Any)(%{value})',
            "if": lambda condition, yes, no: f"if %{condition} {block(yes)} else {block(no)}",
            "literal": lambda items, body: f"fn({parameters(items)}) {block(body)}",
        }.get(kind, lambda *operands: f"{kind}({values(operands)})")
        return f"%{name} = {expression(*rest)}\n"

    def function(f):
        flags = "public " * f.public + "impure " * (not f.pure)
        notes = " -> f32[?]" * stated_results + ("" if f.num_input is None else f" num_input({f.num_input})")
        return f"{flags}fn @{f.name}({parameters(f.parameters)}){notes} {block(f.body)}\n"

    return "pleat 1\n" + "".join(map(function, functions))

"""The programs of programs.py as TVM Relax modules."""

import numpy as np
import tvm
from programs import WIDTH
from tvm import relax

OPERATORS = {"Add": relax.op.add, "Mul": relax.op.multiply, "Sub": relax.op.subtract, "Neg": relax.op.negative}


class FunctionMaker:
    def __init__(self, global_variables):
        self.globals, self.variables, self.symbols = global_variables, {}, {}

    def size(self, size):
        return self.symbols.setdefault(size, tvm.tirx.Var(size, "int64")) if isinstance(size, str) else size

    def type(self, size):
        return relax.TensorType([], "bool") if size == "bool" else relax.TensorType([self.size(size)], "float32")

    def parameters(self, items):
        self.variables |= {name: relax.Var(name, self.type(size)) for name, size in items}
        return [self.variables[name] for name, _ in items]

    def value(self, kind, rest):
        def values(names):
            return [self.variables[name] for name in names]

        return {
            "constant": lambda value: relax.const(np.full(WIDTH, value, np.float32)),
            "alias": lambda value: self.variables[value],
            "call": lambda callee, *arguments: relax.Call(self.globals[callee], values(arguments)),
            "apply": lambda callee, *arguments: relax.Call(self.variables[callee], values(arguments)),
            "shape": lambda symbol: relax.ShapeExpr([self.size(symbol)]),
            "tuple": lambda *fields: relax.Tuple(values(fields)),
            "field": lambda whole, index: relax.TupleGetItem(self.variables[whole], index),
            "log": lambda value: relax.Call(relax.ExternFunc("log"), values([value]), ty_args=[relax.AnyType()]),
            "if": lambda condition, yes, no: relax.If(self.variables[condition], self.block(yes), self.block(no)),
            "literal": lambda items, body: relax.Function(self.parameters(items), self.block(body)),
        }.get(kind, lambda *operands: OPERATORS[kind](*values(operands)))(*rest)

    def binding(self, item, variable_class=relax.Var):
        name, kind, *rest = item
        if kind == "cast":
            self.variables[name] = relax.Var(name, self.type(rest[1]))
            return relax.MatchCast(self.variables[name], self.variables[rest[0]], self.type(rest[1]))
        value = self.builder.normalize(self.value(kind, rest))
        self.variables[name] = variable_class(name, value.ty)
        return relax.VarBinding(self.variables[name], value)

    def block(self, body):
        blocks = []
        for item in body[0]:
            if item[1] == "dataflow":
                inner = [self.binding(each, relax.DataflowVar) for each in item[2][:-1]]
                blocks.append(relax.DataflowBlock([*inner, self.binding(item[2][-1])]))
            else:
                blocks.append(relax.BindingBlock([self.binding(item)]))
        sequence = relax.SeqExpr(blocks, self.variables[body[1]])
        return self.builder.normalize(sequence)


def to_relax(functions, stated_results=False):
    builder = relax.BlockBuilder()
    result = relax.TensorType(None, "float32", ndim=1) if stated_results else None
    global_variables = {}
    for f in functions if stated_results else []:
        types = [FunctionMaker({}).type(size) for _, size in f.parameters]
        stub = relax.Function.create_empty([relax.Var("p", each) for each in types], result, f.pure)
        global_variables[f.name] = builder.add_func(stub.with_attr("stub", f.name), f.name)
    for f in functions:
        maker = FunctionMaker(global_variables)
        maker.builder = builder
        parameters = maker.parameters(f.parameters)
        builder.begin_scope(parameters)
        made = relax.Function(parameters, maker.block(f.body), result, f.pure)
        builder.end_scope()
        made = made.with_attr("global_symbol", f.name) if f.public else made.with_attr("label", f.name)
        made = made if f.num_input is None else made.with_attr("num_input", f.num_input)
        if stated_results:
            builder.update_func(global_variables[f.name], made)
        else:
            global_variables[f.name] = builder.add_func(made, f.name)
    return builder.get()

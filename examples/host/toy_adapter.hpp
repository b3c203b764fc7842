// All that pleat needs to know of the toy compiler.
#pragma once

#include <pleat/host.hpp>
#include <pleat/ops/math.hpp>
#include <pleat/ops/shape.hpp>

#include "toy.hpp"

/// The operators that the toy has too. Rules add no others.
inline constexpr auto toy_operators =
    pleat::operators<pleat::onnx::Add, pleat::onnx::Mul, pleat::onnx::Neg, pleat::onnx::Concat>;

template <>
struct pleat::host::Traits<toy::Graph> : Handles<std::list<toy::Op>::iterator, toy::Op*> {
  toy::Graph& graph;
  // The toy's names for them. Its `reverse` is not mapped, and so passes through.
  const std::map<std::string, std::string> kinds{{"Add", "add"}, {"Mul", "mul"}, {"Neg", "neg"}, {"Concat", "join"}};

  explicit Traits(toy::Graph& edited) : graph(edited) {}

  void read(Reader& in) {
    for (auto op = graph.ops.begin(); op != graph.ops.end(); ++op) {
      const Value value = &*op;
      if (op->kind == "input") {
        in.input(value, in.types().tensor(DType::f32, {op->length < 0 ? in.dim("n") : Dim(op->length)}));
        in.name(value, op->name);
      } else if (op->kind == "const") {
        in.constant(op, value, Tensor::borrow(DType::f32, {std::ssize(op->data)}, op->data.data()));
      } else if (op->kind == "add") {
        in.call(op, onnx::Add{}, op->operands, {value});
      } else if (op->kind == "mul") {
        in.call(op, onnx::Mul{}, op->operands, {value});
      } else if (op->kind == "neg") {
        in.call(op, onnx::Neg{}, op->operands, {value});
      } else if (op->kind == "join") {
        in.call(op, onnx::Concat{.axis = 0}, op->operands, {value});
      } else {
        in.opaque(op, op->kind, op->operands, {value});
      }
    }
    in.results(graph.results);
  }

  Value add_constant(const NewConstant& constant) {
    return insert({.kind = "const", .data = to<toy::Vector>(constant.tensor.values<float>())}, constant);
  }
  std::vector<Value> add_call(const NewCall& call) {
    toy::Op op{kinds.at(call.op->name)};
    for (const auto& operand : call.operands) op.operands.push_back(*operand);
    return {insert(std::move(op), call)};
  }
  static void set_operand(Node op, std::size_t i, Value value) { op->operands[i] = value; }
  void set_results(const NewResults& results) { graph.results = results.values; }
  void erase(Node op) { graph.ops.erase(op); }

  // The rest is optional.
  bool can_add(const Operator& op) const { return kinds.contains(op.name); }
  static void retype_input(Value input, Type type) { input->length = type[0].literal().value_or(-1); }
  void erase_input(Value input) {
    graph.ops.erase(std::ranges::find(graph.ops, input, [](toy::Op& op) { return &op; }));
  }

 private:
  Value insert(toy::Op op, const auto& request) {
    if (request.origin) op.line = (*request.origin)->line;
    return &*graph.ops.insert(request.place.before.value_or(graph.ops.end()), std::move(op));
  }
};

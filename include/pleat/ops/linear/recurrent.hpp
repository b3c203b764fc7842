// The recurrent layers RNN, GRU and LSTM.
#pragma once

#include "pleat/ops/linear/recurrence.hpp"

namespace pleat::onnx {

/// A simple recurrent layer.
struct RNN : Recurrent<RNN> {
  static constexpr Signature signature{.name = "RNN", .versions = since(7), .inputs = {3, 6}, .outputs = {0, 2}};
  static constexpr std::int64_t gate_count = 1;
  static constexpr std::array<std::string_view, 1> default_activations{"Tanh"};

  static Tensors step(auto& g, const Cell& cell, const Tensor& input, const Tensors& states) {
    return cell.activated(g, 0, g(Add{}, input, cell.feedback(g, states[0])));
  }
};

/// A layer of gated recurrent units. Its gates are update, reset and candidate.
struct GRU : Recurrent<GRU> {
  static constexpr Signature signature{.name = "GRU", .versions = since(7), .inputs = {3, 6}, .outputs = {0, 2}};
  static constexpr std::int64_t gate_count = 3;
  static constexpr std::array<std::string_view, 2> default_activations{"Sigmoid", "Tanh"};
  std::int64_t linear_before_reset = 0;
  static constexpr auto fields(auto list) {
    return RecurrentLayer::fields(list, field("linear_before_reset", &GRU::linear_before_reset));
  }

  Tensors step(auto& g, const Cell& cell, const Tensor& input, const Tensors& states) const {
    const Tensor& hidden = states[0];
    const Tensor feedback = cell.feedback(g, hidden);
    const Tensor opened = cell.activated(g, 0, cell.gates(g, g(Add{}, input, feedback), 0, 2));
    const Tensor update = cell.gates(g, opened, 0);
    const Tensor reset = cell.gates(g, opened, 1);
    const Tensor recalled = linear_before_reset != 0 ? g(Mul{}, reset, cell.gates(g, feedback, 2))
                                                     : cell.gates(g, cell.feedback(g, g(Mul{}, reset, hidden)), 2);
    const Tensor candidate = cell.activated(g, 1, g(Add{}, cell.gates(g, input, 2), recalled));
    return g(Add{}, g(Mul{}, g(Sub{}, g.constant(1), update), candidate), g(Mul{}, update, hidden));
  }
};

/// A long short-term memory layer. Its gates are input, output, forget and candidate, and the first three may also
/// see the memory through peepholes.
struct LSTM : Recurrent<LSTM> {
  static constexpr Signature signature{.name = "LSTM", .versions = since(7), .inputs = {3, 8}, .outputs = {0, 3}};
  static constexpr std::int64_t gate_count = 4;
  static constexpr std::array<std::string_view, 3> default_activations{"Sigmoid", "Tanh", "Tanh"};
  std::int64_t input_forget = 0;
  static constexpr auto fields(auto list) {
    return RecurrentLayer::fields(list, field("input_forget", &LSTM::input_forget));
  }

  Tensors step(auto& g, const Cell& cell, const Tensor& input, const Tensors& states) const {
    if (!is_flag(input_forget)) return g.decline("input_forget must be 0 or 1");
    const Tensor sums = g(Add{}, input, cell.feedback(g, states[0]));
    const auto gate = [&](std::int64_t i, const Tensor& seen) {
      const Tensor sum = cell.gates(g, sums, i);
      return cell.activated(g, 0,
                            cell.peepholes ? g(Add{}, sum, g(Mul{}, cell.gates(g, cell.peepholes, i), seen)) : sum);
    };
    const Tensor admit = gate(0, states[1]);
    const Tensor keep = input_forget != 0 ? g(Sub{}, g.constant(1), admit) : gate(2, states[1]);
    const Tensor candidate = cell.activated(g, 1, cell.gates(g, sums, 3));
    const Tensor memory = g(Add{}, g(Mul{}, keep, states[1]), g(Mul{}, admit, candidate));
    // The specification clips the input of every activation, and onnxruntime all but this one.
    const auto is_clipped = [&](double value) { return std::abs(value) > *clip; };
    if (clip) g.decline_if_any(memory, is_clipped, "runtimes disagree on clipping the memory");
    return {g(Mul{}, gate(1, memory), cell.activated(g, 2, memory)), memory};
  }
};

}  // namespace pleat::onnx

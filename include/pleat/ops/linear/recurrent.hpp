// The recurrent layers RNN, GRU and LSTM. They have types but no kernels.
#pragma once

#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// What the recurrent layers share. Their results are the hidden states of all steps, and then the last states.
struct Recurrent {
  std::vector<float> activation_alpha{};
  std::vector<float> activation_beta{};
  std::vector<std::string> activations{};
  std::optional<float> clip{};
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size{};
  std::int64_t layout = 0;
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return list(field("activation_alpha", &Recurrent::activation_alpha),
                field("activation_beta", &Recurrent::activation_beta), field("activations", &Recurrent::activations),
                field("clip", &Recurrent::clip), field("direction", &Recurrent::direction),
                field("hidden_size", &Recurrent::hidden_size), field("layout", &Recurrent::layout), more...);
  }

  Type infer(Inference& in) const {
    const DType dtype = float_dtype(in, 0, 4);
    for (std::size_t i = 0; i < 3; ++i) require_rank_of(in, i, 3);
    const bool is_bidirectional = direction == "bidirectional";
    if (!is_bidirectional && direction != "forward" && direction != "reverse") return in.invalid("unknown direction");
    if (!is_flag(layout)) return in.invalid("unknown layout");
    const Dim directions = is_bidirectional ? 2 : 1;
    const Dim hidden = hidden_size ? unify(in, in[2][2], *hidden_size) : in[2][2];
    const Dim steps = in[0][layout == 0 ? 0 : 1];
    const Dim batch = in[0][layout == 0 ? 1 : 0];
    const Type all = in.types().tensor(
        dtype, layout == 0 ? Dims{steps, directions, batch, hidden} : Dims{batch, steps, directions, hidden});
    const Type last =
        in.types().tensor(dtype, layout == 0 ? Dims{directions, batch, hidden} : Dims{batch, directions, hidden});
    return in.results({all, last, last});
  }
};

/// A simple recurrent layer.
struct RNN : Recurrent {
  static constexpr Signature signature{.name = "RNN", .versions = since(7), .inputs = {3, 6}, .outputs = {0, 2}};
};

/// A layer of gated recurrent units.
struct GRU : Recurrent {
  static constexpr Signature signature{.name = "GRU", .versions = since(7), .inputs = {3, 6}, .outputs = {0, 2}};
  std::int64_t linear_before_reset = 0;
  static constexpr auto fields(auto list) {
    return Recurrent::fields(list, field("linear_before_reset", &GRU::linear_before_reset));
  }
};

/// A long short-term memory layer.
struct LSTM : Recurrent {
  static constexpr Signature signature{.name = "LSTM", .versions = since(7), .inputs = {3, 8}, .outputs = {0, 3}};
  std::int64_t input_forget = 0;
  static constexpr auto fields(auto list) {
    return Recurrent::fields(list, field("input_forget", &LSTM::input_forget));
  }
};

}  // namespace pleat::onnx

// What the recurrent layers share: their attributes, their types, and the loop over directions and steps.
#pragma once

#include "pleat/ops/linear/gate_activation.hpp"
#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/math/comparison.hpp"
#include "pleat/ops/math/variadic.hpp"

namespace pleat::onnx {

/// The parameters of one direction of a recurrent layer. The gates lie side by side along the last axis of each.
struct Cell {
  /// The size of the hidden state.
  std::int64_t size = 0;
  /// The weights of the hidden state, transposed.
  Tensor weights;
  /// The bias that goes with them.
  Tensor bias;
  /// Absent if the layer has none.
  Tensor peepholes;
  Span<GateActivation> activations;
  std::optional<float> clip;

  /// The part of `x` that belongs to `count` gates from `first` on, as a step of the `Lowering` `g`.
  Tensor gates(auto& g, const Tensor& x, std::int64_t first, std::int64_t count = 1) const {
    return g.has_failed() ? Tensor() : x.sliced(x.rank() - 1, first * size, count * size);
  }
  /// `hidden` times the weights, plus the bias.
  Tensor feedback(auto& g, const Tensor& hidden) const { return g(Add{}, g(MatMul{}, hidden, weights), bias); }
  /// Activation `i` of `x`, which is clipped first.
  Tensor activated(auto& g, std::size_t i, const Tensor& x) const {
    g.decline_if_any(x, is_not_finite, "runtimes disagree on gates that are not finite");
    return activations[i](g, clip ? g(Clip{}, x, g.constant(-*clip), g.constant(*clip)) : x);
  }
};

/// The attributes of the recurrent layers, and their types. The operands are the inputs, their weights, those of the
/// hidden state, the biases, the sequence lengths and the first states. The results are the hidden states of all steps,
/// and then the last states.
struct RecurrentLayer {
  std::vector<float> activation_alpha{};
  std::vector<float> activation_beta{};
  std::vector<std::string> activations{};
  std::optional<float> clip{};
  std::string direction = "forward";
  std::optional<std::int64_t> hidden_size{};
  std::int64_t layout = 0;
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return list(field("activation_alpha", &RecurrentLayer::activation_alpha),
                field("activation_beta", &RecurrentLayer::activation_beta),
                field("activations", &RecurrentLayer::activations), field("clip", &RecurrentLayer::clip),
                field("direction", &RecurrentLayer::direction), field("hidden_size", &RecurrentLayer::hidden_size),
                field("layout", &RecurrentLayer::layout), more...);
  }

  std::int64_t work(const Evaluation& in) const {
    const Ints& shape = in[0].shape();
    return saturating_add(saturating_multiply(extent(shape, 0, 2), in[1].count() + in[2].count()),
                          work_of_turns(shape[to_index(layout)] * directions()));
  }

 protected:
  static constexpr std::size_t biases = 3;
  static constexpr std::size_t sequence_lengths = 4;
  static constexpr std::size_t first_states = 5;
  static constexpr std::size_t peepholes = 7;

  std::int64_t directions() const { return direction == "bidirectional" ? 2 : 1; }

  Type layer_type(Inference& in, std::int64_t gates) const {
    if (directions() == 1 && direction != "forward" && direction != "reverse") return in.invalid("unknown direction");
    if (!is_flag(layout) || (layout != 0 && in.version() < 14)) return in.invalid("unknown layout");
    const DType dtype = float_dtype(in, 0, 4);
    require_rank_of(in, 0, 3);
    const Dim ways = directions();
    const Dim hidden = hidden_size ? unify(in, in[2][2], *hidden_size) : in[2][2];
    const Dim steps = in[0][layout == 0 ? 0 : 1];
    const Dim batch = in[0][layout == 0 ? 1 : 0];
    const Dims state = layout == 0 ? Dims{ways, batch, hidden} : Dims{batch, ways, hidden};
    require_shape(in, 1, dtype, {ways, hidden * gates, in[0][2]});
    require_shape(in, 2, dtype, {ways, hidden * gates, hidden});
    require_shape(in, biases, dtype, {ways, hidden * (2 * gates)});
    require_shape(in, sequence_lengths, DType::i32, {batch});
    for (std::size_t i = first_states; i < peepholes; ++i) require_shape(in, i, dtype, state);
    require_shape(in, peepholes, dtype, {ways, hidden * 3});
    const Dims all = layout == 0 ? Dims{steps, ways, batch, hidden} : Dims{batch, steps, ways, hidden};
    const Type last = in.types().tensor(dtype, state);
    return in.results({in.types().tensor(dtype, all), last, last});
  }

  // The activations of all directions. Each takes the next alpha and beta if it has such a parameter.
  Result<std::vector<GateActivation>> functions(Span<std::string_view> defaults) const {
    const std::size_t count = defaults.size() * to_index(directions());
    // The default list of RNN has two entries, whatever the direction.
    if (!activations.empty() && activations.size() != count && (count != 1 || activations.size() != 2)) {
      return decline("the number of activations is wrong");
    }
    std::vector<GateActivation> list;
    std::size_t alphas = 0;
    std::size_t betas = 0;
    for (std::size_t i = 0; i < count; ++i) {
      auto next = GateActivation::named(activations.empty() ? defaults[i % defaults.size()] : activations[i]);
      if (!next) return decline("an activation is unknown");
      if (next->takes_alpha() && alphas < activation_alpha.size()) next->alpha = activation_alpha[alphas++];
      if (next->takes_beta() && betas < activation_beta.size()) next->beta = activation_beta[betas++];
      // onnxruntime's RNN has no defaults, and takes the parameters by direction.
      const bool is_in_place = (!next->takes_alpha() || alphas == i + 1) && (!next->takes_beta() || betas == i + 1);
      if (defaults.size() == 1 && !is_in_place) return decline("runtimes disagree on the parameters of an activation");
      list.push_back(*next);
    }
    return list;
  }
};

/// The base of a recurrent layer `Op`, which has a `gate_count`, its `default_activations`, and
/// `Tensors step(auto& g, const Cell&, const Tensor& input, const Tensors& states)`. That gives the next states, the
/// hidden one first. Its `input` has been multiplied by its weights, and their bias added.
template <class Op>
struct Recurrent : RecurrentLayer, Composite<Op> {
  Type infer(Inference& in) const { return layer_type(in, Op::gate_count); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const auto list = functions(Op::default_activations);
    if (!list) return g.decline(list.reason());
    if (clip && !(*clip > 0)) return g.decline("clip is not positive");
    if (in.type().count() == 0) return g.decline("runtimes disagree on the last states of no steps");
    const Ints shape = in.shape();
    const std::int64_t steps = shape[to_index(layout)];
    for (const std::int64_t length : in.ints(sequence_lengths).value_or(Ints{})) {
      if (length < 0 || length > steps) return g.decline("a sequence length is out of range");
      if (length == 0 && (in.has(first_states) || in.has(first_states + 1))) {
        return g.decline("runtimes disagree on the last states of no steps");
      }
    }
    const Ints state{directions(), shape[layout == 0 ? 2 : 0], shape[3]};
    std::vector<NewTensor> results{NewTensor(g.carrier(), {steps, state[0], state[1], state[2]})};
    while (results.size() < Op::signature.outputs.most) results.emplace_back(g.carrier(), state);
    const std::size_t each = Op::default_activations.size();
    for (std::int64_t way = 0; way < directions(); ++way) {
      run_direction(g, in, way, Span<GateActivation>(*list).subspan(to_index(way) * each, each), results);
    }
    Tensors laid_out(layout == 0 ? Tensor(results[0]) : results[0].transposed({2, 0, 1, 3}));
    for (std::size_t i = 1; i < results.size(); ++i) laid_out.push_back(batch_second(results[i]));
    return laid_out;
  }

 private:
  // Converts inputs and states between the layouts, either way.
  Tensor batch_second(const Tensor& x) const { return layout == 0 ? x : x.transposed({1, 0, 2}); }

  // Fills in direction `way` of `results`, which have layout 0.
  void run_direction(auto& g, const Evaluation& in, std::int64_t way, Span<GateActivation> list,
                     std::vector<NewTensor>& results) const {
    const auto own = [&](const Tensor& x) { return x.sliced(0, way, 1); };
    const Tensor zero = g.constant(0);
    const std::int64_t width = in[2].shape()[1];
    const Tensor bias = in.has(biases) ? own(g[biases]) : zero.broadcast_to({1, 2 * width});
    const Cell cell{in[2].shape()[2],
                    own(g[2]).transposed({0, 2, 1}).dense(),
                    bias.sliced(1, width, width),
                    in.has(peepholes) ? own(g[peepholes]) : Tensor(),
                    list,
                    clip};
    const Tensor inputs =
        g(Add{}, g(MatMul{}, batch_second(g[0]), own(g[1]).transposed({0, 2, 1})), bias.sliced(1, 0, width));
    const Ints shape = own(results[1]).shape();
    Tensors states;
    for (std::size_t i = first_states; states.size() + 1 < results.size(); ++i) {
      states.push_back(in.has(i) ? own(batch_second(g[i])) : zero.broadcast_to(shape));
    }
    const Tensor lengths = in.has(sequence_lengths) ? g[sequence_lengths].reshaped({shape[1], 1}) : Tensor();
    const std::int64_t steps = results[0].shape()[0];
    for (std::int64_t turn = 0; turn < steps && !g.has_failed(); ++turn) {
      const std::int64_t t = way == 1 || direction == "reverse" ? steps - 1 - turn : turn;
      const Tensors next = static_cast<const Op&>(*this).step(g, cell, inputs.sliced(0, t, 1), states);
      // Past its length a sequence keeps its states and gives zeros.
      const Tensor running = lengths ? g(Less{}, g.constant(static_cast<double>(t)), lengths) : Tensor();
      if (g.has_failed()) return;
      const auto chosen = [&](const Tensor& x, const Tensor& idle) {
        return running ? kernels::select(running, x, idle) : x;
      };
      for (std::size_t i = 0; i < states.size(); ++i) states[i] = chosen(next[i], states[i]);
      const Tensor place = results[0].sliced(0, t, 1).sliced(1, way, 1);
      results[0].assign(place, chosen(next[0], zero).reshaped(place.shape()));
    }
    for (std::size_t i = 0; i < states.size(); ++i) results[i + 1].assign(own(results[i + 1]), states[i]);
  }
};

}  // namespace pleat::onnx

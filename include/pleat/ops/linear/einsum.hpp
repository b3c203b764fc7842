// Einsum.
#pragma once

#include "pleat/ops/linear/matmul.hpp"
#include "pleat/ops/linear/subscripts.hpp"

namespace pleat::onnx {

/// Sums products of the operands' elements, as an equation in Einstein's notation says. Sizes of 1 broadcast.
struct Einsum : Composite<Einsum> {
  static constexpr Signature signature{.name = "Einsum", .versions = since(12), .inputs = {1, variadic}};
  std::optional<std::string> equation{};
  static constexpr auto fields(auto list) { return list(field("equation", &Einsum::equation)); }

  Type infer(Inference& in) const {
    if (!equation) return in.invalid("the equation is missing");
    const DType dtype = operand_dtype(in, is_number);
    SmallVector<std::optional<std::size_t>> ranks;
    for (std::size_t i = 0; i < in.size(); ++i) {
      if (!in.has(i)) return in.invalid("operand ", i, " is missing");
      ranks.push_back(in[i].has_rank() ? std::optional(in[i].rank()) : std::nullopt);
    }
    const Result<Subscripts> parsed = Subscripts::parse(*equation, ranks);
    if (!parsed) return in.invalid(parsed.reason());
    if (parsed->operands.empty()) return in.types().tensor(dtype);
    Dims sizes(parsed->labels, 1);
    for (std::size_t i = 0; i < in.size(); ++i) {
      const Ints& labels = parsed->operands[i];
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        const std::size_t first = to_index(std::ranges::find(labels, labels[axis]) - labels.begin());
        Dim& size = sizes[to_index(labels[axis])];
        size = broadcast_shapes(in, {size}, {unify(in, in[i][first], in[i][axis])}).front();
      }
    }
    sizes.resize(parsed->rank);
    return parsed->is_ambiguous ? in.types().ranked(dtype, parsed->rank) : in.types().tensor(dtype, sizes);
  }

  // Follows the sizes through the steps of `lower`.
  std::int64_t work(const Evaluation& in) const {
    const Plan plan(*equation, in);
    Ints sizes(plan.subscripts.labels, 1);
    std::int64_t total = 0;
    for (std::size_t i = 0; i < in.size(); ++i) {
      const Ints& labels = plan.subscripts.operands[i];
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        sizes[to_index(labels[axis])] = std::max(sizes[to_index(labels[axis])], in[i].shape()[axis]);
      }
      total = saturating_add(total, std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, saturating_multiply));
      for (std::size_t label = 0; label < sizes.size(); ++label) {
        if (plan.is_done(label, i)) sizes[label] = 1;
      }
    }
    return total;
  }

  // Every intermediate tensor has one axis for each label, of size 1 where it does not depend on it.
  Tensors lower(auto& g, const Evaluation& in) const {
    const Plan plan(*equation, in);
    if (plan.subscripts.labels > limits::rank) return g.decline("the equation has too many labels");
    Tensor total = plan.aligned(g[0], 0);
    if (in.size() == 1) return summed_alone(g, plan, 0, total, Ints(total.rank(), 1));
    for (std::size_t i = 1; i < in.size() && total; ++i) {
      const Tensor next = plan.aligned(g[i], i);
      const Tensor left = summed_alone(g, plan, i, total, next.shape());
      const Tensor right = summed_alone(g, plan, i, next, total.shape());
      total = left && right ? contracted(g, plan, i, left, right) : Tensor();
    }
    return total;
  }

 private:
  struct Plan {
    Subscripts subscripts;
    // For each label, the last operand that has it.
    SmallVector<std::size_t> last_use;

    Plan(const std::string& equation, const Evaluation& in) {
      SmallVector<std::optional<std::size_t>> ranks;
      for (const Tensor& operand : in.operands()) ranks.push_back(operand.rank());
      subscripts = *Subscripts::parse(equation, ranks);
      last_use.resize(subscripts.labels);
      for (std::size_t i = 0; i < in.size(); ++i) {
        for (const std::int64_t label : subscripts.operands[i]) last_use[to_index(label)] = i;
      }
    }

    // True if neither the result nor an operand after number `step` has the label.
    bool is_done(std::size_t label, std::size_t step) const {
      return label >= subscripts.rank && last_use[label] <= step;
    }

    // The strides of a repeated label add up to that of the diagonal.
    Tensor aligned(const Tensor& operand, std::size_t i) const {
      Ints shape(subscripts.labels, 1);
      Ints strides(subscripts.labels, 0);
      for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
        const std::size_t label = to_index(subscripts.operands[i][axis]);
        shape[label] = operand.shape()[axis];
        strides[label] += operand.strides()[axis];
      }
      return operand.view(shape, strides);
    }
  };

  // Sums over the labels that are done and on which the other factor, of shape `other`, does not depend.
  static Tensor summed_alone(auto& g, const Plan& plan, std::size_t step, const Tensor& factor, const Ints& other) {
    Ints axes;
    for (std::size_t label = 0; label < other.size(); ++label) {
      if (plan.is_done(label, step) && other[label] == 1 && factor.shape()[label] != 1)
        axes.push_back(to_signed(label));
    }
    return axes.empty() ? factor : g.reduce(kernels::Reduction::sum, factor, axes);
  }

  // The product of two factors, summed over the labels that are done, as one stack of matrix products.
  static Tensor contracted(auto& g, const Plan& plan, std::size_t step, const Tensor& left, const Tensor& right) {
    enum Role : std::uint8_t { batch, row, depth, column };
    std::array<Ints, 4> labels;
    Ints shape;
    for (std::size_t label = 0; label < left.rank(); ++label) {
      const std::int64_t size = left.shape()[label];
      const Role role = size == 1                   ? column
                        : right.shape()[label] == 1 ? row
                        : plan.is_done(label, step) ? depth
                                                    : batch;
      labels[role].push_back(to_signed(label));
      shape.push_back(role == column ? right.shape()[label] : role == depth ? 1 : size);
    }
    // The factor has size 1 in the last of the four roles.
    const auto stack = [&](const Tensor& factor, std::array<Role, 4> roles) {
      Ints order;
      Ints sizes(4, 1);
      for (std::size_t k = 0; k < 4; ++k) {
        order.insert(order.end(), labels[roles[k]].begin(), labels[roles[k]].end());
        for (const std::int64_t label : labels[roles[k]]) sizes[k] *= factor.shape()[to_index(label)];
      }
      sizes.pop_back();
      return factor.transposed(order).reshaped(sizes);
    };
    const Tensor product =
        g(MatMul{}, stack(left, {batch, row, depth, column}), stack(right, {batch, depth, column, row}));
    if (!product) return {};
    if (!element_count(shape)) return g.decline("an intermediate result is too large");
    Ints strides(shape.size(), 0);
    std::int64_t stride = 1;
    for (const Role role : {column, row, batch}) {
      for (auto label = labels[role].rbegin(); label != labels[role].rend(); ++label) {
        strides[to_index(*label)] = std::exchange(stride, stride * shape[to_index(*label)]);
      }
    }
    return product.dense().view(shape, strides);
  }
};

}  // namespace pleat::onnx

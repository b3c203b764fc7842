// Operators that read only their operand's shape: Shape and Size.
#pragma once

#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// The sizes of the axes from `start` up to `end`, both counted from the back if negative, and clamped.
struct Shape {
  static constexpr Signature signature{.name = "Shape", .versions = since(1)};
  std::int64_t start = 0;
  std::int64_t end = INT64_MAX;
  static constexpr auto fields(auto list) { return list(field("start", &Shape::start), field("end", &Shape::end)); }

  Type infer(Inference& in) const {
    if (!in[0].has_rank()) return in.types().ranked(DType::i64, 1);
    const auto [first, count] = window(in[0].rank());
    return in.types().tensor(DType::i64, {to_signed(count)}, in[0].dims().subspan(first, count));
  }

  Evaluated evaluate(const Evaluation& in) const {
    const auto [first, count] = window(in[0].rank());
    return Tensor::vector<std::int64_t>({in[0].shape().data() + first, count});
  }

 private:
  std::pair<std::size_t, std::size_t> window(std::size_t rank) const {
    const auto place = [axes = to_signed(rank)](std::int64_t axis) {
      return to_index(std::clamp<std::int64_t>(axis < 0 ? axis + axes : axis, 0, axes));
    };
    return {place(start), std::max(place(start), place(end)) - place(start)};
  }
};

/// The number of elements.
struct Size {
  static constexpr Signature signature{.name = "Size", .versions = since(1)};

  static Type infer(Inference& in) { return in.types().tensor(DType::i64, {}, {in[0].count()}); }
  static Evaluated evaluate(const Evaluation& in) { return Tensor::scalar(in[0].count()); }
};

}  // namespace pleat::onnx

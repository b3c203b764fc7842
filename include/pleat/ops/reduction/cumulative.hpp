// Running totals: CumSum and CumProd.
#pragma once

#include "pleat/kernels/cumulate.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// What CumSum and CumProd share.
template <bool Product>
struct Cumulative {
  std::int64_t exclusive = 0;
  std::int64_t reverse = 0;
  static constexpr auto fields(auto list) {
    return list(field("exclusive", &Cumulative::exclusive), field("reverse", &Cumulative::reverse));
  }

  Type infer(Inference& in) const {
    require_real(in, 0);
    require_indices(in, 1);
    require_count(in, 1, 1);
    if (!is_flag(exclusive) || !is_flag(reverse)) return in.invalid("exclusive and reverse must be 0 or 1");
    if (const auto axis = in.scalar(1).literal(); axis && in[0].has_rank()) axis_among(in, *axis, in[0].rank());
    return in.types().like(in[0]);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t axis = *wrap_index(in.ints(1)->front(), in[0].rank());
    return kernels::cumulate(in[0], axis, {Product, exclusive == 1, reverse == 1});
  }
};

/// The running sum along an axis.
struct CumSum : Cumulative<false> {
  static constexpr Signature signature{.name = "CumSum", .versions = since(11), .inputs = {2}};
};

/// The running product along an axis.
struct CumProd : Cumulative<true> {
  static constexpr Signature signature{.name = "CumProd", .versions = since(26), .inputs = {2}};
};

}  // namespace pleat::onnx

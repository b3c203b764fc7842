// Fourier transforms. The last axis of their operands holds a real part and perhaps an imaginary one.
#pragma once

#include "pleat/kernels/fourier.hpp"
#include "pleat/ops/lowering.hpp"
#include "pleat/ops/math/arithmetic.hpp"
#include "pleat/ops/signal/sizes.hpp"

namespace pleat::onnx {
namespace detail {

inline void require_samples(Inference& in, bool must_be_real) {
  const auto parts = in[0][in[0].rank() - 1].literal();
  if (parts && *parts != 1 && (must_be_real || *parts != 2)) in.invalid("a sample cannot have ", *parts, " parts");
}

inline std::int64_t fourier_work(const Evaluation& in, std::size_t axis) {
  // A one-sided spectrum has half the bins, and Bluestein's method takes two transforms of up to four times the length.
  return work_per_element(in, 16 * static_cast<std::int64_t>(std::bit_width(to_index(in.shape()[axis]))));
}

// `kernels::fourier` in double, as a step of the `Lowering` `g`.
Tensor spectra(auto& g, const Tensor& signals, std::int64_t length, std::int64_t bins, bool inverse) {
  g.decline_if_any(signals, is_not_finite, "how a NaN or an infinity spreads depends on the algorithm");
  return g.has_failed() ? Tensor() : kernels::fourier(kernels::cast(signals, DType::f64), length, bins, inverse);
}

}  // namespace detail

/// The discrete Fourier transform along one axis, or its inverse. The axis is an attribute that defaults to 1 before
/// opset 20, and from then on an operand that defaults to -2.
struct DFT : Composite<DFT> {
  static constexpr Signature signature{.name = "DFT", .versions = since(17), .inputs = {1, 3}};
  std::optional<std::int64_t> axis{};
  std::int64_t inverse = 0;
  std::int64_t onesided = 0;
  static constexpr auto fields(auto list) {
    return list(field("axis", &DFT::axis), field("inverse", &DFT::inverse), field("onesided", &DFT::onesided));
  }

  Type infer(Inference& in) const {
    if (!is_flag(inverse) || !is_flag(onesided)) return in.invalid("inverse and onesided must be 0 or 1");
    if (in.version() < 20 ? in.has(2) : axis.has_value()) return in.invalid("the axis is not of this opset");
    const DType dtype = float_dtype(in, 0, 1);
    require_element_type(in, 2, DType::i64);
    require_count(in, 2, 1);
    require_rank_from(in, 0, 2);
    // onnxruntime takes a matrix as a batch of real signals, and adds an axis.
    const std::size_t rank = in[0].rank();
    if (rank < 3) return in.types().tensor(dtype);
    // It also gives half of a complex signal where the specification gives the real one of a one-sided spectrum.
    if (inverse != 0 && onesided != 0) return in.types().ranked(dtype, rank);
    detail::require_samples(in, onesided != 0);
    const auto named = in.has(2) ? in.scalar(2).literal() : default_axis(in.version());
    Dims dims = named ? to<Dims>(in[0].dims()) : Dims(rank);
    dims.back() = 2;
    if (!named) return in.types().tensor(dtype, dims);
    const std::size_t along = wrap_index(*named, rank).value_or(rank - 1);
    if (along == rank - 1) return in.invalid("axis ", *named, " is out of range");
    const Dim length = in.has(1) ? positive_scalar(in, 1) : dims[along];
    if (length == 0) return in.invalid("the signals are empty");
    dims[along] = onesided != 0 ? onesided_bins(length) : length;
    return in.types().tensor(dtype, dims);
  }

  std::int64_t work(const Evaluation& in) const { return detail::fourier_work(in, signal_axis(in)); }

  Tensors lower(auto& g, const Evaluation& in) const {
    const std::size_t along = signal_axis(in);
    Ints order = axes_between(0, in[0].rank());
    std::swap(order[along], order[order.size() - 2]);
    const std::int64_t length = in.has(1) ? in.ints(1)->front() : in[0].shape()[along];
    return g.transpose(detail::spectra(g, g[0].transposed(order), length, in.shape()[along], inverse != 0), order);
  }

 private:
  std::int64_t default_axis(int version) const { return axis.value_or(version < 20 ? 1 : -2); }

  std::size_t signal_axis(const Evaluation& in) const {
    return *wrap_index(in.has(2) ? in.ints(2)->front() : default_axis(in.version()), in[0].rank());
  }
};

/// The short-time Fourier transform: the spectra of evenly spaced frames of a signal, each multiplied by a window.
struct STFT : Composite<STFT> {
  static constexpr Signature signature{.name = "STFT", .versions = since(17), .inputs = {2, 4}};
  std::int64_t onesided = 1;
  static constexpr auto fields(auto list) { return list(field("onesided", &STFT::onesided)); }

  Type infer(Inference& in) const {
    if (!is_flag(onesided)) return in.invalid("onesided must be 0 or 1");
    if (!in.has(2) && !in.has(3)) return in.invalid("it needs a window or a frame length");
    const DType dtype = float_dtype(in, 0, 1);
    require_rank_of(in, 0, 3);
    if (in[0].has_rank()) detail::require_samples(in, onesided != 0);
    const Dim length = unify(in, in[2][0], positive_scalar(in, 3));
    require_shape(in, 2, dtype, {length});
    if (length == 0 || provably_less(in[0][1], length)) return in.invalid("a frame is empty or longer than the signal");
    const Dim frames = floor_div(in[0][1] - length, positive_scalar(in, 1)) + 1;
    return in.types().tensor(dtype, {in[0][0], frames, onesided != 0 ? onesided_bins(length) : length, 2});
  }

  static std::int64_t work(const Evaluation& in) { return detail::fourier_work(in, 2); }

  Tensors lower(auto& g, const Evaluation& in) const {
    if (in[0].shape()[2] != 1) return g.decline("runtimes disagree on the frames of a complex signal");
    const Ints shape = in.shape();
    const std::int64_t length = in.has(2) ? in[2].count() : in.ints(3)->front();
    const Tensor signals = g[0].dense();
    Tensor frames = signals.view({shape[0], shape[1], length, 1}, {signals.shape()[1], in.ints(1)->front(), 1, 1});
    if (in.has(2))
      frames = g(Mul{}, kernels::cast(frames, DType::f64), kernels::cast(in[2], DType::f64).reshaped({length, 1}));
    return detail::spectra(g, frames, length, shape[2], false);
  }
};

}  // namespace pleat::onnx

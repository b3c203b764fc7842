// Weights for signals and spectra: the cosine windows and MelWeightMatrix.
#pragma once

#include <numbers>

#include "pleat/kernels/cast.hpp"
#include "pleat/ops/signal/sizes.hpp"

namespace pleat::onnx {

/// What the operators that make weights share: the type of their result.
struct Weights {
  std::int64_t output_datatype = 1;
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return list(field("output_datatype", &Weights::output_datatype), more...);
  }

 protected:
  Type weights_type(Inference& in, Span<Dim> dims) const {
    const DType dtype = dtype_from_number(output_datatype);
    return is_number(dtype) ? in.types().tensor(dtype, dims) : in.invalid("output_datatype is not a type of numbers");
  }
};

/// The base of a window `Op` that is a sum of cosines, whose `terms` multiply those of 0, 1 and 2 periods. A periodic
/// window is the symmetric one that is one longer, without its last weight.
template <class Op>
struct CosineWindow : Weights {
  std::int64_t periodic = 1;
  static constexpr auto fields(auto list) { return Weights::fields(list, field("periodic", &CosineWindow::periodic)); }

  Type infer(Inference& in) const {
    if (!is_flag(periodic)) return in.invalid("periodic must be 0 or 1");
    return weights_type(in, {positive_scalar(in, 0)});
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    NewTensor window(DType::f64, in.shape());
    const auto period = static_cast<double>(window.count() - 1 + periodic);
    for (std::int64_t k = 0; k < window.count(); ++k) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(k) / period;
      const double weight = Op::terms[0] + Op::terms[1] * std::cos(angle) + Op::terms[2] * std::cos(2 * angle);
      if (in.is_wary() && !is_floating(in.dtype()) && !(weight < 1 - 1e-5)) {
        return decline("rounding errors decide whether the peak is truncated to 0");
      }
      window.data<double>()[k] = weight;
    }
    return kernels::cast<Delay>(window, in.dtype());
  }
};

/// The Hann window.
struct HannWindow : CosineWindow<HannWindow> {
  static constexpr Signature signature{.name = "HannWindow", .versions = since(17)};
  static constexpr std::array terms{0.5, -0.5, 0.0};
};

/// The Hamming window.
struct HammingWindow : CosineWindow<HammingWindow> {
  static constexpr Signature signature{.name = "HammingWindow", .versions = since(17)};
  static constexpr std::array terms{25.0 / 46, -21.0 / 46, 0.0};
};

/// The Blackman window.
struct BlackmanWindow : CosineWindow<BlackmanWindow> {
  static constexpr Signature signature{.name = "BlackmanWindow", .versions = since(17)};
  static constexpr std::array terms{0.42, -0.5, 0.08};
};

/// A matrix whose columns are triangular filters over the bins of a spectrum, evenly spaced on the mel scale. The
/// operands are the number of filters, the length of the transform, the sample rate, and the two limits in hertz.
struct MelWeightMatrix : Weights {
  static constexpr Signature signature{.name = "MelWeightMatrix", .versions = since(17), .inputs = {5}};

  Type infer(Inference& in) const {
    positive_scalar(in, 2);
    float_dtype(in, 3);
    require_count(in, 3, 1);
    require_count(in, 4, 1);
    return weights_type(in, {onesided_bins(positive_scalar(in, 1)), positive_scalar(in, 0)});
  }

  template <class Delay = void>
  Evaluated evaluate(const Evaluation& in) const {
    if (!is_floating(in.dtype())) return decline("the rounding of weights to integers is not specified");
    const Result<Ints> corners = corner_bins<Delay>(in);
    if (!corners) return corners.failure();
    const std::int64_t filters = in.shape()[1];
    NewTensor matrix = NewTensor::zeros(DType::f64, in.shape());
    for (std::int64_t filter = 0; filter < filters; ++filter) {
      const std::int64_t peak = (*corners)[to_index(filter + 1)];
      const auto weight = [&](std::int64_t bin) -> double& { return matrix.data<double>()[bin * filters + filter]; };
      weight(peak) = 1;
      for (const std::int64_t foot : {(*corners)[to_index(filter)], (*corners)[to_index(filter + 2)]}) {
        for (std::int64_t bin = std::min(foot, peak) + 1; bin < std::max(foot, peak); ++bin) {
          weight(bin) = static_cast<double>(bin - foot) / static_cast<double>(peak - foot);
        }
      }
    }
    return kernels::cast<Delay>(matrix, in.dtype());
  }

 private:
  // The bins at which the triangles start, peak and end. Each starts at the peak of the one before.
  template <class Delay>
  static Result<Ints> corner_bins(const Evaluation& in) {
    const auto real = [&](std::size_t i) { return short_reals(kernels::cast<Delay>(in[i], DType::f64))->front(); };
    const auto mel = [](double hertz) { return std::log10(1 + hertz / 700); };
    const double low = mel(real(3));
    const double step = (mel(real(4)) - low) / (real(0) + 2);
    const double bins_per_hertz = (real(1) + 1) / real(2);
    const Ints shape = in.shape();
    if (!(low >= 0 && step >= 0 && real(4) * bins_per_hertz < static_cast<double>(shape[0]) - 1e-3)) {
      return decline("the limits are out of order or outside the spectrum");
    }
    Ints corners;
    for (std::int64_t k = 0; k < shape[1] + 2; ++k) {
      const double bin = 700 * (std::pow(10, low + step * static_cast<double>(k)) - 1) * bins_per_hertz;
      if (std::floor(bin * (1 - 1e-6)) != std::floor(bin * (1 + 1e-6)) || bin >= static_cast<double>(shape[0])) {
        return decline("the bin of a corner depends on rounding");
      }
      corners.push_back(static_cast<std::int64_t>(bin));
    }
    return corners;
  }
};

}  // namespace pleat::onnx

// The discrete Fourier transform, in O(n log n) steps for every length.
#pragma once

#include <bit>
#include <complex>
#include <numbers>

#include "pleat/tensor/tensor.hpp"

namespace pleat::kernels {

/// The forward transform of one length. A power of two takes radix-2 butterflies. Any other length is turned into a
/// convolution with a chirp, after Bluestein, which is computed by transforms of a power of two.
template <class Real>
class FourierPlan {
 public:
  /// A sample or a frequency bin.
  using Complex = std::complex<Real>;

  /// Prepares for signals of `length` samples, at least one.
  explicit FourierPlan(std::size_t length) {
    const std::size_t size = std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1);
    for (std::size_t k = 0; k < size / 2; ++k) twiddles_.push_back(root(k, size));
    if (size == length) return;
    filter_.resize(size);
    // `square` is k * k modulo the chirp's period, so that the angles stay small and exact.
    for (std::size_t k = 0, square = 0; k < length; square = (square + 2 * k + 1) % (2 * length), ++k) {
      chirp_.push_back(root(square, 2 * length));
      filter_[k] = filter_[(size - k) % size] = std::conj(chirp_[k]) / static_cast<Real>(size);
    }
    butterflies(filter_);
  }

  /// Replaces `signal`, which has the plan's length, by its spectrum.
  void transform(std::vector<Complex>& signal) const {
    if (chirp_.empty()) {
      butterflies(signal);
      return;
    }
    for (std::size_t k = 0; k < chirp_.size(); ++k) signal[k] *= chirp_[k];
    signal.resize(filter_.size());
    butterflies(signal);
    // Conjugating before and after turns the forward transform into the inverse one.
    for (std::size_t k = 0; k < filter_.size(); ++k) signal[k] = std::conj(signal[k] * filter_[k]);
    butterflies(signal);
    signal.resize(chirp_.size());
    for (std::size_t k = 0; k < chirp_.size(); ++k) signal[k] = std::conj(signal[k]) * chirp_[k];
  }

 private:
  // exp(-2 pi i k / n).
  static Complex root(std::size_t k, std::size_t n) {
    return std::polar(Real{1}, -2 * std::numbers::pi_v<Real> * static_cast<Real>(k) / static_cast<Real>(n));
  }

  void butterflies(std::vector<Complex>& x) const {
    const std::size_t size = x.size();
    for (std::size_t k = 1, reversed = 0; k < size; ++k) {
      std::size_t bit = size / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed |= bit;
      if (k < reversed) std::swap(x[k], x[reversed]);
    }
    for (std::size_t half = 1; half < size; half *= 2) {
      const std::size_t step = size / (2 * half);
      for (std::size_t start = 0; start < size; start += 2 * half) {
        for (std::size_t k = 0; k < half; ++k) {
          const Complex odd = x[start + half + k] * twiddles_[k * step];
          x[start + half + k] = x[start + k] - odd;
          x[start + k] += odd;
        }
      }
    }
  }

  std::vector<Complex> twiddles_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
};

/// The first `bins` bins of the transforms of `signals`, cut or padded with zeros to `length` samples. The signals run
/// along the last axis but one. The last holds a real part and perhaps an imaginary one, and both in the result.
template <class Real = double>
Tensor fourier(const Tensor& signals, std::int64_t length, std::int64_t bins, bool inverse) {
  const Tensor dense = signals.dense();
  Ints shape = signals.shape();
  const std::size_t axis = shape.size() - 2;
  const std::size_t samples = to_index(std::exchange(shape[axis], bins));
  const std::size_t parts = to_index(std::exchange(shape.back(), 2));
  NewTensor result(dtype_of<Real>, shape);
  // The inverse is the conjugate of the forward transform of the conjugate, divided by the length.
  const Real sign = inverse ? -1 : 1;
  const Real divisor = inverse ? static_cast<Real>(length) : 1;
  const FourierPlan<Real> plan(to_index(length));
  const Real* from = dense.values<Real>().data();
  Real* next = result.data<Real>();
  std::vector<std::complex<Real>> line;
  for (std::int64_t left = extent(shape, 0, axis); left > 0; --left, from += samples * parts) {
    line.assign(to_index(length), {});
    for (std::size_t k = 0; k < std::min(samples, line.size()); ++k) {
      line[k] = {from[k * parts], parts == 2 ? sign * from[2 * k + 1] : 0};
    }
    plan.transform(line);
    for (std::size_t k = 0; k < to_index(bins); ++k) {
      *next++ = line[k].real() / divisor;
      *next++ = sign * line[k].imag() / divisor;
    }
  }
  return result;
}

}  // namespace pleat::kernels

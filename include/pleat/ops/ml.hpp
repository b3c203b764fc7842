// The operators of the domain ai.onnx.ml that prepare features.
#pragma once

#include "pleat/support/warnings.hpp"

PLEAT_BEGIN_HEADER

#include "pleat/kernels/places.hpp"
#include "pleat/ops/operand_checks.hpp"

namespace pleat::onnx {

/// The signature of an operator of `inputs` operands that ai.onnx.ml has from its opset `first` on.
constexpr Signature ml_signature(std::string_view name, int first, std::size_t inputs = 1) {
  constexpr int newest_ml_opset = 5;
  return {.name = name, .domain = "ai.onnx.ml", .versions = {first, newest_ml_opset}, .inputs = {inputs}};
}

/// Picks positions along the last axis.
struct ArrayFeatureExtractor {
  static constexpr Signature signature = ml_signature("ArrayFeatureExtractor", 1, 2);

  static Type infer(Inference& in) {
    require_element_type(in, 1, DType::i64);
    // For a vector, onnxruntime gives a matrix and the specification a vector.
    if (in[0].rank() < 2) return in.types().tensor(in[0].dtype());
    auto dims = to<Dims>(in[0].dims());
    dims.back() = in[1].count();
    return in.types().tensor(in[0].dtype(), dims);
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Ints positions = *in.ints(1);
    const auto is_inside = [&](std::int64_t position) { return position >= 0 && position < in[0].shape().back(); };
    if (positions.empty() || !std::ranges::all_of(positions, is_inside))
      return decline("an index is missing or out of range");
    return kernels::take_along(in[0], positions, in[0].rank() - 1);
  }
};

/// 1 where an element is above a threshold, and 0 elsewhere.
struct Binarizer {
  static constexpr Signature signature = ml_signature("Binarizer", 1);
  float threshold = 0;
  static constexpr auto fields(auto list) { return list(field("threshold", &Binarizer::threshold)); }

  static Type infer(Inference& in) { return in.types().like(in[0], operand_dtype(in, is_number)); }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    NewTensor values = NewTensor::copy_of(kernels::cast(in[0], DType::f64));
    for (double& value : std::span(values.data<double>(), to_index(values.count()))) {
      if (std::isnan(value)) return decline("onnxruntime refuses a NaN");
      value = value > threshold ? 1 : 0;
    }
    return kernels::cast(values, in.dtype());
  }
};

/// Replaces each element by the value that stands beside it in a list of keys, or by a default.
struct LabelEncoder {
  static constexpr Signature signature = ml_signature("LabelEncoder", 2);
  float default_float = -0.0F;
  std::int64_t default_int64 = -1;
  std::string default_string = "_Unused";
  std::optional<Tensor> default_tensor{};
  std::vector<float> keys_floats{};
  Ints keys_int64s{};
  std::vector<std::string> keys_strings{};
  std::optional<Tensor> keys_tensor{};
  std::vector<float> values_floats{};
  Ints values_int64s{};
  std::vector<std::string> values_strings{};
  std::optional<Tensor> values_tensor{};
  static constexpr auto fields(auto list) {
    using Self = LabelEncoder;
    return list(field("default_float", &Self::default_float), field("default_int64", &Self::default_int64),
                field("default_string", &Self::default_string), field("default_tensor", &Self::default_tensor),
                field("keys_floats", &Self::keys_floats), field("keys_int64s", &Self::keys_int64s),
                field("keys_strings", &Self::keys_strings), field("keys_tensor", &Self::keys_tensor),
                field("values_floats", &Self::values_floats), field("values_int64s", &Self::values_int64s),
                field("values_strings", &Self::values_strings), field("values_tensor", &Self::values_tensor));
  }

  Type infer(Inference& in) const {
    if (!keys() || !values() || keys().count() != values().count()) {
      return in.invalid("it needs one list of keys and one of as many values");
    }
    require_element_type(in, 0, keys().dtype());
    return in.types().like(in[0], values().dtype());
  }

  template <class = void>
  Evaluated evaluate(const Evaluation& in) const {
    const Tensor otherwise = fallback(in.dtype());
    if (!otherwise || !otherwise.is_readable() || otherwise.dtype() != in.dtype() || otherwise.count() != 1) {
      return decline("there is no default of type ", in.dtype());
    }
    const Tensor known = keys().dense();
    const Tensor asked = in[0].dense();
    if (has_nan_or_negative_zero(known) || has_nan_or_negative_zero(asked)) {
      return decline("runtimes disagree on whether floats are compared by their bits");
    }
    HashMap<std::string_view, std::int64_t> places;
    for (std::int64_t i = 0; i < known.count(); ++i) {
      if (!places.emplace(bytes_of(known, i), i).second) return decline("runtimes disagree on a repeated key");
    }
    Ints positions;
    for (std::int64_t i = 0; i < asked.count(); ++i) {
      const auto found = places.find(bytes_of(asked, i));
      positions.push_back(found != places.end() ? found->second : known.count());
    }
    const Tensor table = kernels::concatenate({values(), otherwise.reshaped({1})}, 0, {known.count() + 1});
    return kernels::take_along(table, positions, 0).reshaped(in.shape());
  }

 private:
  // The one list that is given; else absent.
  static Tensor only_list(Span<float> floats, Span<std::int64_t> ints, Span<std::string> strings,
                          const std::optional<Tensor>& tensor) {
    const std::array given{!floats.empty(), !ints.empty(), !strings.empty(), tensor.has_value()};
    if (std::ranges::count(given, true) != 1) return {};
    if (tensor) return tensor->is_readable() && tensor->rank() == 1 ? *tensor : Tensor();
    if (!floats.empty()) return Tensor::vector(floats);
    return ints.empty() ? Tensor::vector(strings) : Tensor::vector(ints);
  }

  Tensor keys() const { return only_list(keys_floats, keys_int64s, keys_strings, keys_tensor); }
  Tensor values() const { return only_list(values_floats, values_int64s, values_strings, values_tensor); }

  Tensor fallback(DType dtype) const {
    if (default_tensor) return *default_tensor;
    if (dtype == DType::f32) return Tensor::scalar(default_float);
    return dtype == DType::string ? Tensor::scalar(default_string) : Tensor::scalar(default_int64);
  }

  static std::string_view bytes_of(const Tensor& dense, std::int64_t i) {
    if (dense.dtype() == DType::string) return dense.values<std::string>()[to_index(i)];
    const std::size_t size = element_size(dense.dtype());
    return {reinterpret_cast<const char*>(dense.address()) + to_index(i) * size, size};
  }

  template <class = void>
  static bool has_nan_or_negative_zero(const Tensor& tensor) {
    if (!is_floating(tensor.dtype())) return false;
    const Tensor wide = kernels::cast(tensor, DType::f64).dense();
    return std::ranges::any_of(wide.values<double>(),
                               [](double x) { return std::isnan(x) || (x == 0 && std::signbit(x)); });
  }
};

/// The operators of ai.onnx.ml that pleat knows.
inline constexpr OperatorSet<ArrayFeatureExtractor, Binarizer, LabelEncoder> ml_operators{};

}  // namespace pleat::onnx

PLEAT_END_HEADER

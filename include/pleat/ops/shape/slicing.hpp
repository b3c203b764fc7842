// Operators that take part of a tensor: Slice and Gather.
#pragma once

#include "pleat/kernels/gather.hpp"
#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// Takes a strided range along some axes. Bounds count from the back if negative, and are clamped.
struct Slice {
  static constexpr Signature signature{.name = "Slice", .versions = since(1), .inputs = {1, 5}, .moves = 1};
  std::optional<Ints> starts{};
  std::optional<Ints> ends{};
  std::optional<Ints> axes{};
  static constexpr auto fields(auto list) {
    return list(field("starts", &Slice::starts), field("ends", &Slice::ends), field("axes", &Slice::axes));
  }

  Type infer(Inference& in) const {
    const IntsArgument from(in, 1, 10, starts);
    const IntsArgument until(in, 2, 10, ends);
    const IntsArgument along(in, 3, 10, axes);
    const IntsArgument by(in, 4, 10, {});
    if (!from.given || !until.given) return in.invalid("starts or ends are missing");
    if (!in[0].has_rank()) return in.types().like(in[0]);
    if (along.given ? !along.ints() : !from.values) return in.types().ranked(in[0].dtype(), in[0].rank());
    const auto sliced = wrap_axes(along.given ? *along.ints() : axes_between(0, from.values->size()), in[0].rank());
    if (!sliced) return in.invalid("an axis is out of range or repeated");
    const auto list = [&](const IntsArgument& argument, Dim absent) {
      Dims values = argument.values.value_or(Dims(sliced->size(), argument.given ? Dim() : absent));
      if (values.size() != sliced->size()) in.invalid("the lists differ in length");
      values.resize(sliced->size());
      return values;
    };
    const Dims firsts = list(from, {});
    const Dims lasts = list(until, {});
    const Dims steps = list(by, 1);
    auto dims = to<Dims>(in[0].dims());
    for (std::size_t i = 0; i < sliced->size(); ++i) {
      if (steps[i] == 0) return in.invalid("a step is 0");
      Dim& size = dims[to_index((*sliced)[i])];
      size = steps[i].literal() ? range(size, firsts[i], lasts[i], steps[i].offset()).length : Dim();
    }
    return in.types().tensor(in[0].dtype(), dims);
  }

  Evaluated evaluate(const Evaluation& in) const {
    const Ints firsts = starts ? *starts : *in.ints(1);
    const Ints lasts = ends ? *ends : *in.ints(2);
    const Ints sliced = *wrap_axes(axes ? *axes : in.ints(3).value_or(axes_between(0, firsts.size())), in[0].rank());
    const Ints steps = in.ints(4).value_or(Ints(firsts.size(), 1));
    Tensor result = in[0];
    for (std::size_t i = 0; i < sliced.size(); ++i) {
      const std::size_t axis = to_index(sliced[i]);
      const Range taken = range(result.shape()[axis], firsts[i], lasts[i], steps[i]);
      result = result.sliced(axis, taken.first.offset(), taken.length.offset(), steps[i]);
    }
    return result;
  }

 private:
  struct Range {
    Dim first;
    Dim length;
  };

  static Range range(Dim size, Dim start, Dim end, std::int64_t step) {
    // Exporters write the extreme integers for "all the way", and no axis is nearly that long.
    constexpr std::int64_t far = std::int64_t{1} << 62;
    const Dim top = step > 0 ? size : size - 1;
    const auto place = [&](Dim index, Dim bottom) -> Dim {
      if (index.bounds().low >= far) return top;
      if (index.bounds().high <= -far) return minimum(bottom, top);
      if (provably_nonnegative(index)) return minimum(index, top);
      // In x[-n:], an n of 0 counts from the front, which is the back too if the axis is then empty.
      const bool from_back = provably_less(index, 0) || (provably_at_most(index, 0) && zero_implies_zero(-index, size));
      return from_back ? minimum(maximum(index + size, bottom), top) : Dim();
    };
    // Going backwards, onnxruntime reads the greatest integer as "to the front", and the specification does not.
    if (step < 0 && (end == INT64_MAX || end == INT32_MAX)) return {};
    const Dim first = place(start, 0);
    const Dim distance = step > 0 ? place(end, 0) - first : first - place(end, -1);
    return {first, maximum(floor_div(distance - 1, step > 0 ? Dim(step) : -Dim(step)) + 1, 0)};
  }
};

/// Picks slabs along `axis`. Indices count from the back if negative.
struct Gather {
  static constexpr Signature signature{.name = "Gather", .versions = since(1), .inputs = {2}, .moves = 1};
  std::int64_t axis = 0;
  static constexpr auto fields(auto list) { return list(field("axis", &Gather::axis)); }

  Type infer(Inference& in) const {
    require_indices(in, 1);
    if (!in[0].has_rank() || !in[1].has_rank()) return in.types().tensor(in[0].dtype());
    const auto picked = wrap_index(axis, in[0].rank());
    if (!picked) return in.invalid("the axis is out of range");
    auto dims = to<Dims>(in[0].dims());
    dims.insert(dims.erase(dims.begin() + *picked), in[1].dims().begin(), in[1].dims().end());
    return in.types().tensor(in[0].dtype(), dims);
  }

  Evaluated evaluate(const Evaluation& in) const {
    const std::size_t picked = *wrap_index(axis, in[0].rank());
    const Tensor& indices = in[1];
    if (indices.dtype() == DType::i64 && indices.is_dense()) {
      const Span<std::int64_t> given = indices.values<std::int64_t>();
      bool are_positions = true;
      for (const std::int64_t index : given) are_positions &= to_index(index) < to_index(in[0].shape()[picked]);
      if (are_positions) return kernels::gather(in[0], picked, given, in.shape());
    }
    Ints positions = *in.ints(1);
    for (std::int64_t& index : positions) {
      const auto position = wrap_index(index, to_index(in[0].shape()[picked]));
      if (!position) return decline("the index ", index, " is out of range");
      index = to_signed(*position);
    }
    return kernels::gather(in[0], picked, positions, in.shape());
  }
};

}  // namespace pleat::onnx

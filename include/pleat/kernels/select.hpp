// Elementwise kernels that also take strings: selection and equality.
#pragma once

#include "pleat/kernels/apply.hpp"

namespace pleat::kernels {

/// The element of `yes` where `condition` holds and of `no` elsewhere, bit for bit. All three broadcast together.
template <class Delay = void>
Tensor select(const Tensor& condition, const Tensor& yes, const Tensor& no) {
  const DType dtype = yes.dtype();
  return with_width(dtype, [&]<class T>(std::type_identity<T>) -> Tensor {
    [[maybe_unused]] const auto run = [](void* out, const void* const* in, std::int64_t count, const void* /*state*/) {
      const auto* flags = static_cast<const std::uint8_t*>(in[0]);
      for (std::int64_t i = 0; i < count; ++i) {
        static_cast<T*>(out)[i] = static_cast<const T*>(in[flags[i] != 0 ? 1 : 2])[i];
      }
    };
    if constexpr (sizeof(T) == sizeof(float)) {
      const auto pick = [](std::uint8_t flag, std::int32_t a, std::int32_t b) { return detail::pick(flag != 0, a, b); };
      ElementLoop loop = loop_of<std::uint8_t, std::int32_t, std::int32_t>(pick);
      loop.reads = {DType::boolean, dtype, dtype};
      loop.writes = dtype;
      return map_elements<Delay>(loop, {condition, yes, no}, dtype);
    } else if constexpr (std::is_trivial_v<T>) {
      return map_elements<Delay>({run, nullptr, {DType::boolean, dtype, dtype}, dtype}, {condition, yes, no}, dtype);
    } else {
      NewTensor result(dtype, detail::common_shape({condition, yes, no}));
      const auto spread = [&](const Tensor& operand) { return operand.broadcast_to(result.shape()).dense(); };
      const std::array dense{spread(condition), spread(yes), spread(no)};
      const std::array<const void*, 3> in{dense[0].address(), dense[1].address(), dense[2].address()};
      run(result.data<T>(), in.data(), result.count(), nullptr);
      return result;
    }
  });
}

/// Where two tensors of real numbers, bools or strings are equal.
template <class = void>
Tensor equal(const Tensor& a, const Tensor& b) {
  if (a.dtype() != DType::string) return kernels::apply<2>(std::equal_to<>{}, {a, b}, DType::boolean);
  NewTensor result(DType::boolean, detail::common_shape({a, b}));
  const Tensor left = a.broadcast_to(result.shape()).dense();
  const Tensor right = b.broadcast_to(result.shape()).dense();
  std::ranges::transform(left.values<std::string>(), right.values<std::string>(), result.data<bool>(),
                         std::equal_to<>{});
  return result;
}

}  // namespace pleat::kernels

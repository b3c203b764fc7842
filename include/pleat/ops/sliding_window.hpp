// The attributes that describe the sliding window of convolutions and pools.
#pragma once

#include "pleat/kernels/window.hpp"
#include "pleat/ops/common.hpp"

namespace pleat::onnx {

/// A `kernels::WindowAxis` with symbolic sizes. What runtimes disagree on is unknown.
struct WindowDims {
  Dim image{};
  Dim positions{};
  Dim taps{};
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Dim before{};
  Dim after{};

  /// The number of elements from the first tap to the last.
  Dim span() const { return (taps - 1) * dilation + 1; }
  /// How far the window can move in the padded image. It is negative if the window does not fit.
  Dim travel() const { return image + before + after - span(); }
};

/// The window along each spatial axis.
using WindowShape = SmallVector<WindowDims, 3>;

/// The window for a kernel; nothing if a part of it is unknown, empty or too large to compute with.
inline std::optional<kernels::Window> concrete(const WindowShape& shape) {
  kernels::Window window;
  for (const WindowDims& axis : shape) {
    const std::array sizes{axis.image,       axis.positions,     axis.taps,
                           Dim(axis.stride), Dim(axis.dilation), axis.before,
                           axis.after,       axis.span(),        axis.positions * axis.stride};
    for (const Dim& size : sizes) {
      if (!size.literal() || size.offset() > limits::elements) return std::nullopt;
    }
    if (std::min({axis.image.offset(), axis.positions.offset(), axis.taps.offset()}) < 1) return std::nullopt;
    window.axes.push_back({axis.image.offset(), axis.positions.offset(), axis.taps.offset(), axis.stride, axis.dilation,
                           axis.before.offset(), axis.after.offset()});
  }
  return element_count(window.shape(&kernels::WindowAxis::taps)) ? std::optional(window) : std::nullopt;
}

/// The reason to decline when `concrete` gives nothing.
inline constexpr std::string_view no_window = "the window is empty, too large, or placed differently by runtimes";

/// The dims [batch, channels, spatial...], where each spatial one is that `member` of the window.
inline Dims with_planes(Dim batch, Dim channels, const WindowShape& window, Dim WindowDims::*member) {
  Dims dims{batch, channels};
  for (const WindowDims& axis : window) dims.push_back(axis.*member);
  return dims;
}

/// The attributes of a sliding window. An empty list stands for the default.
struct SlidingWindow {
  std::string auto_pad = "NOTSET";
  Ints dilations{};
  Ints kernel_shape{};
  Ints pads{};
  Ints strides{};
  /// These fields, followed by `more`.
  static constexpr auto fields(auto list, auto... more) {
    return list(field("auto_pad", &SlidingWindow::auto_pad), field("dilations", &SlidingWindow::dilations),
                field("kernel_shape", &SlidingWindow::kernel_shape), field("pads", &SlidingWindow::pads),
                field("strides", &SlidingWindow::strides), more...);
  }

  /// True if the padding follows from the size of the image.
  bool pads_to_same() const { return auto_pad == "SAME_UPPER" || auto_pad == "SAME_LOWER"; }

  /// The number of spatial axes, as the attributes and the ranks of `operands` give it. It is 0 if it is unknown, or if
  /// the attributes are wrong, which makes the call invalid.
  std::size_t spatial_rank(Inference& in, Span<Type> operands) const {
    std::size_t rank = 0;
    const auto require = [&](std::size_t axes) {
      if (axes == 0 || axes > limits::rank || (rank != 0 && rank != axes)) in.invalid("the spatial axes do not match");
      rank = axes;
    };
    for (const Type operand : operands) {
      if (operand.has_rank()) require(std::max<std::size_t>(operand.rank(), 2) - 2);
    }
    for (const Ints* list : {&dilations, &kernel_shape, &strides}) {
      if (list->empty()) continue;
      require(list->size());
      if (std::ranges::min(*list) < 1) in.invalid("dilations, kernel_shape and strides must be positive");
    }
    if (!pads.empty()) require(pads.size() % 2 == 0 ? pads.size() / 2 : 0);
    if (!pads_to_same() && !pads_explicitly() && auto_pad != "VALID") in.invalid("auto_pad has an unknown value");
    return in.problem().empty() ? rank : 0;
  }

  /// What the attributes say of spatial axis `i`. `taps` is used if they have no `kernel_shape`.
  WindowDims stated(std::size_t i, Dim taps) const {
    const auto pad = [&](std::size_t k) {
      const std::int64_t value = pads.empty() ? 0 : pads[k];
      return value == 0 || (value > 0 && pads_explicitly()) ? Dim(value) : Dim();
    };
    return {.taps = kernel_shape.empty() ? taps : kernel_shape[i],
            .stride = strides.empty() ? 1 : strides[i],
            .dilation = dilations.empty() ? 1 : dilations[i],
            .before = pad(i),
            .after = pad(i + pads.size() / 2)};
  }

  /// The window that slides along spatial axis `i` of size `image`, as long as it fits into the padding.
  WindowDims sliding(std::size_t i, Dim image, Dim taps = {}) const {
    WindowDims axis = stated(i, taps);
    axis.image = image;
    if (!pads_to_same()) {
      axis.positions = floor_div(axis.travel(), axis.stride) + 1;
    } else if (axis.before == 0 && axis.after == 0) {
      axis.positions = ceil_div(image, axis.stride);
      share_padding(axis, (axis.positions - 1) * axis.stride + axis.span() - image);
    }
    return axis;
  }

 protected:
  // Splits the padding between the two ends. A negative total leaves elements over, and runtimes agree only that a
  // single one is at the end.
  void share_padding(WindowDims& axis, Dim total) const {
    axis.before = axis.after = {};
    if (!total.literal() || total.offset() < -1) return;
    const std::int64_t padding = std::max<std::int64_t>(total.offset(), 0);
    axis.before = auto_pad == "SAME_UPPER" ? padding / 2 : padding - padding / 2;
    axis.after = padding - axis.before;
  }

 private:
  bool pads_explicitly() const { return auto_pad == "NOTSET" || auto_pad.empty(); }
};

}  // namespace pleat::onnx

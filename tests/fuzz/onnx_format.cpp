#include "pleat/onnx/load.hpp"
#include "pleat/onnx/save.hpp"
#include "steps.hpp"

pleat::Module fuzz::read_onnx(pleat::Context& context, std::string_view bytes) {
  namespace detail = pleat::onnx::detail;
  // Unlike a mapped file, this ends where AddressSanitizer notices.
  const auto copy = std::make_shared<const std::vector<char>>(bytes.begin(), bytes.end());
  return detail::naming_errors("cannot read the model", [&] {
    return detail::read_model(context, {{copy->data(), copy->size()}, copy}, "model.onnx", {});
  });
}

pleat::Module fuzz::read_written_onnx(pleat::Context& context, std::string bytes, bool allow_missing_data) {
  return pleat::onnx::parse(context, std::move(bytes), {.allow_missing_data = allow_missing_data});
}

std::string fuzz::write_onnx(const pleat::Module& module, bool verbatim) {
  return pleat::onnx::serialize(module, {.verbatim = verbatim});
}

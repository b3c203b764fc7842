// The library's entry points, in three files so that a change to one part recompiles little.
#pragma once

#include "pleat/ir/module.hpp"

namespace fuzz {

/// The model in `bytes`, with any external data in the current folder.
pleat::Module read_onnx(pleat::Context& context, std::string_view bytes);
/// The model in `bytes`, with no files beside it.
pleat::Module read_written_onnx(pleat::Context& context, std::string bytes, bool allow_missing_data);
/// The module as one ONNX file.
std::string write_onnx(const pleat::Module& module, bool verbatim);

/// The module in `text`.
pleat::Module read_text(pleat::Context& context, std::string_view text);
/// The module as text. It is also drawn, and that is dropped.
std::string write_text(const pleat::Module& module);

/// Runs the default pipeline, with budgets that suit an instrumented build.
void simplify(pleat::Module& module);
/// Makes the parameter `x` a constant.
void bind_x(pleat::Module& module, const pleat::Tensor& value);

}  // namespace fuzz

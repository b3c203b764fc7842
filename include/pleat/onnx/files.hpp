// Reading and writing modules and tensors in the format that a file's name says.
#pragma once

#include "pleat/onnx/load.hpp"
#include "pleat/onnx/save.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::onnx {

/// The formats of a module's file.
enum class FileFormat : std::uint8_t { onnx, text, graphviz };

/// The format that a name stands for: `.pleat` is text, `.dot` and `.gv` are Graphviz, and all others are ONNX.
PLEAT_DECL FileFormat format_of(const std::filesystem::path& path);

/// Reads an ONNX model or a `.pleat` file. Raises an error on a bad file.
PLEAT_DECL Module load_any(Context& context, const std::filesystem::path& path);

/// Writes a module in the format that `path` names. As with `save`, the file appears whole or not at all.
PLEAT_DECL Saved save_any(const Module& module, const std::filesystem::path& path, const SaveOptions& options = {});

/// Reads a tensor from a NumPy `.npy` file or from a file that holds one ONNX `TensorProto`, such as `input_0.pb`.
/// The file is mapped, not copied. Raises an error on a bad file.
PLEAT_DECL Tensor load_tensor(const std::filesystem::path& path);

}  // namespace pleat::onnx

#if PLEAT_HAS_DEFINITIONS
#include "pleat/onnx/files.ipp"
#endif

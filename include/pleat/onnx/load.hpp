// Reading .onnx files.
#pragma once

#include <filesystem>

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::onnx {

/// How to read a model.
struct LoadOptions {
  /// Read a model whose external data files are missing. Their tensors are never folded, and are written back with
  /// the locations they had.
  bool allow_missing_data = false;
};

/// Reads a model. Its graph becomes the public function `main`. The file and its external data are mapped, not
/// copied, so they must not be changed in place while the module or its tensors live. Raises an error on a bad file.
PLEAT_DECL Module load(Context& context, const std::filesystem::path& path, const LoadOptions& options = {});

/// Reads a model from the bytes of a file.
PLEAT_DECL Module parse(Context& context, std::string bytes, const LoadOptions& options = {});

}  // namespace pleat::onnx

#if PLEAT_HAS_DEFINITIONS
#include "pleat/onnx/load.ipp"
#endif

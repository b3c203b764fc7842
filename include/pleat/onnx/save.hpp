// Writing .onnx files.
#pragma once

#include <filesystem>

#include "pleat/ir/queries.hpp"
#include "pleat/support/compilation.hpp"

namespace pleat::onnx {

/// How to write a model.
struct SaveOptions {
  /// Keep Constant nodes and `value_info` as they were read. By default Constant nodes become initializers, and
  /// `value_info` gets the inferred types.
  bool verbatim = false;
  /// A model that would be larger moves its weights to a data file. The default is protobuf's limit.
  std::int64_t max_model_bytes = INT32_MAX;
  /// How many threads may compute and write the weights, the caller's included. The bytes are the same with any.
  int threads = 1;
  /// Hears, on the caller's thread, how many bytes are written and how many there are.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};
};

/// What `save` wrote.
struct Saved {
  /// The bytes of the model and of its data file together.
  std::int64_t bytes = 0;
  /// The data file; empty if the model needs none.
  std::filesystem::path data_file;
  /// The Identity nodes that were added for results that are inputs, outer values or other results.
  std::int64_t copies = 0;
};

/// The bytes that a module took in the files it was read from, external data included; 0 if it was not read.
PLEAT_DECL std::int64_t source_bytes(const Module& module);

/// Writes the module as a model: its one public function as the graph, and the others as local functions. The file
/// appears whole or not at all, and may be the one that the module was read from. Weights that were external go to
/// `PATH.data`, or to `PATH.1.data` and so on if that exists with other content.
PLEAT_DECL Saved save(const Module& module, const std::filesystem::path& path, const SaveOptions& options = {});

/// The bytes of the model's file, with all weights inside.
PLEAT_DECL std::string serialize(const Module& module, const SaveOptions& options = {});

}  // namespace pleat::onnx

#if PLEAT_HAS_DEFINITIONS
#include "pleat/onnx/save.ipp"
#endif

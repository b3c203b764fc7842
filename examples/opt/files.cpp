#include "files.hpp"

#include "pleat/onnx/files.hpp"

namespace pl = pleat;

pl::Module read_module(pl::Context& context, const std::string& path) { return pl::onnx::load_any(context, path); }

pl::Tensor read_tensor(const std::string& path) { return pl::onnx::load_tensor(path); }

Snapshot snapshot_of(const pl::Module& module, const std::string& path) {
  return {pl::count_operators(module),
          module.source() ? pl::onnx::source_bytes(module) : pl::to_signed(std::filesystem::file_size(path))};
}

Snapshot write_module(const pl::Module& module, const std::string& path, const WriteOptions& options) {
  const pl::onnx::Saved saved = pl::onnx::save_any(
      module, path, {.verbatim = options.verbatim, .threads = options.threads, .progress = options.progress});
  Snapshot written{pl::count_operators(module), saved.bytes, saved.data_file.string()};
  if (saved.copies > 0) written.operators["Identity"] += saved.copies;
  return written;
}

// Reading and writing files, compiled once.
#pragma once

#include <string>

#include "pleat/ir/queries.hpp"
#include "summary.hpp"

/// Reads an ONNX model or a `.pleat` file.
pleat::Module read_module(pleat::Context& context, const std::string& path);

/// Reads a `.npy` or `.pb` file.
pleat::Tensor read_tensor(const std::string& path);

/// The operators of a module that has just been read from `path`, and the bytes of its files.
Snapshot snapshot_of(const pleat::Module& module, const std::string& path);

/// How to write a module; see `pleat::onnx::SaveOptions`.
struct WriteOptions {
  bool verbatim = false;
  int threads = 1;
  std::function<void(std::int64_t, std::int64_t)> progress{};
};

/// Writes a module in the format that `path` names, and says what the files hold.
Snapshot write_module(const pleat::Module& module, const std::string& path, const WriteOptions& options);

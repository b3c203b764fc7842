// Writing .onnx files.
#pragma once

#include "pleat/onnx/output_file.hpp"
#include "pleat/onnx/write_model.hpp"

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
inline std::int64_t source_bytes(const Module& module) {
  const detail::Source* source = detail::Source::of(module);
  return source != nullptr && source->is_file() ? source->total_bytes() : 0;
}

namespace detail {

struct EncodedModel {
  TensorWriter tensors;
  Message model;
  std::int64_t copies = 0;

  std::int64_t size() const { return model.size() + tensors.data().size(); }
};

inline EncodedModel encode(const Module& module, const SaveOptions& options, Placement placement,
                           const std::string& location) {
  const auto attempt = [&](Annotation annotation) {
    EncodedModel encoded{{Source::of(module), placement, location}, {}};
    ModelWriter writer(module, encoded.tensors, annotation, options.verbatim);
    encoded.model = writer.write();
    encoded.copies = writer.copies();
    return encoded;
  };
  if (options.verbatim) return attempt(Annotation::as_declared);
  // In a model with few weights, new value_info alone could pass the 5% by which a model may grow.
  const std::int64_t before = source_bytes(module);
  const std::int64_t allowed = before > 0 ? before + before / 20 + 1024 : INT64_MAX;
  // An attempt that is too large is freed before the next.
  for (const Annotation annotation : {Annotation::complete, Annotation::corrected}) {
    if (EncodedModel encoded = attempt(annotation); encoded.size() <= allowed) return encoded;
  }
  return attempt(Annotation::complete);
}

// Runs `action(const Module&)` on `module`, or on a copy with records if it was not read from a model.
template <class Action>
auto with_records(const Module& module, Action action) {
  if (Source::of(module) != nullptr) return action(module);
  Module copy = module;
  RecordMaker(copy, main_function(copy)).run();
  return action(copy);
}

inline bool has_content(const std::filesystem::path& path, const Message& content) {
  const Result<SharedBytes> file = map_file(path);
  if (!file || std::ssize(file->bytes) != content.size()) return false;
  std::string_view rest = file->bytes;
  bool same = true;
  content.write([&](std::string_view piece) {
    same = same && rest.starts_with(piece);
    rest.remove_prefix(piece.size());
  });
  return same;
}

// Raises an error if `path` holds weights of the model that `module` was read from.
inline void protect_source(const Module& module, const std::filesystem::path& path) {
  const Source* source = Source::of(module);
  if (source != nullptr && source->has_data_at(path)) fail("it is a data file of the input model");
}

inline Saved write_files(const Module& module, const std::filesystem::path& path, const SaveOptions& options) {
  namespace fs = std::filesystem;
  protect_source(module, path);
  const auto data_name = [&](int number) {
    return str(path.filename().string(), number > 0 ? str(".", number) : "", ".data");
  };
  const Source& source = *Source::of(module);
  Placement placement = source.has_external_data() && !is_stream(path) ? Placement::as_read : Placement::embedded;
  EncodedModel encoded = encode(module, options, placement, data_name(0));
  if (encoded.model.size() > options.max_model_bytes) {
    if (is_stream(path)) fail("the model needs a data file, which cannot lie beside a device or a pipe");
    encoded = encode(module, options, placement = Placement::external, data_name(0));
  }
  if (encoded.model.size() > INT32_MAX) fail("even without its weights, the model is larger than protobuf's 2 GiB");

  // Any model may be reading an existing data file, so one is used only if it already has the right bytes.
  fs::path data_path;
  bool has_data = false;
  for (int number = 0; encoded.tensors.uses_data_file() && data_path.empty(); ++number) {
    const fs::path candidate = path.parent_path() / data_name(number);
    has_data = fs::exists(fs::symlink_status(candidate));
    if (source.misses(data_name(number)) ||
        (has_data && (fs::is_symlink(candidate) || !has_content(candidate, encoded.tensors.data()))))
      continue;
    data_path = candidate;
    if (number > 0) encoded = encode(module, options, placement, data_name(number));
  }
  // The model comes last, so that whichever one has the name finds its own data.
  OutputFile model(path);
  const auto write = [&](OutputFile& file, const Message& content, std::int64_t before) {
    file.write(content, options.threads, [&](std::int64_t done) {
      if (options.progress) options.progress(before + done, encoded.size());
    });
  };
  write(model, encoded.model, 0);
  if (!data_path.empty() && !has_data) {
    OutputFile data(data_path);
    write(data, encoded.tensors.data(), encoded.model.size());
    // Another writer was quicker.
    if (!data.commit_as_new()) return write_files(module, path, options);
  }
  model.commit();
  return {encoded.size(), data_path, encoded.copies};
}

}  // namespace detail

/// Writes the module as a model: its one public function as the graph, and the others as local functions. The file
/// appears whole or not at all, and may be the one that the module was read from. Weights that were external go to
/// `PATH.data`, or to `PATH.1.data` and so on if that exists with other content.
inline Saved save(const Module& module, const std::filesystem::path& path, const SaveOptions& options = {}) {
  return detail::naming_errors(str("cannot write ", escaped(path.string())), [&] {
    return detail::with_records(module, [&](const Module& ready) { return detail::write_files(ready, path, options); });
  });
}

/// The bytes of the model's file, with all weights inside.
inline std::string serialize(const Module& module, const SaveOptions& options = {}) {
  return detail::naming_errors("cannot write the model", [&] {
    return detail::with_records(module, [&](const Module& ready) {
      const detail::EncodedModel encoded = detail::encode(ready, options, detail::Placement::embedded, "");
      if (encoded.size() > options.max_model_bytes) fail("it is too large for one file");
      return encoded.model.bytes();
    });
  });
}

}  // namespace pleat::onnx

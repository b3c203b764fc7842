// Choosing what goes into a model and its data file, and putting both in place.
#pragma once

#include "pleat/onnx/output_file.hpp"
#include "pleat/onnx/write_model.hpp"

namespace pleat::onnx {

PLEAT_DECL std::int64_t source_bytes(const Module& module) {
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
  RecordMaker maker(copy, main_function(copy));
  maker.run();
  if (maker.has_raw_bytes()) {
    naming_errors("the raw bytes in its notes or attributes would spoil it", [&] {
      const auto bytes =
          std::make_shared<const std::string>(encode(copy, {}, Placement::external, "data").model.bytes());
      read_model(copy.context(), {*bytes, bytes}, {}, {.allow_missing_data = true});
    });
  }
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

PLEAT_DECL Saved save(const Module& module, const std::filesystem::path& path, const SaveOptions& options) {
  return detail::naming_errors(str("cannot write ", escaped(path.string())), [&] {
    return detail::with_records(module, [&](const Module& ready) { return detail::write_files(ready, path, options); });
  });
}

PLEAT_DECL std::string serialize(const Module& module, const SaveOptions& options) {
  return detail::naming_errors("cannot write the model", [&] {
    return detail::with_records(module, [&](const Module& ready) {
      const detail::EncodedModel encoded = detail::encode(ready, options, detail::Placement::embedded, "");
      if (encoded.size() > options.max_model_bytes) fail("it is too large for one file");
      return encoded.model.bytes();
    });
  });
}

}  // namespace pleat::onnx

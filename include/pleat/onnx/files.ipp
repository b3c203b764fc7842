// Choosing a reader or a writer by the name of a file.
#pragma once

#include "pleat/tensor/npy.hpp"
#include "pleat/text/graphviz.hpp"
#include "pleat/text/parse.hpp"
#include "pleat/text/print.hpp"

namespace pleat::onnx {

PLEAT_DECL FileFormat format_of(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension == ".pleat"                       ? FileFormat::text
         : extension == ".dot" || extension == ".gv" ? FileFormat::graphviz
                                                     : FileFormat::onnx;
}

PLEAT_DECL Module load_any(Context& context, const std::filesystem::path& path) {
  if (format_of(path) == FileFormat::onnx) return load(context, path);
  const detail::SharedBytes file = detail::naming_errors(str("cannot read ", escaped(path.string())), [&] {
    if (format_of(path) == FileFormat::graphviz) fail("pleat writes Graphviz files, but does not read them");
    detail::SharedBytes text = *detail::map_file(path);
    detail::refuse_lfs_pointer(text.bytes);
    return text;
  });
  return std::move(*parse_text(context, file.bytes, path.string()));
}

PLEAT_DECL Saved save_any(const Module& module, const std::filesystem::path& path, const SaveOptions& options) {
  if (format_of(path) == FileFormat::onnx) return save(module, path, options);
  return detail::naming_errors(str("cannot write ", escaped(path.string())), [&] {
    detail::protect_source(module, path);
    Saved saved;
    detail::OutputFile file(path);
    file.write([&](detail::OutputFile::Sink sink) {
      const auto count_and_write = [&](std::string_view piece) {
        saved.bytes += std::ssize(piece);
        sink(piece);
      };
      format_of(path) == FileFormat::text ? write_text(module, count_and_write) : count_and_write(to_graphviz(module));
    });
    file.commit();
    return saved;
  });
}

PLEAT_DECL Tensor load_tensor(const std::filesystem::path& path) {
  return detail::naming_errors(
      str("cannot read ", escaped(path.string())),
      [&] {
        const detail::SharedBytes file = *detail::map_file(path);
        detail::refuse_lfs_pointer(file.bytes);
        if (file.bytes.starts_with("\x93NUMPY") || path.extension() == ".npy") return *read_npy(file.bytes, file.owner);
        if (path.extension() != ".pb") fail("it is neither a .npy nor a .pb file");
        detail::Source source(file, path, nullptr);
        Tensor tensor = detail::TensorReader(source, false).read(file.bytes).tensor;
        if (!tensor.is_readable()) fail("it does not hold a tensor of a known element type");
        return tensor;
      },
      "tensor");
}

}  // namespace pleat::onnx

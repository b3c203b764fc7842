// The items of a file in the text format: its version, functions, notes and tensors.
#pragma once

#include <boost/beast/core/detail/base64.hpp>

#include "pleat/text/print_function.hpp"

namespace pleat {
namespace detail {

inline void write_base64(std::string_view bytes, FunctionRef<void(std::string_view)> sink) {
  constexpr std::size_t piece = std::size_t{3} << 15;
  std::string encoded(std::min(piece, bytes.size() + 2) / 3 * 4, '\0');
  for (std::size_t done = 0; done < bytes.size(); done += piece) {
    const std::string_view part = bytes.substr(done, piece);
    sink({encoded.data(), boost::beast::detail::base64::encode(encoded.data(), part.data(), part.size())});
  }
}

inline void write_described(const Module& module, FunctionRef<void(std::string_view)> sink) {
  Appendix appendix;
  std::string text = str("pleat ", text_format_version, "\n");
  if (const std::string own = appendix.refer(module, module.origin()); !own.empty()) text += str("module", own, "\n");
  for (const FunctionId id : module.functions()) FunctionPrinter(module, id, &appendix, text += '\n').print();
  const auto show = [](const Note& note) { return str(identifier(note.key), "=", in_quotes(note.value)); };
  for (std::size_t i = 0; i < appendix.notes.size(); ++i) {
    text += str(i == 0 ? "\n!" : "!", i + 1, " = {", joined(*appendix.notes[i], ", ", show), "}\n");
  }
  sink(text);
  for (std::size_t i = 0; i < appendix.tensors.size(); ++i) {
    sink(str(i == 0 ? "\n&" : "&", i + 1, " = \""));
    write_base64(raw_bytes(appendix.tensors[i]).bytes, sink);
    sink("\"\n");
  }
}

}  // namespace detail

PLEAT_DECL void write_text(const Module& module, FunctionRef<void(std::string_view)> sink) {
  if (!module.source()) return detail::write_described(module, sink);
  Module described = module;
  module.source()->describe(described);
  detail::write_described(described, sink);
}

PLEAT_DECL std::string to_text(const Module& module) {
  std::string text;
  write_text(module, [&](std::string_view piece) { text += piece; });
  return text;
}

PLEAT_DECL std::string to_string(const Module& module, FunctionId function) {
  std::string text;
  detail::FunctionPrinter(module, function, nullptr, text).print();
  return text;
}

PLEAT_DECL std::string to_string(const Module& module) {
  return joined(module.functions(), "\n", [&](FunctionId id) { return to_string(module, id); });
}

}  // namespace pleat

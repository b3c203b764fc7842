#include "pleat/text/graphviz.hpp"
#include "pleat/text/parse.hpp"
#include "pleat/text/print.hpp"
#include "steps.hpp"

pleat::Module fuzz::read_text(pleat::Context& context, std::string_view text) {
  return std::move(*pleat::parse_text(context, text));
}

std::string fuzz::write_text(const pleat::Module& module) {
  static_cast<void>(to_graphviz(module));
  return to_text(module);
}

// A host without exceptions or RTTI. It folds, gets a syntax error as a value, and ends in its own error handler.
#include <cstdio>
#include <pleat/pleat.hpp>

void pleat::handle_error(const std::string& message) {
  std::printf("handled: %s\n", message.c_str());
  std::exit(3);
}

void boost::throw_exception(const std::exception& error) { pleat::handle_error(error.what()); }
void boost::throw_exception(const std::exception& error, const boost::source_location&) { throw_exception(error); }

int main() {
  pleat::Context context{pleat::operators<pleat::onnx::Neg>};
  pleat::Module module = *pleat::parse_text(context, "pleat 1 public fn @main() { return Neg(f32[]{2.0}) }");
  pleat::fold(module);
  std::printf("%s\nrefused: %s\n", to_string(module).c_str(),
              pleat::parse_text(context, "pleat 1 fn").reason().c_str());
  pleat::bind_dims({{"batch", 1}})(module);
}

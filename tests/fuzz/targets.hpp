// What the fuzzers do with an input.
#pragma once

#include <cstdint>
#include <string_view>

namespace fuzz {

/// The reader that an input goes to.
enum class Target : std::uint8_t { onnx, text, npy };

/// The target of a program that is called fuzz-onnx, fuzz-text or fuzz-npy.
inline Target target_named(std::string_view program) {
  return program.ends_with("text") ? Target::text : program.ends_with("npy") ? Target::npy : Target::onnx;
}

/// Reads `bytes`, simplifies, writes each format and reads that back. False if the reader refuses them. Any exception
/// is a finding. External data is looked for in the current folder.
bool exercise(Target target, std::string_view bytes);

}  // namespace fuzz

// The options that change a model's inputs and outputs.
#pragma once

#include <string>
#include <vector>

#include "pleat/ir/queries.hpp"

/// What the command line says about the signature.
struct Specialization {
  /// Each as `NAME=SIZE`.
  std::vector<std::string> dims;
  /// Each as `NAME=FILE`.
  std::vector<std::string> inputs;
  bool freeze_defaults = false;
  std::vector<std::string> outputs;
};

/// The function that stands for the model: the only public one, or else `main`.
pleat::FunctionId entry_of(const pleat::Module& module);

/// Splits `NAME=FILE` and reads the tensor. A name may hold `=` if it is that of one of the model's inputs.
std::pair<std::string, pleat::Tensor> read_named_tensor(const pleat::Module& module, const std::string& argument);

/// Applies `wanted`. Raises an error for an unknown name, and if the model could then never run.
void specialize(pleat::Module& module, const Specialization& wanted);

/// How many inputs of the model have a default.
std::size_t count_defaults(const pleat::Module& module);

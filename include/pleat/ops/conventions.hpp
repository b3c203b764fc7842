// What every reader of an ONNX graph must know, whether the graph is in a file or in a host.
#pragma once

#include "pleat/ir/module.hpp"

namespace pleat::onnx {

/// False for what exporters write where a dim has no name.
inline bool is_dim_name(std::string_view name) {
  return !name.empty() && name != "?" && name != "*" && name != "-1" && name != "None";
}

/// The `If` that a call of ONNX's If stands for; nothing if the call does not have the standard form.
inline std::optional<If> as_branch(const Module& module, const Attributes& attributes, Span<NodeId> operands,
                                   std::size_t result_count) {
  const auto region = [&](std::string_view name) {
    const auto* found = std::get_if<RegionId>(attributes.find(name));
    const bool fits =
        found != nullptr && module.parameters(*found).empty() && module.results(*found).size() == result_count;
    return fits ? *found : RegionId();
  };
  const If branch{region("then_branch"), region("else_branch")};
  const bool standard = branch.then_region && branch.else_region && attributes.items().size() == 2 &&
                        operands.size() == 1 && operands.front();
  return standard ? std::optional(branch) : std::nullopt;
}

}  // namespace pleat::onnx

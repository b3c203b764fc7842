// The members of a module, and the regions that hold their nodes.
#pragma once

#include "pleat/ir/attributes.hpp"
#include "pleat/loops/kernel.hpp"

namespace pleat {

/// What a region's result is called outside.
struct ResultLabel {
  std::string_view name;
  /// The record that declares it.
  OriginId declaration{};
};

/// A sequence of nodes: parameters first and a `Return` last. It may read the values of the regions around it.
struct Region {
  FunctionId function{};
  /// The region around it; none for a function's body.
  RegionId parent{};
  /// The node that owns it; none for a function's body.
  NodeId owner{};
  NodeId first{};
  NodeId last{};
  OriginId origin{};
  /// The origin of the attribute that holds it.
  OriginId attribute_origin{};
  /// One for each result, or none.
  std::vector<ResultLabel> labels{};
};

/// The opset version that a function's calls of one domain are written in.
struct OpsetImport {
  std::string domain;
  int version = 0;

  /// Imports are equal if domain and version are.
  friend bool operator==(const OpsetImport&, const OpsetImport&) = default;
};

/// The version of a domain that a function means if it imports none. It is part of the text format, and never changes.
inline int implied_opset(std::string_view domain) { return domain.empty() ? 23 : 1; }

/// A graph function (with a `body`), a kernel (with a `kernel`), or else an external function.
struct Function {
  std::string name;
  /// With `name` and `overload`, what identifies an ONNX local function.
  std::string domain{};
  std::string overload{};
  /// It has an exported symbol, its name. All others are private.
  bool is_public = false;
  bool pure = true;
  /// Trust `pure` even if the body has impure calls.
  bool force_pure = false;
  /// Something outside the IR may call it, so it is never removed.
  bool pinned = false;
  /// The parameters from this index on are known at compile time.
  std::optional<std::size_t> num_input{};
  /// A `FunctionType`. The builder sets it when the body is finished.
  Type type{};
  RegionId body{};
  loops::KernelPtr kernel{};
  std::vector<OpsetImport> opsets{};
  /// The values of the attributes that a call leaves out.
  Attributes defaults{};
  OriginId origin{};
  /// The sizes that binding has given to symbols, by name. Writers update declared types by them.
  std::vector<std::pair<std::string_view, std::int64_t>> bound_sizes{};

  /// The imported version of `opset_domain`, if there is one.
  std::optional<int> opset(std::string_view opset_domain) const {
    for (const OpsetImport& import : opsets) {
      if (import.domain == opset_domain) return import.version;
    }
    return std::nullopt;
  }
};

/// The name by which a module knows a function: `domain::name:overload`, less the empty parts.
inline std::string qualified_name(std::string_view domain, std::string_view name, std::string_view overload) {
  return str(domain, domain.empty() ? "" : "::", name, overload.empty() ? "" : ":", overload);
}

/// The name by which a module knows `function`.
inline std::string qualified_name(const Function& function) {
  return qualified_name(function.domain, function.name, function.overload);
}

}  // namespace pleat

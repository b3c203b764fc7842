// Finding the twin of a node.
#pragma once

namespace pleat::detail {

// Remembers one node for each key in each region. An entry may have gone stale, so each hit is checked.
class Deduplicator {
 public:
  bool operator()(Rewriter& rewriter, NodeId id) {
    const Module& module = rewriter.module();
    const std::optional<std::size_t> key = key_of(module, id);
    if (!key) return false;
    for (RegionId region = module.region_of(id); region; region = outer_region(module, region)) {
      const auto found = seen_.find(hash_of(*key, region));
      const NodeId twin = found != seen_.end() ? found->second : NodeId();
      if (!twin || twin == id || !module.is_alive(twin) || !same_value(module, id, twin)) continue;
      if (is_visible(module, twin, id)) return merge(rewriter, id, twin);
      if (is_visible(module, id, twin)) {
        found->second = id;
        return merge(rewriter, twin, id);
      }
    }
    seen_[hash_of(*key, module.region_of(id))] = id;
    return false;
  }

 private:
  // Reaching out of a function literal would make it capture more.
  static RegionId outer_region(const Module& module, RegionId region) {
    const NodeId owner = module[region].owner;
    return owner && module[owner].as<Lambda>() == nullptr ? module[region].parent : RegionId();
  }

  static bool merge(Rewriter& rewriter, NodeId duplicate, NodeId twin) {
    const Node& node = rewriter.module()[duplicate];
    // A copy is no better than a constant, and older opsets can copy only tensors.
    const bool copy_pays = node.as<Constant>() == nullptr && node.type.as<TensorType>() != nullptr;
    if (node.pinned || (!copy_pays && rewriter.needs_copy(duplicate, twin))) return false;
    rewriter.merge(duplicate, twin);
    return true;
  }

  // A computed value whose type gives all its elements is the same as any other of that type, however it is computed.
  static bool is_determined(const Node& node) {
    const Dims* elements = node.type.elements();
    return node.as<Constant>() == nullptr && elements != nullptr && std::ranges::all_of(*elements, &Dim::is_known);
  }

  static bool reads_unranked(const Module& module, NodeId id) {
    const NodeId first = module.operand(id, 0);
    return first && module[first].type.as<TensorType>() != nullptr && !module[first].type.has_rank();
  }

  std::optional<std::size_t> key_of(const Module& module, NodeId id) {
    const Node& node = module[id];
    if (const auto* constant = node.as<Constant>()) return constant_key(module, id, constant->value);
    if (const auto* global = node.as<Global>()) return hash_of(global->function);
    const Attributes& attributes = attributes_in(node.kind);
    const bool computes = node.as<Call>() || node.as<Apply>() || node.as<Projection>() || node.as<Tuple>();
    if (!computes || !attributes.regions().empty() || attributes.has_references() || symbol_named_by(node) != nullptr ||
        effect_of(module, id) != Effect::pure) {
      return std::nullopt;
    }
    // A type may outlive the operand that it was inferred from, and a twin on the new operand then knows less.
    if (is_determined(node) && !reads_unranked(module, id)) return hash_of(node.type);
    std::size_t key = hash_of(node.kind.index(), attributes);
    if (const auto* call = node.as<Call>()) key = hash_of(key, call->op->index, call->result_count);
    if (const auto* projection = node.as<Projection>()) key = hash_of(key, projection->index);
    for (const NodeId operand : module.operands(id)) key = hash_of(key, operand);
    return key;
  }

  // A large constant is read in full only if another one starts with the same bytes.
  std::optional<std::size_t> constant_key(const Module& module, NodeId id, const Tensor& value) {
    constexpr std::int64_t sample_bytes = 256;
    if (!value.is_readable()) return std::nullopt;
    if (const std::size_t known = constant_keys_.get(id)) return known;
    const Type type = module[id].type;
    const std::int64_t size = packed_size(value.dtype(), value.count());
    if (type.elements() != nullptr) return hash_of(type, size);
    if (size <= sample_bytes) return constant_keys_[id] = content_hash(value);
    const bool in_place = value.is_contiguous() && value.deferred_depth() == 0;
    if (!in_place && size >= limits::deferred_bytes) return std::nullopt;
    const Tensor head =
        value.reshaped({value.count()}).sliced(0, 0, sample_bytes / to_signed(element_size(value.dtype())));
    const std::size_t sample = hash_of(type, content_hash(head));
    const auto [first, is_first] = first_with_sample_.try_emplace(sample, id);
    if (!is_first && !module.is_alive(first->second)) first->second = id;
    const bool like_first = first->second == id || identical(value, module[first->second].as<Constant>()->value);
    return constant_keys_[id] = like_first ? sample : content_hash(value);
  }

  static bool same_value(const Module& module, NodeId left, NodeId right) {
    const Node& a = module[left];
    const Node& b = module[right];
    if (is_determined(a) && is_determined(b)) return a.type == b.type;
    if (a.kind.index() != b.kind.index() || module.operands(left) != module.operands(right)) return false;
    const auto same_call = [](const auto& x, const auto& y) {
      return x.result_count == y.result_count && x.type_arguments == y.type_arguments && x.attributes == y.attributes;
    };
    return visit(
        a, [&](const Constant& x) { return a.type == b.type && identical(x.value, b.as<Constant>()->value); },
        [&](const Global& x) { return x.function == b.as<Global>()->function; },
        [&](const Call& x) { return x.op == b.as<Call>()->op && same_call(x, *b.as<Call>()); },
        [&](const Apply& x) { return same_call(x, *b.as<Apply>()); },
        [&](const Projection& x) { return x.index == b.as<Projection>()->index; }, [](const Tuple&) { return true; },
        [](const auto&) { return false; });
  }

  HashMap<std::size_t, NodeId> seen_;
  HashMap<std::size_t, NodeId> first_with_sample_;
  SideTable<NodeId, std::size_t> constant_keys_;
};

PLEAT_DECL void install_cse(RuleTable& table) { table.add("cse", Deduplicator()); }

}  // namespace pleat::detail

// Finding the layouts under which a kernel reads and writes in order.
#pragma once

#include "pleat/loops/index_space.hpp"

namespace pleat::loops {
namespace detail {

using NamedSizes = HashMap<std::string_view, Dim>;

inline std::optional<Dims> image_in(IndexSpace& space, const IndexMap& map, Span<Iterator> iterators,
                                    const NamedSizes& sizes) {
  for (std::size_t i = 0; i < iterators.size(); ++i)
    space.alias(*map.inputs()[i].symbol(), space.import(iterators[i].variable));
  for (const Dim size : map.sizes()) {
    const auto found = sizes.find(size.symbol()->name);
    space.alias(*size.symbol(), space.import(found != sizes.end() ? found->second : Dim()));
  }
  Dims results;
  for (const Dim result : map.results()) results.push_back(space.import(result));
  return space.image_of(results);
}

class LayoutFinder {
 public:
  std::vector<BlockLayout> found;

  LayoutFinder(const Kernel& kernel, Span<IndexMap> maps) {
    const std::vector<Parameter>& parameters = kernel.parameters();
    if (maps.size() > parameters.size())
      fail("there are ", maps.size(), " maps for ", parameters.size(), " parameters");
    for (const Parameter& parameter : parameters) {
      const auto* buffer = std::get_if<Buffer>(&parameter);
      for (const Dim size : buffer ? (*buffer)->shape : Dims{std::get<ScalarParameter>(parameter).value.index()}) {
        if (size.symbol() != nullptr) sizes_.emplace(size.symbol()->name, size);
      }
    }
    for (std::size_t i = 0; i < maps.size(); ++i) give(parameters[parameters.size() - maps.size() + i], maps[i]);
    for_each_statement(kernel.body(), [&](const Statement& statement) {
      if (const auto* block = statement.as<Block>()) suggest(*block);
    });
  }

 private:
  // For each axis, the position of its one spatial iterator, or nothing.
  using Pattern = std::vector<std::optional<std::size_t>>;

  struct Accesses {
    // The first to each buffer.
    std::vector<Expr> first;
    HashMap<Buffer, std::size_t> position;
    HashSet<Buffer> differing;
    UniqueList<Buffer> written;
    bool is_opaque = false;

    void add(const Expr& element) {
      const Buffer& buffer = element.as<Load>()->buffer;
      const auto [entry, is_new] = position.try_emplace(buffer, first.size());
      if (is_new) first.push_back(element);
      if (!is_new && !identical(first[entry->second], element)) differing.insert(buffer);
    }
  };

  void give(const Parameter& parameter, const IndexMap& map) {
    const auto* buffer = std::get_if<Buffer>(&parameter);
    if (buffer == nullptr) fail("a map is given for a scalar parameter");
    if (map.inputs().size() != (*buffer)->shape.size()) {
      fail("the map for ", in_quotes((*buffer)->name), " takes ", map.inputs().size(), " indices, not ",
           (*buffer)->shape.size());
    }
    for (const Dim size : map.sizes()) {
      if (!sizes_.contains(size.symbol()->name)) fail("the kernel has no size ", in_quotes(size.symbol()->name));
    }
    layouts_.emplace(*buffer, map);
  }

  static Accesses accesses_of(const Block& block) {
    Accesses all;
    const auto note = [&](const Statement& statement) {
      all.is_opaque |= statement.as<Block>() != nullptr || statement.as<Invoke>() != nullptr;
      const auto* store = statement.as<Store>();
      if (store == nullptr) return;
      all.add(store->target);
      all.written.add(store->buffer());
      for_each_part(*store, [&](const Expr& part) {
        if (part.as<Load>() != nullptr) all.add(part);
        all.is_opaque |= part.as<Address>() != nullptr;
      });
    };
    for_each_statement(block.init, note);
    for_each_statement(block.body, note);
    return all;
  }

  // A sum of iterators, and of quotients and remainders of such sums, each times something that does not vary.
  static bool is_affine(Dim index, Span<Iterator> iterators) {
    return index.is_known() && std::ranges::all_of(pleat::detail::terms_of(index), [&](const Term& term) {
             int varying = 0;
             for (const Atom* factor : term.factors) {
               if (!uses_any(factor->alone, iterators)) continue;
               const bool divides = factor->kind == AtomKind::floor_div || factor->kind == AtomKind::mod;
               const bool fits = divides ? !uses_any(factor->right, iterators) && is_affine(factor->left, iterators)
                                         : factor->kind == AtomKind::symbol;
               varying += fits ? 1 : 2;
             }
             return varying <= 1;
           });
  }

  // Nothing unless it follows the order of the iterators.
  static std::optional<Pattern> ordered_pattern(const Accesses& all, const Expr& element, Span<Iterator> iterators) {
    if (all.differing.contains(element.as<Load>()->buffer)) return std::nullopt;
    Pattern pattern;
    std::optional<std::size_t> latest;
    for (const Expr& index : element.operands()) {
      bool fits = is_affine(index.index(), iterators);
      std::optional<std::size_t>& only = pattern.emplace_back();
      for_each_symbol(index.index(), [&](const Atom& symbol) {
        const auto position = position_of(symbol, iterators);
        if (!position || iterators[*position].kind != IteratorKind::spatial) return;
        fits = fits && (!only || only == position);
        only = position;
      });
      if (!fits || (only && only <= latest)) return std::nullopt;
      if (only) latest = only;
    }
    return pattern;
  }

  // `map`, whose inputs go with `source`, for the axes of `target`.
  static std::optional<IndexMap> carried(const IndexMap& map, const Pattern& source, const Pattern& target,
                                         Span<Iterator> iterators) {
    IndexMap made;
    Dims kept(source.size());
    std::vector<std::size_t> extra;
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
      const Dim input = made.add_input(target[axis] ? iterators[*target[axis]].variable.symbol()->name : "d");
      const auto shared = std::ranges::find(source, target[axis]);
      shared != source.end() ? void(kept[to_index(shared - source.begin())] = input) : extra.push_back(axis);
    }
    Dims results;
    for (const Dim result : map.results()) {
      std::array<bool, 2> uses{};
      for_each_symbol(result, [&](const Atom& symbol) {
        if (const auto input = map.input_of(symbol)) uses[kept[*input].is_known() ? 1 : 0] = true;
      });
      if (uses[0] && uses[1]) return std::nullopt;
      if (uses[0]) continue;
      results.push_back(substitute(result, [&](const Atom& symbol) {
        return map.input_of(symbol) ? kept[*map.input_of(symbol)] : made.size(symbol.name);
      }));
    }
    for (const std::size_t axis : extra)
      results.insert(results.begin() + std::min(axis, results.size()), made.inputs()[axis]);
    if (!std::ranges::all_of(results, &Dim::is_known)) return std::nullopt;
    for (const Dim result : results) made.add_result(result);
    return made;
  }

  void suggest(const Block& block) {
    const std::vector<Iterator>& iterators = block.iterators;
    const Accesses all = accesses_of(block);
    if (all.is_opaque || all.written.items.size() != 1 || !layouts_.contains(all.written.items.front()) ||
        std::ranges::count(iterators, IteratorKind::ordered, &Iterator::kind) > 0 || !is_box(iterators)) {
      return;
    }
    const Buffer& output = all.written.items.front();
    const IndexMap map = layouts_.at(output);
    const auto written = ordered_pattern(all, all.first[all.position.at(output)], iterators);
    if (!written || std::ranges::count(*written, std::optional<std::size_t>()) > 0) return;
    Pattern own(iterators.size());
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = i;
    const auto order = carried(map, *written, own, iterators);
    IndexSpace space(iterators);
    if (!order || !image_in(space, *order, iterators, sizes_)) return;
    BlockLayout layout{&block, *order, {{output, map}}};
    for (const Expr& element : all.first) {
      const Buffer& buffer = element.as<Load>()->buffer;
      const auto read = layouts_.contains(buffer) ? std::nullopt : ordered_pattern(all, element, iterators);
      const auto suggested = read ? carried(map, *written, *read, iterators) : std::nullopt;
      if (!suggested) continue;
      layouts_.emplace(buffer, *suggested);
      layout.buffers.push_back({buffer, *suggested});
    }
    found.push_back(std::move(layout));
  }

  NamedSizes sizes_;
  HashMap<Buffer, IndexMap> layouts_;
};

}  // namespace detail

PLEAT_DECL std::vector<BlockLayout> suggest_layouts(const Kernel& kernel, Span<IndexMap> maps) {
  return detail::LayoutFinder(kernel, maps).found;
}

PLEAT_DECL std::optional<Ints> mapped_shape(const IndexMap& map, Span<std::int64_t> shape) {
  if (shape.size() != map.inputs().size()) fail("the map takes ", map.inputs().size(), " indices, not ", shape.size());
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size <= 0; })) return std::nullopt;
  std::vector<Iterator> iterators;
  iterators.reserve(shape.size());
  for (const std::int64_t size : shape) iterators.push_back({map.inputs()[iterators.size()], size});
  detail::IndexSpace space(iterators);
  const auto image = detail::image_in(space, map, iterators, {});
  return image ? literals(*image) : std::nullopt;
}

}  // namespace pleat::loops

// Building a kernel, statement by statement.
#pragma once

#include "pleat/loops/operations.hpp"
#include "pleat/loops/structure.hpp"

namespace pleat::loops {

/// What an iterator is declared with.
struct Range {
  std::string name;
  Expr extent;
  IteratorKind kind = IteratorKind::spatial;
};

/// A spatial iterator below `extent`.
inline Range spatial(std::string name, Expr extent) { return {std::move(name), std::move(extent)}; }

/// A reducing iterator below `extent`.
inline Range reducing(std::string name, Expr extent) {
  return {std::move(name), std::move(extent), IteratorKind::reducing};
}

/// Builds one kernel. Nothing here raises an error: the first mistake is kept, and `finish` returns it.
class KernelBuilder {
 public:
  /// A kernel with no parameters and no statements.
  KernelBuilder() = default;
  /// A builder is tied to its kernel.
  KernelBuilder(const KernelBuilder&) = delete;
  /// A builder is tied to its kernel.
  KernelBuilder& operator=(const KernelBuilder&) = delete;

  /// A new size. It must stand alone in the shape of a parameter, whose argument then gives its value.
  Expr size(std::string name) { return kernel_.dims_->symbol(std::move(name)); }
  /// The next parameter: a buffer.
  Buffer buffer(std::string name, DType dtype, Span<Expr> shape) {
    return std::get<Buffer>(kernel_.parameters_.emplace_back(declared(std::move(name), dtype, shape)));
  }
  /// The next parameter: a number. An i64 is a symbol, so it may be used in shapes and extents.
  Expr scalar(std::string name, DType dtype) { return add_scalar(new_scalar(std::move(name), dtype)); }
  /// A number that earlier parameters may use before `add_scalar` gives it its place.
  Expr new_scalar(std::string name, DType dtype) {
    if (!is_number(dtype) && !is_boolean(dtype)) reject("a scalar parameter cannot be ", dtype);
    Expr value = dtype == DType::i64 ? Expr(kernel_.dims_->symbol(std::move(name), {}))
                                     : ExprFactory::make(Variable{std::make_shared<const std::string>(name)}, dtype);
    unplaced_.push_back(value);
    return value;
  }
  /// Makes a result of `new_scalar` the next parameter.
  Expr add_scalar(Expr value) {
    if (std::erase_if(unplaced_, [&](const Expr& each) { return identical(each, value); }) == 0) {
      reject("a scalar parameter must come from new_scalar, and be added once");
    }
    kernel_.parameters_.emplace_back(ScalarParameter{value});
    return value;
  }
  /// A buffer that lasts for one run, and starts as zeros.
  Buffer scratch(std::string name, DType dtype, Span<Expr> shape) {
    return kernel_.scratch_.emplace_back(declared(std::move(name), dtype, shape));
  }

  /// Adds `target = value`, where `target` is an element of a buffer.
  void store(const Expr& target, const Expr& value) {
    if (!accepts(target) || !accepts(value)) return;
    if (target.as<Load>() == nullptr) return reject("the target of a store is not an element of a buffer");
    const Expr stored = detail::adapted(value, target.dtype());
    if (stored.dtype() != target.dtype())
      return reject("cannot store ", stored.dtype(), " as ", target.dtype(), "; cast it");
    add(Store{target, stored});
  }
  /// Adds a `call` that is made for its effects.
  void invoke(const Expr& opaque) {
    if (accepts(opaque) && opaque.as<OpaqueCall>() == nullptr) reject("only a call can stand as a statement");
    add(Invoke{opaque});
  }
  /// Adds a loop, which `body(iterator)` fills. `binding` names the hardware index of a loop on a device.
  template <class Body>
  void loop(std::string name, const Expr& extent, Body body, std::string binding = {}) {
    Loop made{iterator({std::move(name), extent}), std::move(binding), {}};
    made.body = collect([&] { body(Expr(made.iterator.variable)); });
    add(std::move(made));
  }
  /// Adds a block, which `body` fills. It takes one `Expr` for each range, or all as a `Span<Expr>`.
  template <class Body>
  void block(std::string name, Span<Range> ranges, Body body) {
    std::vector<Iterator> iterators;
    std::vector<Expr> variables;
    for (const Range& range : ranges) variables.emplace_back(iterators.emplace_back(iterator(range)).variable);
    block_over(std::move(name), std::move(iterators), [&] { spread(body, variables); });
  }
  /// A new iterator, for one `block_over`. The extents of later ones may use it.
  Iterator iterator(const Range& range) {
    return {kernel_.dims_->symbol(range.name), symbolic(range.extent), range.kind};
  }
  /// Adds a block over results of `iterator`, which `body()` fills.
  template <class Body>
  void block_over(std::string name, std::vector<Iterator> iterators, Body body) {
    if (iterators.size() > limits::rank) reject("a block has at most ", limits::rank, " iterators");
    for (const Iterator& each : iterators) {
      const Atom* symbol = each.variable.symbol();
      if (symbol == nullptr || !each.extent.is_known()) reject("an iterator lacks its variable or its extent");
    }
    Block made{std::move(name), std::move(iterators), {}, {}};
    const auto outer = std::exchange(init_place_, {&made.init, open_.size() + 1});
    made.body = collect(body);
    init_place_ = outer;
    add(std::move(made));
  }
  /// Gives the current block its init, which `body()` fills. It comes before the block's statements.
  template <class Body>
  void init(Body body) {
    const auto [place, depth] = std::exchange(init_place_, {});
    if (depth != open_.size() || !open_.back().empty()) return reject("an init must come first in a block");
    *place = collect(body);
  }

  /// Says why there can be no kernel, unless there is a reason already.
  template <class... Parts>
  void reject(const Parts&... parts) {
    if (problem_.empty()) problem_ = str(parts...);
  }
  /// The first mistake so far; empty if there is none.
  const std::string& problem() const { return problem_; }

  /// The kernel, or the first mistake. The builder is then spent.
  Result<KernelPtr> finish() {
    if (open_.size() > 1) reject("a loop or a block is still open");
    if (!problem_.empty()) return Failure{problem_};
    reject("the builder has finished already");
    kernel_.body_ = std::move(open_.back());
    detail::StructureWriter writer(kernel_, *kernel_.dims_);
    if (!writer.problem.empty()) return Failure{writer.problem};
    kernel_.structure_ = std::move(writer.text);
    kernel_.callees_ = std::move(writer.callees.items);
    finished_ = kernel_.dims_;
    return std::make_shared<const Kernel>(std::exchange(kernel_, {}));
  }

 private:
  template <class Kind>
  void add(Kind statement) {
    open_.back().emplace_back().kind.template emplace<Kind>(std::move(statement));
  }

  bool accepts(const Expr& expr) {
    if (const auto* invalid = expr.as<Invalid>()) reject(invalid->reason);
    return expr.as<Invalid>() == nullptr;
  }

  Dim symbolic(const Expr& size) {
    if (accepts(size) && size.as<Index>() == nullptr) reject("a size or an extent is not a symbolic integer");
    return size.as<Index>() != nullptr ? size.index() : 0;
  }

  Buffer declared(std::string name, DType dtype, Span<Expr> shape) {
    if (!is_element_type(dtype)) reject("a buffer cannot hold ", dtype);
    if (shape.size() > limits::rank) reject("a buffer has at most ", limits::rank, " axes");
    Dims dims;
    for (const Expr& size : shape) {
      if (dims.emplace_back(symbolic(size)).bounds().high < 0) reject("a size of ", in_quotes(name), " is negative");
    }
    return Buffer({std::move(name), dtype, std::move(dims)});
  }

  template <class Body>
  Sequence collect(Body body) {
    if (std::ssize(open_) > limits::nesting) {
      reject("statements are nested more than ", limits::nesting, " deep");
      return {};
    }
    open_.emplace_back();
    body();
    Sequence statements = std::move(open_.back());
    open_.pop_back();
    return statements;
  }

  template <class Body, class... Taken>
  void spread(Body& body, Span<Expr> all, const Taken&... taken) {
    if constexpr (std::is_invocable_v<Body&, Span<Expr>>) {
      body(all);
    } else if constexpr (std::is_invocable_v<Body&, const Taken&...>) {
      sizeof...(Taken) == all.size() ? void(body(taken...)) : reject("a block's body does not take its iterators");
    } else {
      static_assert(sizeof...(Taken) < 16, "pleat: a block's body takes one Expr for each range, or a Span<Expr>");
      if constexpr (sizeof...(Taken) < 16)
        spread(body, all, taken..., sizeof...(Taken) < all.size() ? all[sizeof...(Taken)] : Expr());
    }
  }

  Kernel kernel_;
  // Keeps the caller's expressions valid for as long as the builder lives.
  std::shared_ptr<DimTable> finished_;
  std::vector<Sequence> open_{1};
  // Where the current block keeps its init, and how many sequences are open directly inside it.
  std::pair<Sequence*, std::size_t> init_place_{};
  std::vector<Expr> unplaced_;
  std::string problem_;
};

}  // namespace pleat::loops

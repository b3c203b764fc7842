// Turning the stores of an innermost nest into programs on vectors.
#pragma once

#include "pleat/loops/element_loops.hpp"
#include "pleat/loops/plan.hpp"

namespace pleat::loops::detail {

// The number of each buffer, and the position of each scalar parameter that is a variable.
using Positions = HashMap<const void*, std::size_t>;

template <class Delay>
class LeafCompiler {
 public:
  LeafCompiler(const Positions& positions, Span<Iterator> axes) : positions_(positions), axes_(axes) {}

  // Both hold only stores, without opaque calls.
  Leaf compile(Span<Statement> init, Span<Statement> body) {
    for (const Statement& statement : init) add(*statement.as<Store>());
    leaf_.init = take_program();
    for (const Statement& statement : body) add(*statement.as<Store>());
    leaf_.body = take_program();
    find_outputs();
    if (body.size() == 1) recognize(*body.front().as<Store>());
    return std::move(leaf_);
  }

 private:
  struct Value {
    Register place = 0;
    DType dtype = DType::unknown;
  };

  // A branch that is being compiled. Its mask is made only if something in it can fail.
  struct Branch {
    Value condition;
    bool holds = true;
    std::optional<Value> mask{};
  };

  Register new_register() { return leaf_.register_count++; }
  std::size_t number_of(const Buffer& buffer) const { return positions_.at(buffer.operator->()); }

  Program take_program() {
    indices_.clear();
    loads_.clear();
    return std::exchange(program_, {});
  }

  void add(const Store& store) {
    const Value value = emit(store.value);
    program_.emplace_back(Write{access_to(store.target), value.place});
    written_.add(number_of(store.buffer()));
    // A stored value may live in the buffer, where the next store can change it.
    indices_.clear();
    loads_.clear();
  }

  void find_outputs() {
    HashMap<std::size_t, std::size_t> places;
    for (const Access& access : leaf_.accesses) {
      if (!written_.contains(access.buffer)) continue;
      const auto [entry, is_new] = places.try_emplace(access.buffer, leaf_.outputs.size());
      if (is_new) leaf_.outputs.push_back({access.buffer, 0, {}});
      Output& output = leaf_.outputs[entry->second];
      ++output.access_count;
      for (std::size_t axis = 0; axis < access.indices.size(); ++axis) {
        if (is_new) output.shared.push_back(access.indices[axis].form);
        if (output.shared[axis] != access.indices[axis].form) output.shared[axis].reset();
      }
    }
  }

  bool is_view(const Expr& expr) const {
    return expr.as<Load>() != nullptr &&
           std::ranges::all_of(expr.operands(), [&](const Expr& index) { return is_linear(index.index()); });
  }

  void recognize(const Store& store) {
    leaf_.target = leaf_.accesses.size() - 1;
    const Expr& value = store.value;
    if (!is_view(store.target)) return;
    if (is_view(value) && value.as<Load>()->buffer != store.buffer()) leaf_.source = access_to(value);
    // Narrow floats round after each step, which no other order would repeat.
    const bool regroups = value.is(Primitive::add) || value.is(Primitive::min) || value.is(Primitive::max);
    if (!regroups || kernels::is_narrow_float(value.dtype())) return;
    const bool is_total_first = identical(value[0], store.target);
    const Expr& term = value[is_total_first ? 1 : 0];
    bool reads_total = false;
    for_each_part(
        term, [&](const Expr& part) { reads_total |= part.as<Load>() && part.as<Load>()->buffer == store.buffer(); });
    if (reads_total || !(is_total_first || identical(value[1], store.target))) return;
    const Primitive primitive = value.as<Operation>()->primitive;
    const Register place = emit(term).place;
    leaf_.accumulation = {
        primitive, loop_of_primitive<Delay>(primitive, value.dtype()), is_total_first, take_program(), place, {}};
    const bool is_product = primitive == Primitive::add && term.is(Primitive::multiply);
    SmallVector<Factor, 2> factors;
    for (const Expr& factor : is_product ? term.operands() : Span<Expr>(&term, 1)) {
      const Expr& load = factor.as<Cast>() != nullptr ? factor[0] : factor;
      if (!is_view(load)) return;
      factors.push_back({access_to(load), factor.dtype()});
    }
    leaf_.accumulation->factors = factors;
  }

  static bool may_trap(const Atom& atom) {
    const bool divides = atom.kind == AtomKind::floor_div || atom.kind == AtomKind::mod;
    const auto inside = [](Dim dim) {
      return std::ranges::any_of(pleat::detail::terms_of(dim), [](const Term& term) {
        return std::ranges::any_of(term.factors, [](const Atom* factor) { return may_trap(*factor); });
      });
    };
    return (divides && !atom.right.literal()) || inside(atom.left) || inside(atom.right);
  }

  bool is_linear(const Term& term) const {
    int varying = 0;
    for (const Atom* factor : term.factors) {
      const bool varies = uses_any(factor->alone, axes_);
      if (may_trap(*factor) || (varies && !position_of(*factor, axes_))) return false;
      varying += varies ? 1 : 0;
    }
    return varying <= 1;
  }

  bool is_linear(Dim dim) const {
    return dim.is_known() &&
           std::ranges::all_of(pleat::detail::terms_of(dim), [&](const Term& term) { return is_linear(term); });
  }

  Form form_of(Dim dim) {
    const auto [entry, is_new] = forms_.try_emplace(dim, leaf_.forms.size());
    if (is_new) leaf_.forms.push_back(dim);
    return entry->second;
  }

  std::size_t access_to(const Expr& element) {
    Access access{number_of(element.as<Load>()->buffer), {}, {}};
    for (const Expr& index : element.operands()) {
      access.indices.push_back(is_linear(index.index()) ? Coordinate{form_of(index.index())}
                                                        : Coordinate{{}, emit(index).place});
    }
    if (!branches_.empty()) access.mask = mask(branches_.size() - 1).place;
    leaf_.accesses.push_back(std::move(access));
    return leaf_.accesses.size() - 1;
  }

  Value mask(std::size_t depth) {
    if (!branches_[depth].mask) {
      const Value condition = branches_[depth].condition;
      const Value own = branches_[depth].holds ? condition : apply(Primitive::logical_not, {condition});
      branches_[depth].mask = depth == 0 ? own : apply(Primitive::logical_and, {mask(depth - 1), own});
    }
    return *branches_[depth].mask;
  }

  Value emit_where(Value condition, bool holds, const Expr& expr) {
    branches_.push_back({condition, holds});
    const Value value = emit(expr);
    branches_.pop_back();
    return value;
  }

  Value converted(Value value, DType dtype) {
    if (value.dtype == dtype) return value;
    Convert step{{}, value.place, new_register(), value.dtype, dtype};
    step.converter.plan(value.dtype, dtype);
    program_.emplace_back(step);
    return {step.out, dtype};
  }

  Value run(const kernels::ElementLoop& loop, Span<Value> operands, DType dtype) {
    Apply step{loop};
    for (std::size_t k = 0; k < operands.size(); ++k) step.in[k] = converted(operands[k], loop.reads[k]).place;
    step.out = new_register();
    program_.emplace_back(step);
    return converted({step.out, loop.writes}, dtype);
  }

  Value apply(Primitive primitive, Span<Value> operands, bool is_divisor_safe = false) {
    const DType dtype = operands.front().dtype;
    if ((primitive == Primitive::divide || primitive == Primitive::modulo) && is_integer(dtype) && !is_divisor_safe) {
      Value flags = run(loop_of_traps<Delay>(dtype), operands, DType::boolean);
      if (!branches_.empty()) flags = apply(Primitive::logical_and, {mask(branches_.size() - 1), flags});
      program_.emplace_back(Trap{flags.place});
    }
    const kernels::ElementLoop loop = loop_of_primitive<Delay>(primitive, dtype);
    const DType result = facts_of(primitive).compares ? DType::boolean : dtype;
    const bool swaps = primitive == Primitive::greater || primitive == Primitive::greater_equal;
    return swaps ? run(loop, {operands[1], operands[0]}, result) : run(loop, operands, result);
  }

  Value uniform(const Tensor& value, DType dtype) {
    leaf_.uniforms.push_back({new_register(), kernels::cast<Delay>(value, dtype)});
    return {leaf_.uniforms.back().out, dtype};
  }

  Value emit(const Atom& atom) {
    if (atom.kind == AtomKind::floor_div && atom.right.literal() > 0 &&
        std::has_single_bit(to_index(atom.right.offset()))) {
      return apply(Primitive::shift_right,
                   {emit(atom.left), emit(Dim(std::countr_zero(to_index(atom.right.offset()))))});
    }
    constexpr std::array<Primitive, 5> of_kind{
        {{}, Primitive::divide, Primitive::modulo, Primitive::min, Primitive::max}};
    return apply(of_kind[static_cast<std::size_t>(atom.kind)], {emit(atom.left), emit(atom.right)},
                 atom.right.literal() > 0);
  }

  Value emit(Dim dim) {
    if (dim.literal()) return uniform(Tensor::scalar(dim.offset()), DType::i64);
    if (const auto found = indices_.find(dim); found != indices_.end()) return found->second;
    std::optional<Value> sum;
    const auto include = [&](std::optional<Value>& total, Primitive primitive, Value value) {
      total = total ? apply(primitive, {*total, value}) : value;
    };
    if (is_linear(dim)) {
      sum = {new_register(), DType::i64};
      program_.emplace_back(Count{form_of(dim), sum->place});
    } else if (dim.atom() != nullptr) {
      sum = emit(*dim.atom());
    } else {
      for (const Term& term : pleat::detail::terms_of(dim)) {
        std::optional<Value> part;
        if (term.coefficient != 1 || term.factors.empty()) part = emit(Dim(term.coefficient));
        for (const Atom* factor : term.factors) include(part, Primitive::multiply, emit(factor->alone));
        include(sum, Primitive::add, *part);
      }
    }
    if (branches_.empty()) indices_[dim] = *sum;
    return *sum;
  }

  Value emit_load(const Expr& expr) {
    std::pair<std::size_t, Dims> key{number_of(expr.as<Load>()->buffer), {}};
    for (const Expr& index : expr.operands()) key.second.push_back(index.index());
    if (const auto found = loads_.find(key); found != loads_.end()) return found->second;
    const Read step{access_to(expr), new_register()};
    program_.emplace_back(step);
    const Value value{step.out, expr.dtype()};
    if (branches_.empty() && std::ranges::all_of(key.second, &Dim::is_known)) loads_[key] = value;
    return value;
  }

  Value emit_operation(Primitive primitive, const Expr& expr) {
    for (std::size_t k = 0; k < 2 && primitive == Primitive::add && expr.dtype() == DType::f32; ++k) {
      if (!expr[k].is(Primitive::multiply)) continue;
      return run(loop_of_multiply_add<Delay>(), {emit(expr[k][0]), emit(expr[k][1]), emit(expr[1 - k])}, DType::f32);
    }
    const Value first = emit(expr[0]);
    if (expr.operands().size() == 1) return apply(primitive, {first});
    const bool is_lazy = primitive == Primitive::logical_and || primitive == Primitive::logical_or;
    return apply(primitive,
                 {first, is_lazy ? emit_where(first, primitive == Primitive::logical_and, expr[1]) : emit(expr[1])},
                 expr[1].index().literal() > 0);
  }

  Value emit(const Expr& expr) {
    const DType dtype = expr.dtype();
    return visit(
        expr,
        [&](const Literal& literal) {
          return uniform(visit(literal.number, [](const auto& number) { return Tensor::scalar(number); }), dtype);
        },
        [&](const Index& index) { return emit(index.value); },
        [&](const Variable& variable) -> Value {
          if (const auto found = lets_.find(variable.name.get()); found != lets_.end()) return found->second;
          leaf_.uniforms.push_back({new_register(), {}, positions_.at(variable.name.get())});
          return {leaf_.uniforms.back().out, dtype};
        },
        [&](const Load&) { return emit_load(expr); },
        [&](const Operation& operation) { return emit_operation(operation.primitive, expr); },
        [&](const Let& let) {
          const Value value = emit(expr[0]);
          lets_[let.variable.name.get()] = value;
          return emit(expr[1]);
        },
        [&](const Select&) {
          const Value condition = emit(expr[0]);
          return run(loop_of_select<Delay>(dtype),
                     {condition, emit_where(condition, true, expr[1]), emit_where(condition, false, expr[2])}, dtype);
        },
        // Only a cast is left.
        [&](const auto&) { return converted(emit(expr[0]), dtype); });
  }

  const Positions& positions_;
  Span<Iterator> axes_;
  Leaf leaf_;
  Program program_;
  std::vector<Branch> branches_;
  UniqueList<std::size_t> written_;
  HashMap<Dim, Form> forms_;
  // What is computed at all points, and can be used again.
  HashMap<Dim, Value> indices_;
  HashMap<std::pair<std::size_t, Dims>, Value> loads_;
  HashMap<const void*, Value> lets_;
};

}  // namespace pleat::loops::detail

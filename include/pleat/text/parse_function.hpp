// Reading one graph function.
#pragma once

#include "pleat/ir/builder.hpp"
#include "pleat/text/parse_tensors.hpp"
#include "pleat/text/parse_types.hpp"

namespace pleat::detail {

// What the functions of one file share.
struct TextFile {
  Lexer in;
  Module module;
  TensorData data{};
  HashMap<std::int64_t, OriginId> notes{};
  // Where each node was written.
  SideTable<NodeId, Token> places{};
  // The calls of functions that inference may reject. For a recursive one that shows only once its callee is read.
  std::vector<NodeId> lenient_calls{};

  // A reference such as `!3`, if there is one.
  OriginId note() {
    const Token first = in.peek();
    if (!in.accept("!")) return {};
    const auto found = notes.find(in.integer());
    if (found == notes.end()) in.error_at(first, "the file lacks these notes");
    return found != notes.end() ? found->second : OriginId();
  }

  // Reads `@domain::name/overload`.
  void global(Function& function) {
    in.expect("@");
    function.name = in.name();
    if (in.accept("::")) function.domain = std::exchange(function.name, in.name());
    if (in.accept("/")) function.overload = in.name();
  }
};

class FunctionParser {
 public:
  FunctionParser(TextFile& file, FunctionId function)
      : file_(file), in_(file.in), module_(file.module), builder_(module_, function), types_(in_, module_.context()) {}

  // From the parameters to the brace that opens the body.
  void read_head() {
    Function& function = module_.edit(builder_.function());
    const FunctionType signature{parameters(), result_type(), function.pure};
    function.type = builder_.types().get(signature);
    while (true) {
      if (in_.accept("opsets")) {
        in_.expect("(");
        in_.list(")", [&] {
          function.opsets.push_back(
              {std::string(canonical_domain(in_.string())), (in_.expect(":"), in_.number<int>())});
        });
      } else if (in_.accept("num_input")) {
        function.num_input = parenthesized([&] { return in_.number<std::size_t>(); });
      } else if (in_.accept("notes")) {
        function.origin = parenthesized([&] { return file_.note(); });
      } else if (const Token first = in_.peek(); in_.accept("defaults")) {
        in_.expect("(");
        function.defaults = attributes(")");
        if (!function.defaults.regions().empty()) in_.error_at(first, "a default cannot be a region");
      } else {
        break;
      }
    }
    states_result_ = std::exchange(met_result_type_, false);
    body_ = in_.peek();
  }

  void read_body() {
    in_.seek(body_);
    const NodeIds results = block();
    if (in_.failed()) return;
    const Type declared = module_[builder_.function()].type;
    builder_.finish(results);
    if (states_result_) module_.edit(builder_.function()).type = declared;
    file_.places[module_[builder_.region()].last] = last_return_;
  }

 private:
  // The left side of a binding.
  struct Target {
    Token place;
    std::string name{};
    // Empty for `_`.
    std::string spelling{};
    std::optional<Type> type{};
    OriginId note{};
    bool pinned = false;
  };

  // How the outermost node of an expression is made.
  struct Request {
    const Target* target = nullptr;
    std::size_t result_count = 1;
    bool unchecked = false;
  };

  template <class Read>
  auto parenthesized(Read read) -> decltype(read()) {
    in_.expect("(");
    auto value = read();
    in_.expect(")");
    return value;
  }

  Type result_type() { return (met_result_type_ = in_.accept("->")) ? types_.type() : Type(); }

  Target target() {
    Target made{.place = in_.peek(), .pinned = in_.accept("pinned")};
    if (!in_.accept("_")) {
      if (!in_.accept("%")) in_.expected("a binding such as %y = ..., or return");
      std::tie(made.name, made.spelling) = in_.label();
    }
    if (in_.accept(":")) made.type = types_.type();
    made.note = file_.note();
    return made;
  }

  // The notes after a value: those of a tensor's record, or else of the node.
  void annotate(NodeId id) {
    const OriginId note = file_.note();
    if (!note) return;
    Node& node = module_.edit(id);
    auto* constant = std::get_if<Constant>(&node.kind);
    (constant != nullptr ? constant->record : node.origin) = note;
  }

  void bind(const Target& to, NodeId id) {
    if (in_.failed()) return;
    if (!to.name.empty()) builder_.named(to.name, id);
    module_.edit(id).pinned = to.pinned;
    if (to.type) module_.edit(id).type = *to.type;
    if (to.note)
      (module_[id].as<Parameter>() != nullptr ? module_.edit(id).origin : module_.edit(id).declaration) = to.note;
    if (to.spelling.empty()) return;
    NodeId& entry = values_[to.spelling];
    if (entry == id) return;
    if (entry && module_.region_of(entry) == module_.region_of(id))
      in_.error_at(to.place, "%", to.spelling, " is defined twice");
    hidden_.emplace_back(to.spelling, std::exchange(entry, id));
  }

  std::vector<Type> parameters() {
    std::vector<Type> all;
    in_.expect("(");
    in_.list(")", [&] {
      const Target to = target();
      const Tensor initial = in_.accept("=") ? parse_tensor(in_, file_.data) : Tensor();
      const NodeId id = builder_.insert(at(to.place, Parameter{initial, file_.note()}), {});
      file_.places[id] = to.place;
      bind(to, id);
      all.push_back(module_[id].type);
    });
    return all;
  }

  // Runs `read()` with a scope of its own for values and symbols.
  template <class Read>
  NodeIds scoped(Read read) {
    const auto symbols = types_.scope();
    const ScopeGuard values(hidden_, [this](const auto& entry) { values_[entry.first] = entry.second; });
    return read();
  }

  // True if another region may open here.
  bool has_room() {
    int depth = 0;
    for (RegionId region = builder_.region(); region; region = module_[region].parent) ++depth;
    if (depth > limits::nesting) in_.error("regions are nested more than ", limits::nesting, " deep");
    return !in_.failed();
  }

  RegionId region(bool has_parameters) {
    const auto read = [&] {
      if (has_parameters) parameters();
      return block();
    };
    return has_room() ? builder_.nested([&] { return scoped(read); }) : RegionId();
  }

  NodeIds block() {
    module_.edit(builder_.region()).origin = file_.note();
    in_.expect("{");
    while (!in_.failed() && !in_.at("return")) {
      if (!in_.accept("dataflow")) {
        binding();
        continue;
      }
      in_.expect("{");
      builder_.set_dataflow(true);
      while (!in_.failed() && !in_.accept("}")) binding();
      builder_.set_dataflow(false);
    }
    const Token place = in_.next();
    NodeIds results;
    std::vector<ResultLabel> labels;
    in_.list("}", [&] {
      results.push_back(expression({}));
      if (!in_.accept("as")) return;
      labels.resize(results.size());
      labels.back() = {module_.context().intern(in_.string()), file_.note()};
    });
    if (!labels.empty()) labels.resize(results.size());
    for (std::size_t i = 0; i < labels.size() && !in_.failed(); ++i) {
      if (labels[i].name.data() == nullptr) labels[i].name = module_[results[i]].name;
    }
    module_.edit(builder_.region()).labels = std::move(labels);
    last_return_ = place;
    return results;
  }

  void binding() {
    SmallVector<Target, 1> targets = {target()};
    while (in_.accept(",")) targets.push_back(target());
    in_.expect("=");
    const std::uint32_t first_new = module_.node_limit();
    NodeId id = expression({targets.size() == 1 ? targets.data() : nullptr, targets.size(), in_.accept("unchecked")});
    if (in_.failed()) return;
    if (targets.size() == 1 && id.index < first_new) id = add(targets.front().place, Alias{}, {id});
    annotate(id);
    if (targets.size() == 1) return bind(targets.front(), id);
    if (id.index >= first_new && may_know_more(module_[id]) &&
        std::ranges::any_of(targets, [](const Target& to) { return to.type.has_value(); })) {
      auto fields = to<std::vector<Type>>(result_types(module_[id].type, targets.size()));
      for (std::size_t i = 0; i < std::min(fields.size(), targets.size()); ++i)
        fields[i] = targets[i].type.value_or(fields[i]);
      module_.edit(id).type = builder_.types().tuple(fields);
    }
    for (std::uint32_t i = 0; i < targets.size(); ++i) {
      if (targets[i].spelling.empty()) continue;
      const NodeId field = add(targets[i].place, Projection{i}, {id});
      if (field) module_.edit(field).origin = module_[id].origin;
      bind(targets[i], field);
    }
  }

  Node at(const Token& place, NodeKind kind) {
    return {.kind = std::move(kind), .origin = module_.add_origin(in_.position_of(place))};
  }

  NodeId add(const Token& place, NodeKind kind, Span<NodeId> operands = {}, bool unchecked = false) {
    if (in_.failed()) return {};
    Node node = at(place, std::move(kind));
    const std::string problem = update_type(module_, node, operands);
    const bool is_lenient = unchecked || attributes_in(node.kind).has_references();
    if (!problem.empty() && !is_lenient) {
      const auto* call = node.as<Call>();
      in_.error_at(place, call != nullptr ? escaped(to_string(*call->op)) + ": " : "", problem);
    }
    const NodeId id = builder_.insert(std::move(node), operands);
    if (is_lenient && module_[id].as<Apply>() != nullptr) file_.lenient_calls.push_back(id);
    file_.places[id] = place;
    return id;
  }

  NodeId expression(const Request& request) {
    return in_.nested([&] {
      const Token first = in_.peek();
      NodeId id = primary(request);
      while (in_.at("(") || in_.at("<") || in_.at("[")) {
        const Token bracket = in_.next();
        if (bracket.text == "[" && in_.at(Token::Kind::number)) {
          const auto index = in_.number<std::uint32_t>();
          in_.expect("]");
          id = add(bracket, Projection{index}, {id}, request.unchecked);
        } else {
          in_.seek(bracket);
          id = call(first, Apply{}, {id}, request);
        }
      }
      return id;
    });
  }

  template <class Kind>
  NodeId call(const Token& place, Kind kind, NodeIds operands, const Request& request) {
    if (in_.accept("<")) kind.attributes = attributes(">");
    if (in_.accept("[")) kind.type_arguments = builder_.types().tuple(types_.types("]"));
    in_.expect("(");
    in_.list(")", [&] { operands.push_back(in_.accept("_") ? NodeId() : expression({})); });
    kind.result_count = static_cast<std::uint32_t>(request.result_count);
    if (in_.accept("#")) kind.result_count = in_.number<std::uint32_t>();
    if (kind.result_count > limits::results) in_.error_at(place, "a call has at most ", limits::results, " results");
    return add(place, std::move(kind), operands, request.unchecked);
  }

  NodeId primary(const Request& request) {
    const Token first = in_.peek();
    if (in_.accept("%")) return variable(first);
    if (in_.at("@")) return global(first);
    if (in_.accept("(")) {
      NodeIds fields;
      in_.list(")", [&] { fields.push_back(expression({})); });
      return add(first, Tuple{}, fields);
    }
    if (dtype_named(first.text)) return add(first, constant());
    if (in_.at("fn") || in_.at("impure") || in_.at("force_pure")) return lambda(first, request.target);
    if (in_.accept("if")) {
      const NodeId condition = expression({});
      return add(first, If{region(false), (in_.expect("else"), region(false))}, {condition}, request.unchecked);
    }
    if (in_.accept("shape")) return in_.expect("("), add(first, ShapeLiteral{to<std::vector<Dim>>(types_.dims(")"))});
    if (in_.accept("scalar")) return add(first, scalar());
    if (in_.accept("operator")) return add(first, OperatorValue{parenthesized([&] { return read_operator(); })});
    if (in_.accept("extern")) {
      return add(first, parenthesized([&] {
                   return External{module_.context().intern(in_.string()), (in_.expect(","), types_.type())};
                 }));
    }
    if (in_.accept("match_cast")) {
      const auto [value, type] = parenthesized([&] {
        return std::pair<NodeId, Type>{expression({}), (in_.expect(","), types_.type())};
      });
      return add(first, MatchCast{type}, {value});
    }
    if (in_.at(Token::Kind::word) ? is_keyword(first.text) : !in_.at(Token::Kind::string))
      in_.expected("an expression");
    return call(first, Call{read_operator()}, {}, request);
  }

  Constant constant() {
    // Budgets are a share of the module's size, so one repeated element must not count as any number of them.
    constexpr std::int64_t most = 1 << 20;
    Constant made{parse_tensor(in_, file_.data)};
    if (!in_.failed() && !made.value.is_contiguous() && stored_size(made.value) > most) made.stored_bytes = most;
    return made;
  }

  NodeId variable(const Token& place) {
    const std::string spelling = in_.label().second;
    const auto found = values_.find(spelling);
    if (found != values_.end() && found->second) return found->second;
    in_.error_at(place, "%", spelling,
                 found != values_.end() ? " is no longer in scope" : " is not defined before this use");
    return {};
  }

  NodeId global(const Token& place) {
    Function named;
    file_.global(named);
    const FunctionId id = module_.find(qualified_name(named));
    if (!id) in_.error_at(place, "there is no function ", in_quotes(qualified_name(named)));
    return add(place, Global{id});
  }

  Scalar scalar() {
    Scalar made;
    if (in_.accept("<")) {
      made.dtype = types_.dtype();
      in_.expect(">");
    }
    in_.expect("(");
    is_floating(made.dtype) ? made.value = std::bit_cast<double>(parse_bits(in_, DType::f64))
                            : made.value = types_.dim();
    in_.expect(")");
    return made;
  }

  NodeId lambda(const Token& place, const Target* to) {
    const Lambda kind{{}, !in_.accept("impure"), in_.accept("force_pure")};
    in_.expect("fn");
    if (!has_room()) return {};
    bool states_result = false;
    const NodeId id = builder_.insert_lambda(at(place, kind), [&](NodeId self) {
      if (to != nullptr) bind(*to, self);
      return scoped([&] {
        module_.edit(self).type = builder_.types().get(FunctionType{parameters(), result_type(), kind.pure});
        states_result = met_result_type_;
        return block();
      });
    });
    if (!states_result && !in_.failed()) update_type(module_, module_.edit(id), {});
    file_.places[id] = place;
    return id;
  }

  const Operator* read_operator() {
    std::string domain;
    std::string name = in_.name();
    if (in_.accept("::")) domain = canonical_domain(std::exchange(name, in_.name()));
    if (in_.accept("^")) return &module_.context().find(domain, name, in_.number<int>());
    Function& function = module_.edit(builder_.function());
    if (!function.opset(domain)) function.opsets.push_back({domain, implied_opset(domain)});
    return &module_.context().find(domain, name, *function.opset(domain));
  }

  Attributes attributes(std::string_view close) {
    std::vector<Attribute> items;
    in_.list(close, [&] {
      items.push_back({in_.name(), (in_.expect("="), in_.nested([&] { return attribute_value(); }))});
    });
    return in_.failed() ? Attributes() : Attributes(std::move(items));
  }

  bool at_real() {
    const Token first = in_.peek();
    in_.accept("-");
    const bool is_real =
        in_.at("inf") || in_.at("nan") || in_.at("bits") ||
        (in_.at(Token::Kind::number) && in_.peek().text.find_first_of(".eE") != std::string_view::npos);
    in_.seek(first);
    return is_real;
  }

  float real() { return std::bit_cast<float>(static_cast<std::uint32_t>(parse_bits(in_, DType::f32))); }

  AttributeValue attribute_value() {
    if (in_.at(Token::Kind::string)) return in_.string();
    if (in_.accept("$")) return AttributeReference{in_.name(), in_.accept(":") ? in_.name() : ""};
    if (in_.accept("opaque")) return OpaqueAttribute{in_.string()};
    if (in_.accept("type")) return types_.type();
    if (in_.accept("region")) return region(true);
    if (dtype_named(in_.peek().text)) return parse_tensor(in_, file_.data);
    if (in_.at("[") || in_.at("floats") || in_.at("strings") || in_.at("regions")) return attribute_list();
    return at_real() ? AttributeValue(real()) : in_.integer();
  }

  // Its kind is that of its first item, unless a word in front says it.
  AttributeValue attribute_list() {
    const std::string_view kind = in_.at("[") ? "" : in_.next().text;
    in_.expect("[");
    const auto all = [&]<class List>(List items, auto read_item) -> AttributeValue {
      in_.list("]", [&] { items.push_back(read_item()); });
      return items;
    };
    if (kind == "floats" || at_real()) return all(std::vector<float>(), [&] { return real(); });
    if (kind == "strings" || in_.at(Token::Kind::string))
      return all(std::vector<std::string>(), [&] { return in_.string(); });
    if (kind.empty() && !in_.at("region")) return all(Ints(), [&] { return in_.integer(); });
    return all(std::vector<RegionId>(), [&] { return in_.expect("region"), region(true); });
  }

  TextFile& file_;
  Lexer& in_;
  Module& module_;
  Builder builder_;
  TypeParser types_;
  HashMap<std::string, NodeId> values_;
  // What each name meant before the open regions defined it.
  std::vector<std::pair<std::string, NodeId>> hidden_;
  Token body_;
  Token last_return_;
  bool met_result_type_ = false;
  bool states_result_ = false;
};

}  // namespace pleat::detail

// The items of a file in the text format, and the order in which they are read.
#pragma once

#include <boost/beast/core/detail/base64.hpp>

#include "pleat/analysis/call_graph.hpp"
#include "pleat/ir/kernel_function.hpp"
#include "pleat/text/parse_function.hpp"
#include "pleat/text/parse_kernel.hpp"

namespace pleat {
namespace detail {

// Goes over a file three times: for its names and appendix, for the heads of its functions, and for their bodies. Those
// come callees first, so that a return type can be left out.
class ModuleParser {
 public:
  ModuleParser(Context& context, std::string_view text, std::string_view file)
      : file_{{text, context.intern(file)}, Module(context)} {}

  Result<Module> read(VerifyOptions options) {
    read_version();
    while (!in_.at(Token::Kind::end)) read_item();
    if (module_note_) {
      in_.seek(*module_note_);
      module_.set_origin(file_.note());
    }
    for (const FunctionId id : module_.functions()) {
      Item& item = items_[id.index];
      if (!item.head || in_.failed()) continue;
      in_.seek(*item.head);
      item.parser = std::make_unique<FunctionParser>(file_, id);
      item.parser->read_head();
    }
    for (const FunctionGroup& group :
         connected_groups(module_.functions(), [&](FunctionId id) { return mentioned_by(id); })) {
      for (const FunctionId id : group.members) {
        if (const auto parser = std::move(items_[id.index].parser); parser && !in_.failed()) parser->read_body();
      }
    }
    for (const NodeId id : file_.lenient_calls) {
      if (!in_.failed() && !infer_type(module_, module_[id].kind, module_.operands(id)))
        module_.edit(id).unchecked = true;
    }
    if (const auto defect = in_.failed() ? std::nullopt : find_defect(module_, options)) {
      const Token place = file_.places.get(defect->node);
      in_.error_at(place.kind != Token::Kind::end ? place : items_[defect->function.index].name, defect->cause);
    }
    return in_.failed() ? Result<Module>(in_.failure()) : std::move(module_);
  }

 private:
  struct Item {
    Token name;
    std::optional<Token> head{};
    std::vector<std::string> mentions{};
    std::unique_ptr<FunctionParser> parser{};
  };

  void read_version() {
    if (!in_.accept("pleat")) in_.expected(str("the line \"pleat ", text_format_version, "\" at the start"));
    const Token place = in_.peek();
    if (const std::int64_t version = in_.integer(); version != text_format_version) {
      in_.error_at(place, "the file has format version ", version, ", and this pleat reads version ",
                   text_format_version);
    }
  }

  void read_item() {
    const Token first = in_.peek();
    if (in_.accept("module")) {
      module_note_ = in_.peek();
      in_.expect("!");
      in_.integer();
    } else if (in_.accept("!") || in_.accept("&")) {
      const std::int64_t number = in_.integer();
      in_.expect("=");
      const bool is_new = first.text == "!" ? file_.notes.emplace(number, read_notes()).second
                                            : file_.data.emplace(number, read_data()).second;
      if (!is_new) in_.error_at(first, first.text, number, " is defined twice");
    } else {
      read_function();
    }
  }

  OriginId read_notes() {
    std::vector<Note> notes;
    in_.expect("{");
    in_.list("}", [&] { notes.push_back({in_.name(), (in_.expect("="), in_.string())}); });
    return module_.add_origin(std::make_shared<const std::vector<Note>>(std::move(notes)));
  }

  std::shared_ptr<const std::string> read_data() {
    if (!in_.at(Token::Kind::string)) return in_.expected("a string of base64"), nullptr;
    const Token token = in_.next();
    const std::string_view digits = token.text.substr(1, token.text.find_last_not_of('=', token.text.size() - 2));
    const auto bytes = std::make_shared<std::string>(digits.size() / 4 * 3 + 2, '\0');
    const auto [written, taken] = boost::beast::detail::base64::decode(bytes->data(), digits.data(), digits.size());
    if (taken != digits.size()) in_.error_at(token, "the data is not base64");
    bytes->resize(written);
    return bytes;
  }

  void read_function() {
    Function function;
    while (in_.at("public") || in_.at("pinned") || in_.at("impure") || in_.at("force_pure")) {
      const std::string_view flag = in_.next().text;
      function.is_public |= flag == "public";
      function.pinned |= flag == "pinned";
      function.pure &= flag != "impure";
      function.force_pure |= flag == "force_pure";
    }
    const bool is_external = in_.accept("extern");
    const bool is_kernel = !is_external && in_.accept("kernel");
    if (!is_external && !is_kernel && !in_.accept("fn")) in_.expected("a function");
    Item item{in_.peek()};
    file_.global(function);
    if (module_.find(qualified_name(function))) in_.error_at(item.name, "the function is defined twice");
    if (is_external) {
      in_.expect(":");
      function.type = TypeParser(in_, module_.context()).type();
    } else if (is_kernel) {
      function.kernel = KernelParser(in_).read();
      if (function.kernel) function.type = kernel_type(module_.context(), *function.kernel);
    } else {
      item.head = in_.peek();
      skim(item);
    }
    if (in_.failed()) return;
    module_.add_function(std::move(function));
    items_.push_back(std::move(item));
  }

  // Moves past a function. Where its brackets do not pair up, it stops at the next one, and reading it finds the cause.
  void skim(Item& item) {
    int parentheses = 0;
    int braces = 0;
    while (!in_.at(Token::Kind::end)) {
      if (in_.at("@")) {
        Function named;
        file_.global(named);
        item.mentions.push_back(qualified_name(named));
        continue;
      }
      const Token token = in_.next();
      if (token.text == "fn" && in_.at("@")) return in_.seek(token);
      if (braces == 0) parentheses += token.text == "(" ? 1 : token.text == ")" ? -1 : 0;
      if (parentheses > 0) continue;
      if (token.text == "{") ++braces;
      if (token.text == "}" && --braces <= 0) return;
    }
  }

  FunctionIds mentioned_by(FunctionId id) const {
    FunctionIds found;
    for (const std::string& name : items_[id.index].mentions) {
      if (const FunctionId callee = module_.find(name)) found.push_back(callee);
    }
    return found;
  }

  TextFile file_;
  Lexer& in_ = file_.in;
  Module& module_ = file_.module;
  std::vector<Item> items_;
  std::optional<Token> module_note_;
};

}  // namespace detail

PLEAT_DECL Result<Module> parse_text(Context& context, std::string_view text, std::string_view file,
                                     VerifyOptions options) {
  return detail::ModuleParser(context, text, file).read(options);
}

PLEAT_DECL Result<Type> parse_type(Context& context, std::string_view text, Span<const Atom*> known) {
  detail::Lexer in(text, "type");
  detail::TypeParser parser(in, context);
  for (const Atom* symbol : known) parser.declare(*symbol);
  const Type type = parser.type();
  if (!in.at(detail::Token::Kind::end)) in.expected("the end");
  return in.failed() ? Result<Type>(in.failure()) : type;
}

}  // namespace pleat

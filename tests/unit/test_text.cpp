// The text format, Graphviz and the interpreter.
#include <random>

#include "text_fixture.hpp"

namespace {

// Version 1 of the format, with every construct in it. It must always read, and read as it does now.
constexpr std::string_view stored_text = R"(pleat 1
module !1

extern @log: impure (*) -> stated

pinned fn @local::scale/v2(%x: Any) -> Any opsets("":18) defaults(alpha=0.5) notes(!2) {
  %y = LeakyRelu<alpha=$alpha:float>(%x)
  return %y
}

public impure fn @main(%x: f32[n<1:>,4] !2, %w: f32[2] = f32[2]{1.0,-0.0} !2, %k: Prim(i64=k), %s: Shape[?,?] as s, %far: f16[*] shaped s on("cuda",1,"global") over([2],[0,1],[_]), %list: Sequence(Optional(?[*]))) -> (f32[n,?], Any) opsets("":18, "custom":1) num_input(1) !2 {
  dataflow {
    %a: f32[n,2] !2, _: f32[n,2] = Split<axis=1, num_outputs=2>(%x) !2
    %a'1: i64[2]<n,4> = Shape^13(%x)
  }
  pinned %"two words" = match_cast(%x, f32[m,floordiv(k+1,2)])
  %größe = shape(2*n-1,min(n,m))
  %1 = u4[33]{&1} !2
  %f = force_pure fn(%v: f32[j]) -> f32[j] {
    %2: f32[j] = %f(%v)
    return %2
  }
  %3: f32[2] = @log[f32[2]](scalar(k), scalar<f32>(1.5), operator(Neg), extern("g", (f32[t]) -> f32[t]), (%f, %größe))
  %t = unchecked custom::"if"<ints=[1, -2], floats=[nan, -inf, bits(2143289345)], none=floats[], texts=["\x0a\"", "é"], type=type f32[?], tensor=c64[]{(1.0,2.0)}, raw=opaque "\xff", body=region(%i: i64[]) {
    return %i
  }>(_, bf16[2,2]{all 1.5}, string[1]{"a"}, bool[2]{true,false}, f32[9]{unavailable})#3
  %p: Any = %t[2]
  %y: f32[n,?1] = if scalar<bool>(1) {
    return %x
  } else {
    return %a
  }
  %z: f32[n,?1] = %y
  return %z as "out" !2, %p as "other"
}

!1 = {ir_version="8"}
!2 = {name="a note", meta.key="value"}

&1 = "AAECAwQFBgcICQoLDA0ODwE="
)";

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string changed;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size())) {
    changed.append(text.substr(0, at)).append(to);
  }
  return changed.append(text);
}

std::string reprinted(std::string_view text) {
  pl::Context context{all_operators()};
  const auto module = pl::parse_text(context, text, "file.pleat");
  return module ? pl::to_text(*module) : module.reason();
}

}  // namespace

TEST_CASE("a file of format version 1 reads, and prints as it was") { CHECK(reprinted(stored_text) == stored_text); }

TEST_CASE("line endings, a byte-order mark, tabs, wide spaces and comments change nothing") {
  CHECK(reprinted(replaced(stored_text, "\n", "\r\n")) == stored_text);
  CHECK(reprinted(replaced(stored_text, "\n", " // caf\xe9 { \"\r")) == stored_text);
  CHECK(reprinted("\xef\xbb\xbf\n\n" + replaced(stored_text, "  ", "\t\xc2\xa0\xe3\x80\x80")) == stored_text);
  CHECK_MENTIONS(reprinted(std::string("\xff\xfep\0l\0", 6)), "UTF-16");
  CHECK_MENTIONS(reprinted(replaced(stored_text, "größe", "gr\xf6\xdf")), "not UTF-8");
}

TEST_CASE("an error gives the file, the line, the column and the line itself") {
  const std::string text = "pleat 1\nfn @f(%größe: f32[2], %i: i32[2]) {\n\t%é = Add(%größe %i)\n  return %é\n}";
  const std::string message =
      "file.pleat:3:18: expected \",\" or \")\", but found \"%\"\n %é = Add(%größe %i)\n                 ^";
  CHECK(reprinted(text) == message);
  CHECK(reprinted("\xef\xbb\xbf" + replaced(text, "\n", "\r\n")) == message);
  CHECK(reprinted(replaced(text, "e %i", "e, %i")).starts_with("file.pleat:3:7: Add: "));
  CHECK(reprinted(replaced(text, "Add(%größe %i)", "shape(n)")).starts_with("file.pleat:3:7: the symbol \"n\""));
  CHECK_MENTIONS(reprinted(""), "1:1: expected the line \"pleat 1\"");
  CHECK_MENTIONS(reprinted("pleat 2"), "format version 2");
  for (const auto& [source, cause] :
       std::vector<std::pair<std::string, const char*>>{{"Ad(%x, %x)", "Ad: the operator is unknown"},
                                                        {"u8[]{256}", "does not fit u8"},
                                                        {"i4[]{-9}", "does not fit i4"},
                                                        {"f16[]{1e6}", "does not fit f16"},
                                                        {"f32[3]{1.0}", "expected 3 elements"},
                                                        {"f32[-1]{}", "negative size"},
                                                        {"f32[2]{&9}", "lacks this tensor's data"},
                                                        {"shape(1/0)", "divides by zero"},
                                                        {"\"open", "does not end"},
                                                        {"match_cast(%x, f32[-1])", "an unknown one is written ?"},
                                                        {R"(string[]{"\q"})", "escape"},
                                                        {std::string(100000, '('), "nested more than"},
                                                        {"i64[]{99999999999999999999}", "out of range"}}) {
    CHECK_MENTIONS(complaint("fn @f(%x: f32[2]) { return " + source + " }"), cause);
  }
}

TEST_CASE("a damaged file is read or refused, and never crashes") {
  std::mt19937 random(7);
  int refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string text(stored_text);
    const std::size_t at = random() % text.size();
    if (round % 3 == 0) text.resize(at);
    if (round % 3 == 1) text.erase(at, 1 + random() % 6);
    if (round % 3 == 2) text.insert(at, stored_text.substr(random() % text.size(), 1 + random() % 6));
    const std::string once = reprinted(text);
    refused += once.starts_with("file.pleat:") ? 1 : 0;
    if (!once.starts_with("file.pleat:")) CHECK(reprinted(once) == once);
  }
  CHECK(refused > 300);
}

TEST_CASE("the elements of every type read back with the same bits") {
  std::mt19937 random(1);
  for (std::int64_t number = 1; pl::dtype_from_number(number) != DType::unknown; ++number) {
    const DType dtype = pl::dtype_from_number(number);
    if (dtype == DType::string) continue;
    Program p;
    pl::NodeIds constants;
    for (std::int64_t round = 0; round < 40; ++round) {
      const auto bytes = std::make_shared<std::vector<std::uint8_t>>(16 * 40);
      std::ranges::generate(*bytes, [&] { return random() % 4 == 0 ? 255 : static_cast<std::uint8_t>(random()); });
      constants.push_back(
          p.b.constant(pl::Tensor::borrow(dtype, {round}, bytes->data(), bytes, pl::Tensor::Packing::packed)));
    }
    p.b.finish(constants);
    CHECK_MESSAGE(structurally_equal(*pl::parse_text(p.context, to_text(p.module)), p.module), to_string(dtype));
  }
}

TEST_CASE("users' text stays text, in the text format and in Graphviz") {
  for (const std::string name :
       {"a\"b\\", "x\n}\nfn @evil() {", "\xff\xc3", "return", "7", "x'1", "a b", "\xc2\xa0", "&lt;<b>", "名前"}) {
    pl::Context context{all_operators()};
    pl::Module module(context);
    pl::Builder b(module, pl::Function{.name = name, .domain = name, .overload = name, .pure = false});
    const NodeId x = b.parameter(name, context.types().tensor(DType::f32, {context.dims().symbol(name)}));
    b.finish({b.named(name, b.add(pl::Call{&context.find(name, name, 1), {{name, name}}}, {x}))});
    const std::string text = to_text(module);
    const auto read = pl::parse_text(context, text);
    REQUIRE_MESSAGE(static_cast<bool>(read), read.reason());
    CHECK(structurally_equal(*read, module));
    CHECK(to_text(*read) == text);
    CHECK(std::ranges::count(text, '\n') == 6);
    const std::string bare = replaced(replaced(to_graphviz(module), "\\\\", ""), "\\\"", "");
    CHECK(std::ranges::count(bare, '"') == 8);
    CHECK_FALSE(mentions(bare, "&lt;"));
  }
}

TEST_CASE("a symbol that two branches define reads back as two") {
  Text text(
      "public fn @main(%x: f32[?], %c: Prim(bool)) { return if %c { %a = match_cast(%x, f32[n]) return () } else { %b "
      "= match_cast(%x, f32[n]) return () } }");
  text.module.edit(text.node("b")) = text.module[text.node("a")];
  CHECK(structurally_equal(text.module, *pl::parse_text(text.context, to_text(text.module))));
}

TEST_CASE("the interpreter runs calls, closures, branches, casts and the host's functions") {
  Text text(R"(
    extern @log: impure (*) -> ()
    fn @adder(%k: f32[n]) { return fn(%x: f32[n]) { return (Add(%x, %k), shape(n+1)) } }
    impure fn @count(%i: i64[]) -> i64[] {
      _ = @log(%i)
      return if Greater(%i, i64[]{0}) { return Add(%i, @count(Sub(%i, i64[]{1}))) } else { return %i }
    }
    public impure fn @main(%x: f32[?], %k: f32[?] = f32[2]{10.0,20.0}) {
      %add = @adder(%k)
      %y = match_cast(%x, f32[m])
      return %add(%y), @count(i64[]{3}), operator(Neg)(pleat::shape_to_tensor(pleat::shape_of(%y))), scalar(m*m)
    })");
  CHECK_MENTIONS(text.interpret({floats({1, 2})}), "nothing defines \"log\"");
  std::string log;
  text.context.add_external("log", [&](pl::Span<pl::Value> arguments) {
    log += pl::str(to_ints(arguments[0].tensor())->front());
    return pl::as_one_value({});
  });
  CHECK(text.interpret({floats({1, 2})}) == "(f32[2]{11.0,22.0}, shape(3)), i64[]{6}, i64[1]{-2}, 4");
  CHECK(log == "3210");
  CHECK_MENTIONS(text.interpret({floats({1, 2, 3})}), "does not have the parameter's type");
  CHECK_MENTIONS(text.interpret({}), "the argument is missing");
  CHECK_MENTIONS(text.interpret({pl::Tensor::scalar(1.0F)}), "does not have the parameter's type");
}

TEST_CASE("deep recursion needs no deep stack, and endless recursion meets the work budget") {
  const Text text(R"(
    public fn @main(%i: i64[]) -> i64[] {
      return if Equal(%i, i64[]{0}) { return %i } else { return @main(Sub(%i, i64[]{1})) }
    })");
  CHECK(text.interpret({pl::Tensor::scalar<std::int64_t>(5000)}) == "i64[]{0}");
  const auto endless =
      pl::Interpreter(text.module, {.max_work = 1 << 20}).run(text.function(), {pl::Tensor::scalar<std::int64_t>(-1)});
  CHECK_MENTIONS(endless.reason(), "work budget");
}

TEST_CASE("reals are read the same without the standard library's from_chars") {
  constexpr auto invalid = std::errc::invalid_argument;
  constexpr auto out_of_range = std::errc::result_out_of_range;
  const auto check = [](std::string_view text, auto wanted, std::errc problem = {}) {
    INFO(text);
    decltype(wanted) value = 0;
    decltype(wanted) usual = 0;
    CHECK(pl::detail::read_real_with_strtod(text, value) == problem);
    CHECK(pl::read_number(text, usual) == problem);
    if (problem != std::errc()) return;
    CHECK(identical(pl::Tensor::scalar(value), pl::Tensor::scalar(wanted)));
    CHECK(identical(pl::Tensor::scalar(usual), pl::Tensor::scalar(wanted)));
  };
  check("0.1", 0.1);
  check("-0.0", -0.0);
  check(".5E+1", 5.0);
  check("12.", 12.0);
  check("0e99999999999999999999", 0.0);
  check("4.9e-324", 4.9e-324);
  check("-Infinity", -std::numeric_limits<double>::infinity());
  check("nan", std::numeric_limits<float>::quiet_NaN());
  // Rounding this to a double first would give 1.
  check("1.00000005960464477540", 1.0000001F);
  for (const char* text : {"", "-", ".", "+1", " 1", "1 ", "1e", "1e+", "e1", "0x1", "1,5", "1.2.3", "--1", "info"}) {
    check(text, 0.0, invalid);
  }
  for (const char* text : {"1e39", "-1e39", "1e-50", "1e99999999999999999999"}) check(text, 0.0F, out_of_range);
}

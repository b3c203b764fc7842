#include <fstream>

#include "fixture.hpp"
#include "pleat/onnx/save.hpp"
#include "pleat/ops/control.hpp"

namespace fs = std::filesystem;

namespace {

struct Folder {
  fs::path path = fs::temp_directory_path() / pl::str("pleat-test-", std::random_device()());
  Folder() { fs::create_directory(path); }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { fs::remove_all(path); }
};

void build_with_weight(Program& p) {
  const NodeId x = p.b.parameter("x", p.f32({p.n, 500}));
  p.b.finish({p.b.call(ox::Add{}, {x, p.b.call(ox::Neg{}, {p.b.named("w", p.ramp({500}))})})});
}

}  // namespace

TEST_CASE("a built module is written and read back") {
  Program p;
  pl::Builder local(p.module, pl::Function{.name = "Halves", .domain = "local"});
  const NodeId halves = local.call(ox::Split{.num_outputs = 2}, {local.parameter("v", {})}, 2);
  const pl::FunctionId function = local.finish({local.project(halves, 0), local.project(halves, 1)});

  const NodeId x = p.b.parameter("x", p.f32({p.n}));
  const NodeId flag = p.b.parameter("x", p.context.types().tensor(DType::boolean, {}), pl::Tensor::scalar(true));
  const NodeId chosen = p.b.branch(
      flag,
      [&] {
        return p.b.call(ox::LeakyRelu{{}, 3}, {x});
      },
      [&] { return p.b.call(ox::ConstantOfShape{pl::Tensor::vector<float>({2})}, {p.b.call(ox::Shape{}, {x})}); });
  p.b.finish({p.b.project(p.b.apply(function, {chosen}, 2), 1)});
  const std::string bytes = ox::serialize(p.module);
  const pl::Module loaded = ox::parse(p.context, bytes);
  pl::verify(loaded);
  CHECK(pl::count_operators(loaded) == p.counts());
  CHECK(mentions(to_string(loaded), "LeakyRelu<alpha=3.0>(%x)"));
  CHECK(structurally_equal(loaded, ox::parse(p.context, ox::serialize(loaded))));
}

TEST_CASE("what ONNX cannot hold is refused by name, and no file is left") {
  const Folder folder;
  Program p;
  p.b.finish({p.b.named("checked", p.b.add(pl::MatchCast{p.f32({2})}, {p.b.parameter("x", p.f32({p.n}))}))});
  CHECK(mentions(error_of([&] { ox::save(p.module, folder.path / "m.onnx"); }), "\"checked\""));
  CHECK(fs::is_empty(folder.path));
}

TEST_CASE("weights are read in place, and outlive their module") {
  Program p;
  build_with_weight(p);
  const Folder folder;
  ox::save(p.module, folder.path / "m.onnx");
  pl::Tensor weight;
  {
    const pl::Module loaded = ox::load(p.context, folder.path / "m.onnx");
    for_each_node(loaded,
                  [&](NodeId id) { weight = loaded[id].name == "w" ? pl::constant_value(loaded, id) : weight; });
  }
  // A copy would not see the file change.
  std::fstream file(folder.path / "m.onnx", std::ios::in | std::ios::out | std::ios::binary);
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  file.seekp(static_cast<std::streamoff>(bytes.find(pl::raw_bytes(weight).bytes))).put(1).flush();
  CHECK(pl::raw_bytes(weight).bytes.front() == 1);
}

TEST_CASE("a model over the size limit moves its weights to a data file") {
  Program p;
  build_with_weight(p);
  const Folder folder;
  const ox::Saved saved = ox::save(p.module, folder.path / "m.onnx", {.max_model_bytes = 1500});
  CHECK(saved.data_file == folder.path / "m.onnx.data");
  CHECK(fs::file_size(saved.data_file) == 2000);
  CHECK(fs::file_size(folder.path / "m.onnx") < 1500);
  pl::Module loaded = ox::load(p.context, folder.path / "m.onnx");
  CHECK(structurally_equal(loaded, ox::parse(p.context, ox::serialize(p.module))));
  CHECK(structurally_equal(loaded, ox::parse(p.context, ox::serialize(loaded))));

  SUBCASE("F11: without that file it is an error, or by option a weight that is never folded") {
    fs::rename(saved.data_file, folder.path / "aside");
    CHECK(mentions(error_of([&] { ox::load(p.context, folder.path / "m.onnx"); }), "\"m.onnx.data\" cannot be read"));
    pl::Module partial = ox::load(p.context, folder.path / "m.onnx", {.allow_missing_data = true});
    CHECK_FALSE(pl::fold(partial));
    ox::save(partial, folder.path / "again.onnx");
    fs::rename(folder.path / "aside", saved.data_file);
    CHECK(structurally_equal(loaded, ox::load(p.context, folder.path / "again.onnx")));
  }
}

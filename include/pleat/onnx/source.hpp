// The bytes of a model and of its external data, mapped into memory.
#pragma once

#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <filesystem>
#include <map>

#include "pleat/onnx/wire.hpp"

namespace pleat::onnx::detail {

struct SharedBytes {
  std::string_view bytes;
  std::shared_ptr<const void> owner;
};

inline Result<SharedBytes> map_file(const std::filesystem::path& path) {
  namespace ipc = boost::interprocess;
  std::error_code error;
  const auto status = std::filesystem::status(path, error);
  if (error) return decline(error.message());
  if (!is_regular_file(status)) return decline(is_directory(status) ? "it is a folder" : "it is not a regular file");
  if (std::filesystem::file_size(path, error) == 0) return SharedBytes{};
  try {
    const ipc::file_mapping file(path.c_str(), ipc::read_only);
    const auto region = std::make_shared<const ipc::mapped_region>(file, ipc::read_only);
    return SharedBytes{{static_cast<const char*>(region->get_address()), region->get_size()}, region};
  } catch (const ipc::interprocess_exception& problem) {
    return decline(problem.what());
  }
}

inline bool is_lfs_pointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

class Source : public SourceFile {
 public:
  // `path` is empty for a model that was given as bytes.
  Source(SharedBytes model, std::filesystem::path path, void (*describer)(Module&))
      : model_(std::move(model)), path_(std::move(path)), describer_(describer) {}

  void describe(Module& module) const override { describer_(module); }

  std::string_view format() const override { return "onnx"; }

  static const Source* of(const Module& module) {
    const SourceFile* source = module.source().get();
    return source != nullptr && source->format() == "onnx" ? static_cast<const Source*>(source) : nullptr;
  }

  const SharedBytes& model() const { return model_; }
  // False if its records were made from notes.
  bool is_file() const { return describer_ != nullptr; }
  bool has_external_data() const { return !files_.empty(); }
  // True if the model names this data file, and it could not be read.
  bool misses(std::string_view location) const { return files_.contains(location) && !files_.at(location); }
  bool has_data_at(const std::filesystem::path& path) const {
    std::error_code ignored;
    const auto is_at = [&](const std::filesystem::path& other) { return equivalent(path, other, ignored); };
    return std::ranges::any_of(data_paths_, is_at) && !is_at(path_);
  }
  std::int64_t total_bytes() const {
    std::int64_t total = std::ssize(model_.bytes);
    for (const auto& entry : opened_) total += std::ssize(entry.second);
    return total;
  }

  // The data of a TensorProto that is marked external. `size` is what its shape needs, if that is known.
  Result<SharedBytes> open(std::string_view tensor, std::optional<std::int64_t> size) {
    const Place place = place_of(tensor);
    auto file = files_.find(place.location);
    if (file == files_.end()) file = files_.emplace(place.location, map_data_file(place.location)).first;
    if (!file->second)
      return decline("the data file ", in_quotes(place.location), " cannot be read: ", file->second.reason());
    const std::string_view all = file->second->bytes;
    const std::int64_t length = place.length.value_or(size.value_or(std::ssize(all) - place.offset));
    if (length < 0 || saturating_add(place.offset, length) > std::ssize(all)) {
      fail("its data ends past the end of ", in_quotes(place.location),
           is_lfs_pointer(all) ? ", a Git LFS pointer" : "");
    }
    const std::string_view bytes = all.substr(to_index(place.offset), to_index(length));
    opened_[tensor.data()] = bytes;
    return SharedBytes{bytes, file->second->owner};
  }

  // What `open` gave for this record.
  std::optional<std::string_view> external_bytes(std::string_view tensor) const {
    const auto found = opened_.find(tensor.data());
    return found != opened_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  struct Place {
    std::string_view location;
    std::int64_t offset = 0;
    std::optional<std::int64_t> length;
  };

  static Place place_of(std::string_view tensor) {
    Place place;
    wire::for_each(tensor, [&](const wire::Field& field) {
      if (!field.is_message(wire::tensor::external_data)) return;
      const std::string_view key = wire::find(field.bytes, wire::entry::key);
      const std::string_view value = wire::find(field.bytes, wire::entry::value);
      if (key == "location") place.location = value;
      if (key != "offset" && key != "length") return;
      std::int64_t& number = key == "offset" ? place.offset : place.length.emplace();
      const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
      if (error != std::errc() || end != value.data() + value.size() || number < 0) {
        fail("its external ", key, " ", in_quotes(value), " is not a size");
      }
    });
    return place;
  }

  // A model must not be able to copy other files into its output. Links are followed, and may lead to where the
  // model's own link leads, as they do in the Hugging Face cache.
  Result<SharedBytes> map_data_file(std::string_view location) {
    namespace fs = std::filesystem;
    if (path_.empty()) return decline("the model was not read from a file");
    const fs::path relative(location);
    const auto refuse = [&] { fail("its data file ", in_quotes(location), " is not inside the model's folder"); };
    if (location.empty() || location.find('\0') != std::string_view::npos || relative.has_root_path() ||
        *relative.lexically_normal().begin() == "..") {
      refuse();
    }
    const fs::path folder = fs::canonical(fs::absolute(path_).parent_path());
    std::error_code error;
    const fs::path target = fs::canonical(folder / relative, error);
    if (error) return decline(error.message());
    const auto is_inside = [&](const fs::path& root) { return std::ranges::mismatch(root, target).in1 == root.end(); };
    if (!is_inside(folder) && !is_inside(fs::canonical(path_).parent_path())) refuse();
    data_paths_.push_back(target);
    return map_file(target);
  }

  SharedBytes model_;
  std::filesystem::path path_;
  void (*describer_)(Module&);
  std::map<std::string_view, Result<SharedBytes>> files_;
  std::vector<std::filesystem::path> data_paths_;
  HashMap<const void*, std::string_view> opened_;
};

}  // namespace pleat::onnx::detail

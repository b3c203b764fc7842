// Writing a file so that it is either complete or not there.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "pleat/onnx/message.hpp"
#include "pleat/support/function_ref.hpp"

namespace pleat::onnx::detail {

// Holds the bytes under a temporary name until `commit`. Its destructor removes what was not committed.
class OutputFile {
 public:
  // Writing happens in `write`, so that the destructor runs if it fails.
  explicit OutputFile(std::filesystem::path target) : target_(std::move(target)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() {
    std::error_code ignored;
    if (!temporary_.empty()) std::filesystem::remove(temporary_, ignored);
  }

  using Sink = FunctionRef<void(std::string_view)>;

  void write(const Message& content) {
    write([&](Sink sink) { content.write(sink); });
  }

  // `produce(Sink)` passes all the bytes to the sink.
  template <std::invocable<Sink> Produce>
  void write(Produce produce) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const fs::file_status old = fs::status(target_, ignored);
    if (fs::is_directory(old)) fail("it is a folder");
    // A device or a pipe is written to, never replaced.
    const bool in_place = fs::exists(old) && !fs::is_regular_file(old);
    const fs::path path = in_place ? target_ : target_.parent_path() / str(".pleat-", std::random_device()(), ".tmp");
    std::vector<char> buffer(std::size_t{1} << 17);
    std::unique_ptr<std::FILE, Close> file(std::fopen(path.string().c_str(), in_place ? "wb" : "wbx"));
    check(file != nullptr);
    if (!in_place) temporary_ = path;
    if (fs::is_regular_file(old)) fs::permissions(path, old.permissions(), ignored);
    check(std::setvbuf(file.get(), buffer.data(), _IOFBF, buffer.size()) == 0);
    produce([&](std::string_view bytes) {
      check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
    });
    check(std::fclose(file.release()) == 0);
  }

  void commit() {
    std::error_code error;
    if (!temporary_.empty()) std::filesystem::rename(temporary_, target_, error);
    if (error) fail(error.message());
    temporary_.clear();
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  static void check(bool succeeded) {
    if (!succeeded) fail(std::generic_category().message(errno));
  }

  std::filesystem::path target_;
  std::filesystem::path temporary_;
};

}  // namespace pleat::onnx::detail

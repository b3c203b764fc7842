// Writing a file so that it is either complete or not there.
#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#ifdef __linux__
#include <fcntl.h>
#include <unistd.h>
#endif

#include "pleat/onnx/parallel_write.hpp"

namespace pleat::onnx::detail {

// A device, a pipe or an open descriptor such as /dev/stdout is written to, never replaced.
inline bool is_stream(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path folder = path.parent_path();
  return fs::is_other(path, ignored) || ((folder == "/dev" || folder == "/dev/fd") && fs::is_symlink(path, ignored));
}

// Holds the bytes without a name, or else under a temporary one, until `commit`. What was not committed is removed.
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

  void write(const Message& content, int threads, Progress progress) {
    File file = open();
    if (!is_stream(target_) && write_in_parallel(::fileno(file.get()), content, threads, progress)) {
      return check(std::fclose(file.release()) == 0);
    }
    std::int64_t done = 0;
    fill(std::move(file), [&](Sink sink) {
      content.write([&](std::string_view bytes) {
        sink(bytes);
        progress(done += std::ssize(bytes));
      });
    });
  }

  // `produce` passes all the bytes to the sink.
  void write(FunctionRef<void(Sink)> produce) { fill(open(), produce); }

  // Puts the file in its place, instead of any that is there.
  void commit() {
    if (unnamed_ && link_to(target_)) return;
    if (unnamed_) {
      const std::filesystem::path name = temporary_name();
      check(link_to(name));
      temporary_ = name;
    }
    std::error_code error;
    if (!temporary_.empty()) std::filesystem::rename(temporary_, target_, error);
    if (error) fail(error.message());
    temporary_.clear();
  }

  // The same, but false if another writer has taken the place.
  bool commit_as_new() {
    if (link_to(target_)) return true;
    if (std::filesystem::exists(std::filesystem::symlink_status(target_))) return false;
    // Some file systems have no links.
    commit();
    return true;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  using File = std::unique_ptr<std::FILE, Close>;

  static void check(bool succeeded) {
    if (!succeeded) fail(std::generic_category().message(errno));
  }

  static void fill(File&& opened, FunctionRef<void(Sink)> produce) {
    std::vector<char> buffer(std::size_t{1} << 17);
    File file = std::move(opened);
    check(std::setvbuf(file.get(), buffer.data(), _IOFBF, buffer.size()) == 0);
    produce([&](std::string_view bytes) {
      check(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
    });
    check(std::fclose(file.release()) == 0);
  }

  std::filesystem::path temporary_name() const {
    return target_.parent_path() / str(".pleat-", std::random_device()(), ".tmp");
  }

  File open() {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::file_status old = fs::status(target_, error);
    if (error == std::errc::filename_too_long) fail(error.message());
    if (fs::is_directory(old)) fail("it is a folder");
    const bool in_place = is_stream(target_);
    File file = in_place ? File(std::fopen(target_.string().c_str(), "wb")) : open_unnamed();
    if (!file && !in_place) {
      const fs::path name = temporary_name();
      file.reset(std::fopen(name.string().c_str(), "w+bx"));
      if (file) temporary_ = name;
    }
    check(file != nullptr);
    if (fs::is_regular_file(old) && !in_place) fs::permissions(own_path(), old.permissions(), error);
    return file;
  }

#ifdef O_TMPFILE
  // Such a file leaves nothing behind even if the process is killed. Null where the file system has none.
  File open_unnamed() {
    const int descriptor = ::open((target_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0) unnamed_.reset(::fdopen(descriptor, "wb"));
    File file(unnamed_ ? std::fopen(own_path().c_str(), "r+be") : nullptr);
    if (!file) unnamed_.reset();
    return file;
  }
  std::filesystem::path own_path() const {
    return unnamed_ ? std::filesystem::path(str("/proc/self/fd/", ::fileno(unnamed_.get()))) : temporary_;
  }
  bool link_to(const std::filesystem::path& name) const {
    return ::linkat(AT_FDCWD, own_path().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }
#else
  static File open_unnamed() { return {}; }
  std::filesystem::path own_path() const { return temporary_; }
  bool link_to(const std::filesystem::path& name) const {
    std::error_code error;
    std::filesystem::create_hard_link(temporary_, name, error);
    return !error;
  }
#endif

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  // Keeps a file without a name alive after it has been written and closed.
  File unnamed_;
};

}  // namespace pleat::onnx::detail

// Filling a file from several threads. `write` calls on one file take turns, so the threads share a mapping of it.
#pragma once

#include <future>

#ifdef __linux__
#include <fcntl.h>
#endif

#include "pleat/onnx/message.hpp"

namespace pleat::onnx::detail {

// Hears how many bytes are written.
using Progress = FunctionRef<void(std::int64_t)>;

#ifdef __linux__

// Copies the pieces of a message to their places in `file`, a few MiB at a time.
class MappedWriter {
 public:
  static constexpr std::int64_t task_bytes = std::int64_t{1} << 21;

  MappedWriter(const Message& content, char* file) : file_(file) {
    std::int64_t end = 0;
    content.for_each_piece([&](Message::Piece piece) {
      if (tasks_.empty() || end / task_bytes != tasks_.back().start / task_bytes) tasks_.push_back({end, {}});
      end += piece.size();
      tasks_.back().pieces.push_back(std::move(piece));
    });
  }

  // Only the calling thread reports progress.
  void run(int threads, Progress progress) {
    std::vector<std::future<void>> helpers(std::min(to_index(threads), tasks_.size()) - 1);
    // With both policies, work for which no thread can be started is done by the one that waits for it.
    for (auto& helper : helpers)
      helper = std::async(std::launch::async | std::launch::deferred, [this] { work([](std::int64_t) {}); });
    work(progress);
    for (auto& helper : helpers) helper.get();
  }

 private:
  struct Task {
    std::int64_t start;
    std::vector<Message::Piece> pieces;
  };

  void work(Progress progress) {
    // Two tasks in a row lie in different huge pages, so a thread takes a run of them.
    const std::size_t stride = std::clamp<std::size_t>(tasks_.size() / 16, 1, 4);
    for (std::size_t first = 0; (first = next_.fetch_add(stride)) < tasks_.size();) {
      std::int64_t end = tasks_[first].start;
      for (std::size_t index = first; index < std::min(first + stride, tasks_.size()); ++index) {
        for (const Message::Piece& piece : tasks_[index].pieces) {
          piece.read([&](std::string_view bytes) { end += to_signed(bytes.copy(file_ + end, bytes.size())); });
        }
      }
      release(tasks_[first].start, end);
      progress(end);
    }
  }

  // Keeps the resident size small. The bytes stay in the file.
  void release(std::int64_t start, std::int64_t end) const {
    const auto behind = [](std::int64_t place) {
      return std::max<std::int64_t>(place / task_bytes - 16, 0) * task_bytes;
    };
    ::madvise(file_ + behind(start), to_index(behind(end) - behind(start)), MADV_DONTNEED);
  }

  char* file_;
  std::vector<Task> tasks_;
  std::atomic<std::size_t> next_ = 0;
};

// False if the empty file that `descriptor` names cannot be written so. The space is reserved first, so that a full
// disk is found here, and not by a signal.
inline bool write_in_parallel(int descriptor, const Message& content, int threads, Progress progress) {
  const std::size_t size = to_index(content.size());
  if (content.size() < 2 * MappedWriter::task_bytes || ::fallocate(descriptor, 0, 0, content.size()) != 0) return false;
  void* const file =
      threads > 1 ? ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0) : MAP_FAILED;
  if (file == MAP_FAILED) return false;
  const std::shared_ptr<void> mapping(file, [size](void* address) { ::munmap(address, size); });
  ::madvise(file, size, MADV_HUGEPAGE);
  MappedWriter(content, static_cast<char*>(file)).run(threads, progress);
  return true;
}

#else

inline bool write_in_parallel(int /*descriptor*/, const Message& /*content*/, int /*threads*/, Progress /*progress*/) {
  return false;
}

#endif

}  // namespace pleat::onnx::detail

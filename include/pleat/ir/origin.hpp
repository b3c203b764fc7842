// Where the parts of a module came from.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace pleat {

/// A place in a text file.
struct SourcePosition {
  std::string_view file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// A record of a binary file, such as an ONNX node. Writers copy from it whatever the IR does not hold.
struct Record {
  std::string_view bytes;
  /// What sort of record it is, in the file format's own terms.
  std::uint32_t kind = 0;
};

/// Something in a host compiler's own IR.
struct HostHandle {
  const void* pointer = nullptr;
};

/// One fact that a file gave about something, and that the IR does not hold: a node's name, say, or a doc string.
struct Note {
  std::string key;
  std::string value;
};

/// What the text format keeps of a record.
using Notes = std::shared_ptr<const std::vector<Note>>;

/// Where something came from. Its replacements inherit it.
using Origin = std::variant<SourcePosition, Record, HostHandle, Notes>;

class Module;

/// The file that a module was read from. It keeps the module's records and names alive.
class SourceFile {
 public:
  /// Releases the file.
  virtual ~SourceFile() = default;
  /// The name of the file format, which says which class this is.
  virtual std::string_view format() const = 0;
  /// Replaces the origins of `module` that are records of this file by `Notes`.
  virtual void describe(Module& module) const = 0;
};

}  // namespace pleat

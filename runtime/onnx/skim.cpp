#include "nnpa/runtime/onnx/skim.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>
#include <climits>

#include "nnpa/runtime/graph/error.hpp"
#include "nnpa/runtime/graph/memory_limit.hpp"
#include "nnpa/runtime/onnx/reader.hpp"
#include "nnpa_onnx_schema.pb.h"

namespace nnpa::onnx {
namespace {

namespace io = google::protobuf::io;

enum WireType : std::uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

/// A field through which a tensor can be reached.
struct Route {
  Message from;
  std::uint32_t field;
  Message to;
};

constexpr auto kRoutes = std::to_array<Route>({
    {Message::model, wire::Model::kGraphFieldNumber, Message::graph},
    {Message::model, wire::Model::kFunctionsFieldNumber, Message::function},
    {Message::function, wire::Function::kNodesFieldNumber, Message::node},
    {Message::graph, wire::Graph::kNodesFieldNumber, Message::node},
    {Message::graph, wire::Graph::kInitializersFieldNumber, Message::tensor},
    {Message::node, wire::Node::kAttributesFieldNumber, Message::attribute},
    {Message::attribute, wire::Attribute::kTensorFieldNumber, Message::tensor},
    {Message::attribute, wire::Attribute::kGraphFieldNumber, Message::graph},
});

Message message_in(Message parent, std::uint32_t field) {
  for (const Route& route : kRoutes) {
    if (route.from == parent && route.field == field) return route.to;
  }
  return Message::other;
}

/// Packed floats and doubles are laid out just as raw data is.
bool holds_plain_elements(std::uint32_t field) {
  return field == wire::Tensor::kRawFieldNumber || field == wire::Tensor::kFloatsFieldNumber ||
         field == wire::Tensor::kDoublesFieldNumber;
}

void put_varint(std::string& out, std::uint64_t value) {
  std::array<std::uint8_t, 10> bytes{};
  out.append(bytes.data(), io::CodedOutputStream::WriteVarint64ToArray(value, bytes.data()));
}

void put_number(std::string& out, std::uint32_t field, std::uint64_t value) {
  put_varint(out, (field << 3) | kVarint);
  put_varint(out, value);
}

class SeekingStream : public io::CopyingInputStream {
 public:
  explicit SeekingStream(const InputFile& file) : file_(file) {}

  int Read(void* buffer, int size) override {
    const std::uint64_t offset = position_;
    const int count = Skip(size);
    file_.read(offset, {static_cast<std::byte*>(buffer), static_cast<std::size_t>(count)});
    return count;
  }
  int Skip(int count) override {
    count = static_cast<int>(std::min<std::uint64_t>(count, file_.size() - position_));
    position_ += count;
    return count;
  }

 private:
  const InputFile& file_;
  std::uint64_t position_ = 0;
};

class Skimmer {
 public:
  explicit Skimmer(const InputFile& file) : stream_(file), adaptor_(&stream_), input_(&adaptor_) {}

  std::string read_message(Message message, std::uint64_t end, int depth) {
    // A nested graph lies three messages deep.
    require(depth <= (3 * kMaxNesting) + 6, "graphs are nested more than ", kMaxNesting, " deep");
    std::string out;
    while (position() < end) {
      const std::uint32_t tag = input_.ReadTag();
      expect(tag >> 3 != 0);
      switch (tag & 7) {
        case kVarint: put_number(out, tag >> 3, read_varint()); break;
        case kFixed64: put_varint(out, tag), copy(out, 8); break;
        case kFixed32: put_varint(out, tag), copy(out, 4); break;
        case kDelimited: read_delimited(out, message, tag, end, depth); break;
        default: expect(false);
      }
    }
    expect(position() == end);
    return out;
  }

 private:
  void read_delimited(std::string& out, Message parent, std::uint32_t tag, std::uint64_t end, int depth) {
    const std::uint32_t field = tag >> 3;
    const std::uint64_t length = read_varint();
    expect(position() <= end);
    const Message child = message_in(parent, field);
    const bool is_data = parent == Message::tensor && holds_plain_elements(field);
    if (length > end - position() && depth == 0 && (child != Message::other || is_data))
      fail("the file is truncated: at least ", length - (end - position()), " bytes are missing");
    expect(length <= end - position());

    if (length > kEagerBytes && is_data) {
      put_number(out, wire::Tensor::kLeftFieldFieldNumber, field);
      put_number(out, wire::Tensor::kLeftOffsetFieldNumber, position());
      put_number(out, wire::Tensor::kLeftLengthFieldNumber, length);
      expect(input_.Skip(static_cast<int>(length)));
      return;
    }
    put_varint(out, tag);
    if (length > kEagerBytes && child != Message::other) {
      const std::string inner = read_message(child, position() + length, depth + 1);
      put_varint(out, inner.size());
      out += inner;
    } else {
      put_varint(out, length);
      copy(out, length);
    }
  }

  std::uint64_t position() const { return input_.CurrentPosition(); }

  std::uint64_t read_varint() {
    std::uint64_t value = 0;
    expect(input_.ReadVarint64(&value));
    return value;
  }

  void copy(std::string& out, std::uint64_t length) {
    MemoryLimit::check(out.size() + length, "the graph");
    out.resize(out.size() + length);
    expect(input_.ReadRaw(out.data() + out.size() - length, static_cast<int>(length)));
  }

  void expect(bool holds) const {
    require(holds, "the file is not ONNX, or is truncated or damaged near byte ", position());
  }

  SeekingStream stream_;
  io::CopyingInputStreamAdaptor adaptor_;
  io::CodedInputStream input_;
};

}  // namespace

std::string skim(const InputFile& file, Message message) {
  require(file.size() < INT_MAX, "an ONNX file cannot exceed 2 GiB; larger models use external data");
  return Skimmer(file).read_message(message, file.size(), 0);
}

}  // namespace nnpa::onnx

// Arrays in .npy and .npz files.
#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/storage.h"
#include "core/view.h"
#include "io/file_checks.h"
#include "io/numpy/header.h"
#include "io/numpy/zip.h"
#include "io/tensor_bytes.h"
#include "weft/io/npy.h"

namespace weft {
namespace {

constexpr std::string_view npy_extension = ".npy";

/// An array's bytes, in order.
class ArrayStream {
 public:
  ArrayStream(std::string_view where, uint64_t size, std::function<void(std::span<std::byte>)> next)
      : where_(where), left_(size), next_(std::move(next)) {}

  uint64_t left() const { return left_; }

  npy::Header read_header() {
    constexpr uint64_t longest_header = 1 << 20;
    if (left_ < npy::magic.size() || text(npy::magic.size()) != npy::magic) {
      fail<FormatError>(where_, "it is not an npy array: its first bytes are wrong");
    }
    const uint64_t major_version = number(1);
    const uint64_t minor_version = number(1);
    if (major_version < 1 || major_version > 3 || minor_version != 0) {
      fail<UnsupportedError>(where_, "its npy version is {}.{}, not 1.0, 2.0 or 3.0", major_version,
                             minor_version);
    }
    const uint64_t length = number(major_version == 1 ? 2 : 4);
    if (length > longest_header) {
      fail<FormatError>(where_, "its header has {} bytes; the limit is {}", length, longest_header);
    }
    return npy::parse_header(where_, text(length));
  }

  Tensor read_elements(const npy::Header& header) {
    Shape shape = header.shape;
    Shape axes;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      axes.push_back(header.fortran_order ? shape.rank() - 1 - axis : axis);
      shape[axis] = header.shape[static_cast<int>(axes[axis])];
    }
    // In 64 bits, where size_t has 32.
    const uint64_t count = static_cast<uint64_t>(shape.numel()) * byte_size(header.dtype);
    consume(count);
    const Tensor tensor = Tensor::empty(shape, header.dtype);
    if (count == 0) return view::permute(tensor, axes);
    const std::span bytes(host_pointer(tensor), count);
    next_(bytes);
    const auto width = static_cast<ptrdiff_t>(byte_size(real_dtype(header.dtype)));
    for (auto at = bytes.begin(); header.big_endian && at != bytes.end(); at += width) {
      std::reverse(at, at + width);
    }
    if (header.dtype == DType::boolean) {  // kernels count on 0 and 1
      for (std::byte& flag : bytes) flag = static_cast<std::byte>(flag != std::byte{0});
    }
    return view::permute(tensor, axes);
  }

 private:
  void consume(uint64_t count) {
    if (count > left_) {
      fail<FormatError>(where_, "it is cut short: {} bytes should follow, but {} do", count, left_);
    }
    left_ -= count;
  }

  std::string text(uint64_t count) {
    consume(count);
    std::string result(count, '\0');
    next_(std::as_writable_bytes(std::span(result)));
    return result;
  }

  uint64_t number(size_t width) {
    uint64_t value = 0;
    consume(width);
    next_(std::as_writable_bytes(std::span(&value, 1)).first(width));
    return value;
  }

  std::string_view where_;
  uint64_t left_;
  std::function<void(std::span<std::byte>)> next_;
};

}  // namespace

Tensor load_npy(const std::filesystem::path& path, const Device& device) {
  return load_npy(*ByteSource::from_file(path), device);
}

Tensor load_npy(const ByteSource& source, const Device& device) {
  reject_lfs_pointer(source);
  uint64_t offset = 0;
  ArrayStream stream(source.name(), source.size(), [&](std::span<std::byte> destination) {
    source.read(offset, destination);
    offset += destination.size();
  });
  return view::to_device(stream.read_elements(stream.read_header()), device);
}

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const DType dtype = npy::stored_dtype(tensor.dtype());
  AtomicFile file(path);
  file.write(npy::file_start(dtype, tensor.shape()));
  write_elements(file, tensor, dtype);
  file.commit();
}

struct Npz::Contents {
  std::shared_ptr<const ByteSource> source;
  NpzLimits limits;
  std::vector<std::string> names;
  std::map<std::string, zip::Member, std::less<>> members;
};

Npz::Npz(const std::filesystem::path& path, const NpzLimits& limits)
    : Npz(ByteSource::from_file(path), limits) {}

Npz::Npz(std::shared_ptr<const ByteSource> source, const NpzLimits& limits) {
  reject_lfs_pointer(*source);
  Contents contents{.source = std::move(source), .limits = limits};
  for (zip::Member& member : zip::read_directory(*contents.source)) {
    std::string name = member.name;
    if (name.ends_with(npy_extension)) name.resize(name.size() - npy_extension.size());
    if (!contents.members.emplace(name, std::move(member)).second) {
      fail<FormatError>(contents.source->name(), "it has two arrays named '{}'", name);
    }
    contents.names.push_back(std::move(name));
  }
  contents_ = std::make_shared<Contents>(std::move(contents));
}

bool Npz::recognises(const ByteSource& source) {
  const std::string start = source.read_string(0, std::min<uint64_t>(source.size(), 4));
  return start == zip::local_signature || start == zip::end_signature;
}

const std::vector<std::string>& Npz::names() const { return contents_->names; }

Tensor Npz::read(std::string_view name, const Device& device) const {
  const ByteSource& source = *contents_->source;
  const auto found = contents_->members.find(name);
  if (found == contents_->members.end()) {
    fail<NotFoundError>(source.name(), "it has no array named '{}'", name);
  }
  const zip::Member& member = found->second;
  const std::string where = message("{}: {}", source.name(), member.name);
  zip::MemberReader reader(source, member, where);
  if (member.method != zip::stored && member.size > contents_->limits.max_unpacked_bytes) {
    fail<FormatError>(where, "it unpacks to {}, and max_unpacked_bytes allows {}",
                      format_bytes(member.size),
                      format_bytes(contents_->limits.max_unpacked_bytes));
  }
  ArrayStream stream(where, member.size, [&](std::span<std::byte> bytes) { reader.read(bytes); });
  const npy::Header header = stream.read_header();
  if (stream.left() != static_cast<uint64_t>(header.shape.numel()) * byte_size(header.dtype)) {
    fail<FormatError>(where, "its {} bytes are not those of {} {}", stream.left(), header.dtype,
                      header.shape);
  }
  return view::to_device(stream.read_elements(header), device);
}

void save_npz(const std::filesystem::path& path,
              const std::vector<std::pair<std::string, Tensor>>& tensors,
              NpzCompression compression) {
  constexpr size_t longest_name = 0xFFFF - npy_extension.size();
  if (tensors.size() > zip::most_members) {
    fail<ArgumentError>("save_npz", "{} tensors are more than {}", tensors.size(),
                        zip::most_members);
  }
  std::set<std::string_view> names;
  for (const auto& [name, tensor] : tensors) {
    if (name.size() > longest_name || name.find('\0') != std::string::npos) {
      fail<ArgumentError>("save_npz", "a name may have up to {} bytes, and no NUL", longest_name);
    }
    if (!names.insert(name).second)
      fail<ArgumentError>("save_npz", "two tensors are named '{}'", name);
  }
  zip::Writer archive(path);
  for (const auto& [name, tensor] : tensors) {
    const DType dtype = npy::stored_dtype(tensor.dtype());
    const Tensor host = view::contiguous(view::to_device(tensor, Device::cpu()), dtype);
    const std::string_view elements(host_pointer<char>(host), byte_size(dtype, host.numel()));
    archive.add(name + std::string(npy_extension), {npy::file_start(dtype, host.shape()), elements},
                compression == NpzCompression::deflated ? zip::deflated : zip::stored);
  }
  archive.finish();
}

}  // namespace weft

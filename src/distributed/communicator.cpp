// The collectives on tensors.
#include <algorithm>

#include "core/backend.h"
#include "core/fail.h"
#include "core/view.h"
#include "distributed/group.h"

namespace weft {
namespace {

using distributed::HostArray;
using Op = Communicator::Op;

constexpr std::string_view op_names[] = {"sum", "product", "min", "max"};
constexpr int highest_tag = 32767;  // the least that MPI promises

/// What a receiver needs to allocate a tensor.
struct Layout {
  Shape shape;
  DType dtype = DType::f32;
};

void check_plain(std::string_view where, const Tensor& x) {
  if (!x.defined()) fail<ArgumentError>(where, "the tensor is undefined");
  if (is_quantized(x.dtype())) fail<UnsupportedError>(where, "{} is quantized", describe(x));
}

void check_reducible(std::string_view where, const Tensor& x, Op op) {
  check_plain(where, x);
  if (is_complex(x.dtype()) && op != Op::sum) {
    fail<UnsupportedError>(where, "{} can only be summed", x.dtype());
  }
}

void check_rank(std::string_view where, int rank, const Communicator& ranks) {
  if (rank < 0 || rank >= ranks.size()) {
    fail<ArgumentError>(where, "there is no rank {} among {}", rank, ranks.size());
  }
}

void check_partner(std::string_view where, int rank, int tag, const Communicator& ranks) {
  check_rank(where, rank, ranks);
  if (rank == ranks.rank()) fail<ArgumentError>(where, "rank {} is this process", rank);
  if (tag < 0 || tag > highest_tag) {
    fail<ArgumentError>(where, "a tag must be from 0 to {}, not {}", highest_tag, tag);
  }
}

/// Contiguous, and shared with no other tensor.
Tensor host_copy(const Tensor& x, DType dtype) {
  Tensor host = view::to_device(x, Device::cpu());
  if (!x.device().is_cpu() && dtype == x.dtype()) return host;
  Tensor copy = Tensor::empty(x.shape(), dtype);
  view::copy(host, copy);
  return copy;
}

Tensor back_like(const Tensor& host, const Tensor& x) {
  return view::to_device(view::contiguous(host, x.dtype()), x.device());
}

std::span<std::byte> bytes_of(const Tensor& host) {
  return {host_pointer(host), byte_size(host.dtype(), host.numel())};
}

template <class T>
std::span<std::byte> bytes_of_value(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

// MPICH 4.0 compares unsigned numbers as signed. Flipping the top bit maps one order to the other.
bool compares_unsigned(DType dtype, Op op) {
  return (op == Op::min || op == Op::max) && (dtype == DType::u32 || dtype == DType::u64);
}

void flip_if_compared(const Tensor& host, Op op) {
  if (!compares_unsigned(host.dtype(), op)) return;
  const std::span<std::byte> bytes = bytes_of(host);
  const size_t width = byte_size(host.dtype());
  for (size_t top = width - 1; top < bytes.size(); top += width) bytes[top] ^= std::byte{0x80};
}

HostArray numbers_of(const Tensor& host, Op op) {
  DType dtype = real_dtype(host.dtype());
  if (compares_unsigned(dtype, op)) dtype = dtype == DType::u32 ? DType::i32 : DType::i64;
  return {host_pointer(host), host.numel() * (is_complex(host.dtype()) ? 2 : 1), dtype};
}

std::string purpose_of(std::string_view where, Op op, const Tensor& x) {
  return message("{} ({}) of {} {}", where, op_names[static_cast<int>(op)], x.dtype(), x.shape());
}

}  // namespace

Communicator::Communicator(std::shared_ptr<distributed::Group> group)
    : group_(std::move(group)), rank_(group_->rank()), size_(group_->size()) {}

Tensor Communicator::all_reduce(const Tensor& x, Op op) const {
  check_reducible("all_reduce", x, op);
  const Tensor host = host_copy(x, compute_dtype(x.dtype()));
  if (size_ > 1) {
    group_->meet(purpose_of("all_reduce", op, x));
    flip_if_compared(host, op);
    group_->all_reduce(numbers_of(host, op), op);
    flip_if_compared(host, op);
  }
  return back_like(host, x);
}

Tensor Communicator::broadcast(const Tensor& x, int root) const {
  check_plain("broadcast", x);
  check_rank("broadcast", root, *this);
  Tensor host = rank_ == root ? host_copy(x, x.dtype()) : Tensor();
  if (size_ > 1) {
    group_->meet(message("broadcast from rank {}", root));
    Layout layout{x.shape(), x.dtype()};
    group_->broadcast(bytes_of_value(layout), root);
    if (rank_ != root) host = Tensor::empty(layout.shape, layout.dtype);
    group_->broadcast(bytes_of(host), root);
  }
  return view::to_device(host, x.device());
}

Tensor Communicator::all_gather(const Tensor& x) const {
  check_plain("all_gather", x);
  Shape shape = x.shape();
  shape.insert(0, size_);
  const Tensor part = host_copy(x, x.dtype());
  if (size_ == 1) return back_like(view::reshape(part, shape), x);
  const Tensor whole = Tensor::empty(shape, x.dtype());
  group_->meet(message("all_gather of {} {}", x.dtype(), x.shape()));
  group_->all_gather(bytes_of(part), host_pointer(whole));
  return back_like(whole, x);
}

std::vector<std::string> Communicator::all_gather_text(std::string_view text) const {
  const std::vector<int64_t> lengths =
      all_gather(Tensor::from<int64_t>({std::ssize(text)}, {})).to_vector<int64_t>();
  const int64_t longest = std::ranges::max(lengths);
  std::vector<uint8_t> padded(text.begin(), text.end());
  padded.resize(longest);
  const std::vector<uint8_t> all = all_gather(Tensor::from(padded, {longest})).to_vector<uint8_t>();
  std::vector<std::string> texts;
  texts.reserve(size_);
  for (int rank = 0; rank < size_; ++rank) {
    const auto start = all.begin() + rank * longest;
    texts.emplace_back(start, start + lengths[rank]);
  }
  return texts;
}

Tensor Communicator::reduce_scatter(const Tensor& x, Op op) const {
  constexpr std::string_view where = "reduce_scatter";
  check_reducible(where, x, op);
  if (x.rank() == 0 || x.size(0) % size_ != 0) {
    fail<ShapeError>(where, "{} ranks do not divide the first axis of {}", size_, x.shape());
  }
  const Tensor whole = host_copy(x, compute_dtype(x.dtype()));
  if (size_ == 1) return back_like(whole, x);
  Shape shape = x.shape();
  shape[0] /= size_;
  const Tensor part = Tensor::empty(shape, whole.dtype());
  group_->meet(purpose_of(where, op, x));
  flip_if_compared(whole, op);
  group_->reduce_scatter(host_pointer(whole), numbers_of(part, op), op);
  flip_if_compared(part, op);
  return back_like(part, x);
}

void Communicator::barrier() const {
  if (size_ > 1) group_->meet("a barrier");
}

Communicator Communicator::split(int color, int key) const {
  if (color < 0) fail<ArgumentError>("split", "the color cannot be {}", color);
  if (size_ == 1) return *this;
  group_->meet("a split");
  return Communicator(group_->split(color, key));
}

void Communicator::send(const Tensor& x, int to, int tag) const {
  check_plain("send", x);
  check_partner("send", to, tag, *this);
  const Tensor host = view::contiguous(view::to_device(x, Device::cpu()));
  Layout layout{x.shape(), x.dtype()};
  group_->send(bytes_of_value(layout), to, tag);
  group_->send(bytes_of(host), to, tag);
}

Tensor Communicator::receive(int from, const Device& device, int tag) const {
  check_partner("receive", from, tag, *this);
  Layout layout;
  group_->receive(bytes_of_value(layout), from, tag);
  const Tensor host = Tensor::empty(layout.shape, layout.dtype);
  group_->receive(bytes_of(host), from, tag);
  return view::to_device(host, device);
}

void Communicator::together(const std::function<void()>& work) const {
  if (size_ == 1) return work();
  try {
    work();
    group_->meet("the end of its work");
  } catch (...) {
    group_->share_failure();
  }
}

bool Communicator::failed_together() const { return group_ && group_->has_failed(); }

}  // namespace weft

#include "distributed/group.h"

#include <algorithm>
#include <climits>
#include <thread>

#include "core/fail.h"

namespace weft::distributed {
namespace {

using namespace std::chrono_literals;

// MPI counts in an int.
constexpr int64_t largest_piece = 1 << 28;
constexpr size_t least_bulk_bytes = 256 << 10;

/// Calls `move(first, count)` for the pieces of `total` items.
template <class Move>
void for_each_piece(int64_t total, const Move& move) {
  for (int64_t first = 0; first < total; first += largest_piece) {
    move(first, static_cast<int>(std::min(largest_piece, total - first)));
  }
}

int as_count(std::string_view where, int64_t count, std::string_view unit) {
  if (count > INT_MAX) {
    fail<UnsupportedError>(where, "a tensor may have {} {}, not {}", INT_MAX, unit, count);
  }
  return static_cast<int>(count);
}

/// FNV-1a, made positive.
int64_t fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return static_cast<int64_t>(hash >> 1);
}

MpiHandle handle_of(const Mpi& mpi, DType dtype) {
  const bool is_wide = byte_size(dtype) == 8;
  if (is_floating(dtype)) return is_wide ? mpi.f64 : mpi.f32;
  if (is_signed(dtype)) return is_wide ? mpi.i64 : mpi.i32;
  return is_wide ? mpi.u64 : mpi.u32;
}

MpiHandle handle_of(const Mpi& mpi, Group::Op op) {
  const MpiHandle handles[] = {mpi.sum, mpi.product, mpi.min, mpi.max};
  return handles[static_cast<int>(op)];
}

std::exception_ptr error_of_rank(int rank, bool is_input, std::string_view text) {
  const std::string what = message("[rank {}] {}", rank, text);
  return is_input ? std::make_exception_ptr(InputError(what))
                  : std::make_exception_ptr(CommunicationError(what));
}

}  // namespace

Group::Group(Process& process, MpiHandle handle)
    : process_(process), mpi_(process.mpi), handle_(handle) {
  mpi_.call("MPI_Comm_set_errhandler", handle_, mpi_.errors_return);
  mpi_.call("MPI_Comm_rank", handle_, &rank_);
  mpi_.call("MPI_Comm_size", handle_, &size_);
}

Group::~Group() {
  try {
    int is_finalized = 0;
    mpi_.call("MPI_Finalized", &is_finalized);
    if (is_finalized == 0 && !mpi_.is_broken) mpi_.call("MPI_Comm_free", &handle_);
  } catch (const Error&) {
    return;  // MPI is marked as broken
  }
}

// MPI's own waits spin. This one sleeps for a small share of the time that it has waited.
bool Group::wait(MpiHandle request, Clock::time_point deadline) {
  for (const Clock::time_point start = Clock::now();;) {
    int is_done = 0;
    mpi_.call("MPI_Test", &request, &is_done, mpi_.no_status);
    if (is_done != 0) return true;
    const Clock::time_point now = Clock::now();
    if (now >= deadline) return false;
    if (now - start < 50us) continue;
    std::this_thread::sleep_for(std::min<Clock::duration>((now - start) / 64, 2ms));
  }
}

// Libraries tune their blocking collectives best for bulk, and after a meeting those spin briefly.
template <class... Args>
void Group::run(size_t bytes, const char* blocking, const char* nonblocking, Args... args) {
  if (bytes >= least_bulk_bytes && !process_.is_crowded)
    return mpi_.call(blocking, args..., handle_);
  MpiHandle request;
  mpi_.call(nonblocking, args..., handle_, &request);
  wait(request);
}

std::optional<Group::Attendance> Group::attend(std::string_view purpose, bool failed,
                                               Clock::time_point deadline) {
  // One maximum gives the greatest fingerprint, the least, and the lowest rank that failed.
  ballot_[0] = fingerprint(purpose);
  ballot_[1] = -ballot_[0];
  ballot_[2] = failed ? size_ - rank_ : 0;
  MpiHandle request;
  mpi_.call("MPI_Iallreduce", mpi_.in_place, &ballot_[0], 3, mpi_.i64, mpi_.max, handle_, &request);
  if (!wait(request, deadline)) return std::nullopt;
  Attendance attendance{.agrees = ballot_[0] == -ballot_[1]};
  if (ballot_[2] > 0) attendance.failed_rank = size_ - static_cast<int>(ballot_[2]);
  return attendance;
}

void Group::meet(std::string_view purpose) {
  if (failure_) std::rethrow_exception(failure_);
  if (mpi_.is_broken) fail<CommunicationError>("mpi", "an earlier call failed");
  const Attendance attendance = *attend(purpose, false, Clock::time_point::max());
  if (attendance.failed_rank) {
    failure_ = learn_failure(*attendance.failed_rank, {});
    std::rethrow_exception(failure_);
  }
  if (!attendance.agrees) {
    fail<ArgumentError>("mpi", "the ranks disagree: rank {} is at {}, and another is not", rank_,
                        purpose);
  }
}

std::exception_ptr Group::learn_failure(int failed_rank, Failure own) {
  int64_t header[] = {own.is_input ? 1 : 0, std::ssize(own.text)};
  broadcast(std::as_writable_bytes(std::span(header)), failed_rank);
  own.text.resize(header[1]);
  broadcast(std::as_writable_bytes(std::span(own.text)), failed_rank);
  return error_of_rank(failed_rank, header[0] != 0, own.text);
}

void Group::share_failure() {
  const std::exception_ptr thrown = std::current_exception();
  if (failure_) std::rethrow_exception(thrown);
  Failure own{.text = "an unknown error"};
  try {
    std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    own = {dynamic_cast<const InputError*>(&error) != nullptr, error.what()};
  } catch (...) {  // NOLINT(bugprone-empty-catch): it has no text
  }
  // The others may be waiting for this rank in a receive, or in another group.
  const auto attendance = mpi_.is_broken ? std::nullopt : attend("", true, Clock::now() + 10s);
  if (!attendance) {
    mpi_.is_broken = true;
    std::rethrow_exception(rank_ == 0 ? thrown : error_of_rank(rank_, own.is_input, own.text));
  }
  const std::exception_ptr shared = learn_failure(*attendance->failed_rank, own);
  failure_ = rank_ == 0 ? thrown : shared;
  std::rethrow_exception(failure_);
}

void Group::all_reduce(const HostArray& values, Op op) {
  for_each_piece(values.count, [&](int64_t first, int count) {
    run(byte_size(values.dtype, count), "MPI_Allreduce", "MPI_Iallreduce", mpi_.in_place,
        values.data + byte_size(values.dtype, first), count, handle_of(mpi_, values.dtype),
        handle_of(mpi_, op));
  });
}

void Group::reduce_scatter(const std::byte* whole, const HostArray& part, Op op) {
  as_count("reduce_scatter", part.count * size_, "elements");
  if (part.count == 0) return;
  run(byte_size(part.dtype, part.count), "MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block",
      whole, part.data, static_cast<int>(part.count), handle_of(mpi_, part.dtype),
      handle_of(mpi_, op));
}

void Group::broadcast(std::span<std::byte> bytes, int root) {
  for_each_piece(std::ssize(bytes), [&](int64_t first, int count) {
    run(count, "MPI_Bcast", "MPI_Ibcast", &bytes[first], count, mpi_.byte, root);
  });
}

void Group::all_gather(std::span<const std::byte> part, std::byte* whole) {
  const int count = as_count("all_gather", std::ssize(part), "bytes");
  if (count == 0) return;
  run(count, "MPI_Allgather", "MPI_Iallgather", part.data(), count, mpi_.byte, whole, count,
      mpi_.byte);
}

void Group::barrier() {
  MpiHandle request;
  mpi_.call("MPI_Ibarrier", handle_, &request);
  wait(request);
}

std::shared_ptr<Group> Group::split(int color, int key) {
  MpiHandle part;
  mpi_.call("MPI_Comm_split", handle_, color, key, &part);
  return std::make_shared<Group>(process_, part);
}

void Group::send(std::span<const std::byte> bytes, int to, int tag) {
  for_each_piece(std::ssize(bytes), [&](int64_t first, int count) {
    MpiHandle request;
    mpi_.call("MPI_Isend", &bytes[first], count, mpi_.byte, to, tag, handle_, &request);
    wait(request);
  });
}

void Group::receive(std::span<std::byte> bytes, int from, int tag) {
  for_each_piece(std::ssize(bytes), [&](int64_t first, int count) {
    MpiHandle request;
    mpi_.call("MPI_Irecv", &bytes[first], count, mpi_.byte, from, tag, handle_, &request);
    wait(request);
  });
}

}  // namespace weft::distributed

#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <vector>

namespace weft {

/// The pages of one sequence.
struct PageLease {
  std::vector<int32_t> pages;
  int64_t published = 0;  ///< how many of the first of them others can find
  uint64_t prefix = 0;    ///< names the tokens in those; 0 for none
};

/// Hands out the pages of a KvPool. Whole pages are published under their tokens, so that sequences
/// with a common prefix share them. One that nobody holds is kept until its room is needed, the
/// longest unused going first.
class PageAllocator {
 public:
  explicit PageAllocator(int32_t pages);

  int64_t available() const { return std::ssize(idle_); }

  /// `count` pages, of which the first are the published ones that hold the start of `tokens`.
  /// Nothing, and no change, if too few are available.
  std::optional<PageLease> lease(std::span<const int32_t> tokens, int64_t count);
  /// Adds `count` pages, at most available().
  void extend(PageLease& lease, int64_t count);
  /// `tokens` are what the lease's pages hold, from the first on.
  void publish(PageLease& lease, std::span<const int32_t> tokens);
  void release(PageLease& lease);

 private:
  // The prefix before a page, and the page's own tokens. These are compared, not hashed.
  using Key = std::pair<uint64_t, std::vector<int32_t>>;
  using Index = std::map<Key, int32_t>;

  struct Page {
    int64_t holders = 0;
    std::list<int32_t>::iterator place;  // in idle_, while it has no holders
    std::optional<Index::iterator> entry;
    uint64_t prefix = 0;  // that ends with it; never used again, so a stale key matches nothing
  };

  static Key next_key(const PageLease& lease, std::span<const int32_t> tokens);
  void hold(int32_t page);

  std::vector<Page> pages_;
  std::list<int32_t> idle_;  // in the order in which they are handed out
  Index index_;
  uint64_t last_prefix_ = 0;
};

}  // namespace weft

#include "generate/page_allocator.h"

#include <utility>

#include "weft/nn/kv_cache.h"

namespace weft {
namespace {

int64_t whole_pages(std::span<const int32_t> tokens) {
  return std::ssize(tokens) / KvPool::page_size;
}

}  // namespace

PageAllocator::PageAllocator(int32_t pages) : pages_(pages) {
  for (int32_t page = 0; page < pages; ++page) pages_[page].place = idle_.insert(idle_.end(), page);
}

PageAllocator::Key PageAllocator::next_key(const PageLease& lease,
                                           std::span<const int32_t> tokens) {
  const auto own = tokens.subspan(lease.published * KvPool::page_size, KvPool::page_size);
  return {lease.prefix, {own.begin(), own.end()}};
}

void PageAllocator::hold(int32_t page) {
  if (pages_[page].holders++ == 0) idle_.erase(pages_[page].place);
}

std::optional<PageLease> PageAllocator::lease(std::span<const int32_t> tokens, int64_t count) {
  PageLease lease;
  int64_t held_by_others = 0;
  for (; lease.published < whole_pages(tokens); ++lease.published) {
    const auto found = index_.find(next_key(lease, tokens));
    if (found == index_.end()) break;
    lease.pages.push_back(found->second);
    lease.prefix = pages_[found->second].prefix;
    if (pages_[found->second].holders > 0) ++held_by_others;
  }
  if (count - held_by_others > available()) return std::nullopt;
  for (const int32_t page : lease.pages) hold(page);
  extend(lease, count - lease.published);
  return lease;
}

void PageAllocator::extend(PageLease& lease, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const int32_t id = lease.pages.emplace_back(idle_.front());
    hold(id);
    if (const auto entry = std::exchange(pages_[id].entry, std::nullopt)) index_.erase(*entry);
  }
}

void PageAllocator::publish(PageLease& lease, std::span<const int32_t> tokens) {
  for (; lease.published < whole_pages(tokens); ++lease.published) {
    const int32_t id = lease.pages[lease.published];
    const auto [entry, is_new] = index_.try_emplace(next_key(lease, tokens), id);
    if (is_new) {
      pages_[id].entry = entry;
      pages_[id].prefix = ++last_prefix_;
    }
    lease.prefix = pages_[entry->second].prefix;
  }
}

void PageAllocator::release(PageLease& lease) {
  // Last page first: a prefix loses its end before its start, without which the rest is useless.
  for (auto id = lease.pages.rbegin(); id != lease.pages.rend(); ++id) {
    Page& page = pages_[*id];
    if (--page.holders > 0) continue;
    page.place = idle_.insert(page.entry ? idle_.end() : idle_.begin(), *id);
  }
  lease = {};
}

}  // namespace weft

// dshc lives for milliseconds and makes tens of thousands of small objects. With malloc, a third of its time
// goes on bookkeeping and as much again on page faults. Here each thread has a free list for each size.
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

#ifndef DSHC_SANITIZED
namespace {

constexpr std::size_t kGrain = 16;
constexpr std::size_t kPage = 4096;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;
/// Address space only, until it is used. Past it, malloc takes over.
constexpr std::size_t kArena = std::size_t{32} << 20U;
/// The rest are in huge pages, which a process that does little never touches.
constexpr std::size_t kOrdinaryPages = 16;

/// Sizes go up by a grain to kLargestSmall, and from there double up to kLargest. Each has a list.
constexpr std::size_t kLargestSmall = 512;
constexpr std::size_t kLargest = std::size_t{128} << 10U;
constexpr std::size_t kSmallLists = kLargestSmall / kGrain;

constexpr std::size_t list_for(std::size_t size) {
  const std::size_t last = std::max<std::size_t>(size, 1) - 1;
  return last < kLargestSmall ? last / kGrain : kSmallLists - 1 + std::bit_width(last / kLargestSmall);
}

constexpr std::size_t size_in(std::size_t list) {
  return list < kSmallLists ? (list + 1) * kGrain : kLargestSmall << (list + 1 - kSmallLists);
}

struct FreeBlock {
  FreeBlock* next;
};

/// Each page holds blocks of one size, so a block needs no header.
std::array<unsigned char, kArena + kHugePage> space;
std::array<unsigned char, kArena / kPage> list_of_page;
std::atomic<std::size_t> next_page = 0;
thread_local std::array<FreeBlock*, list_for(kLargest) + 1> free_blocks;

unsigned char* arena() {
  return space.data() +
         (0 - reinterpret_cast<std::size_t>(space.data()) - kOrdinaryPages * kPage) % kHugePage;
}

void release(void* block, std::size_t list) { free_blocks[list] = new (block) FreeBlock{free_blocks[list]}; }

void* from_malloc(std::size_t size) {
  if (void* block = std::malloc(size)) return block;
  throw std::bad_alloc();
}

[[gnu::noinline]] void* refill(std::size_t list) {
  const std::size_t size = size_in(list);
  const std::size_t pages = std::max<std::size_t>(size / kPage, 1);
  const std::size_t page = next_page.fetch_add(pages);
  if (page + pages > list_of_page.size()) return nullptr;
#ifdef MADV_HUGEPAGE
  if (page <= kOrdinaryPages && page + pages > kOrdinaryPages)
    madvise(arena() + kOrdinaryPages * kPage, kArena - kOrdinaryPages * kPage, MADV_HUGEPAGE);
#endif
  list_of_page[page] = static_cast<unsigned char>(list);
  unsigned char* first = arena() + page * kPage;
  for (std::size_t index = pages * kPage / size - 1; index > 0; --index) release(first + index * size, list);
  return first;
}

}  // namespace

void* operator new(std::size_t size) {
  if (size > kLargest) return from_malloc(size);
  const std::size_t list = list_for(size);
  if (FreeBlock* block = free_blocks[list]) return std::exchange(free_blocks[list], block->next);
  void* block = refill(list);
  return block != nullptr ? block : from_malloc(std::max<std::size_t>(size, 1));
}

void operator delete(void* block) noexcept {
  const std::size_t offset = reinterpret_cast<std::size_t>(block) - reinterpret_cast<std::size_t>(arena());
  if (offset < kArena) return release(block, list_of_page[offset / kPage]);
  std::free(block);
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
#endif

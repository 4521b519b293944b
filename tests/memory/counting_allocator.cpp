#include "counting_allocator.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

Heap& heap() {
  static Heap counts;
  return counts;
}

// Each block begins with its size. The other forms of new and delete call these.
constexpr std::size_t header = alignof(std::max_align_t);

void* operator new(std::size_t size) {
  const std::size_t number = ++heap().allocations;
  if (number >= heap().first_failure && number <= heap().last_failure) throw std::bad_alloc();
  auto* const block = static_cast<char*>(std::malloc(size + header));
  if (block == nullptr) throw std::bad_alloc();
  std::memcpy(block, &size, sizeof size);
  heap().peak = std::max(heap().peak, heap().bytes += size);
  return block + header;
}

void operator delete(void* pointer) noexcept {
  if (pointer == nullptr) return;
  char* const block = static_cast<char*>(pointer) - header;
  std::size_t size = 0;
  std::memcpy(&size, block, sizeof size);
  heap().bytes -= size;
  std::free(block);
}

void operator delete(void* pointer, std::size_t /*size*/) noexcept { operator delete(pointer); }

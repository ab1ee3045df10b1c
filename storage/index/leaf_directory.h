#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "storage/index/list_leaf.h"
#include "storage/index/text_order.h"
#include "storage/memory/cell_allocator.h"

namespace saekin::storage {

// The leaves of a SortedLists, in order. Each is filed under a separator, which is above every text
// in the leaf before it and not above any of its own. The first separator is empty. Not
// thread-safe.
//
// It is a B+tree whose memory comes from the pool. A node keeps the heads of its separators side by
// side, so a search loads them at once and waits for about one cache miss in each node.
class LeafDirectory {
  static constexpr size_t inline_separator_bytes_max = 23;
  static constexpr size_t children_max = 24;

  struct Separator {
    std::array<char, inline_separator_bytes_max> text_or_address;
    uint8_t bytes;

    bool is_inline() const { return bytes <= inline_separator_bytes_max; }
    char* address() const;
    std::string_view text() const {
      return {is_inline() ? text_or_address.data() : address(), bytes};
    }
  };

  // An inner node has a copy of each child's first separator. No node is empty.
  struct Node {
    uint32_t size = 0;
    bool holds_leaves = true;
    std::array<uint64_t, children_max> heads{};
    std::array<void*, children_max> children{};
    Node* parent = nullptr;
    Node* previous = nullptr;  // These two are the neighbours at the same depth.
    Node* next = nullptr;
    std::array<Separator, children_max> separators{};

    Node* child(size_t index) const { return static_cast<Node*>(children[index]); }
    size_t index_in_parent() const;
    size_t index_for(const Bound& text) const;
    void insert(size_t index, const Separator& separator, void* child);
    void erase(size_t index);
    void move_tail_to(Node& other, size_t first);
  };

 public:
  static constexpr size_t separator_bytes_max = 192;

  // The place of one leaf. A position before the first or after the last converts to false.
  class Position {
   public:
    Position() = default;

    explicit operator bool() const { return node_ != nullptr; }
    bool operator==(const Position&) const = default;

    ListLeaf& leaf() const { return *static_cast<ListLeaf*>(node_->children[index_]); }
    // Call this when the leaf has grown or has been moved.
    void replace_leaf(ListLeaf& leaf) const { node_->children[index_] = &leaf; }
    Position next() const;
    Position previous() const;

   private:
    friend class LeafDirectory;
    Position(Node* node, size_t index) : node_(node), index_(index) {}

    Node* node_ = nullptr;
    size_t index_ = 0;
  };

  LeafDirectory(BlockPool& pool, KeptQuota& quota);

  bool empty() const { return root_ == nullptr; }
  // Returns the leaf in which this text belongs. The directory must not be empty.
  Position find(std::string_view text) const;

  // Returns how many blocks this many calls of insert() may take.
  size_t blocks_needed(size_t insertions) const;
  // These two invalidate every position. The first leaf may be erased only if it is the only one.
  void insert(std::string_view separator, ListLeaf& leaf, Reservation& reservation) noexcept;
  void erase(Position position) noexcept;
  // A position is valid for as long as this number stays the same.
  uint64_t version() const { return version_; }

  size_t bytes() const { return nodes_.bytes() + long_separators_.bytes(); }
  // Gives the last blocks back to the pool. The directory must be empty.
  void release_blocks() {
    nodes_.release_blocks();
    long_separators_.release_blocks();
  }

 private:
  Separator store(std::string_view text);
  Node& new_node(bool holds_leaves);
  void insert_into(Node& node, size_t index, const Separator& separator, void* child);
  Node& split(Node& node);
  void erase_from(Node& node, size_t index);
  void remove(Node& node);
  bool merge_with_next(Node* node);

  CellAllocator nodes_;
  CellAllocator long_separators_;
  Node* root_ = nullptr;
  size_t height_ = 0;
  uint64_t version_ = 0;
};

}  // namespace saekin::storage

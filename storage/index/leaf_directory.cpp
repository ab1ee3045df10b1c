#include "storage/index/leaf_directory.h"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

namespace saekin::storage {
namespace {

constexpr size_t node_bytes = 1024;

}  // namespace

char* LeafDirectory::Separator::address() const {
  char* address = nullptr;
  std::memcpy(&address, text_or_address.data(), sizeof address);
  return address;
}

size_t LeafDirectory::Node::index_in_parent() const {
  return static_cast<size_t>(std::ranges::find(parent->children, this) - parent->children.begin());
}

// Returns the last child whose separator is not above the text.
size_t LeafDirectory::Node::index_for(const Bound& text) const {
  for (size_t index = 0; index < children_max; index += cache_line_bytes / sizeof(void*)) {
    __builtin_prefetch(&children[index]);
  }
  // Counting has no branch to mispredict. Only equal heads need their whole separators.
  size_t low = 0;
  size_t high = 0;
  for (size_t index = 0; index < size; ++index) {
    low += heads[index] < text.head() ? 1 : 0;
    high += heads[index] <= text.head() ? 1 : 0;
  }
  const auto* const above =
      std::partition_point(separators.begin() + low, separators.begin() + high,
                           [&](const Separator& each) { return !text.is_below(each.text()); });
  return static_cast<size_t>(above - separators.begin()) - 1;
}

void LeafDirectory::Node::insert(size_t index, const Separator& separator, void* child) {
  const auto insert_in = [&](auto& array, const auto& element) {
    std::shift_right(array.begin() + index, array.begin() + size + 1, 1);
    array[index] = element;
  };
  insert_in(heads, head_of(separator.text()));
  insert_in(children, child);
  insert_in(separators, separator);
  ++size;
  if (!holds_leaves) {
    this->child(index)->parent = this;
  }
}

void LeafDirectory::Node::erase(size_t index) {
  const auto erase_in = [&](auto& array) {
    std::shift_left(array.begin() + index, array.begin() + size, 1);
  };
  erase_in(heads);
  erase_in(children);
  erase_in(separators);
  --size;
}

void LeafDirectory::Node::move_tail_to(Node& other, size_t first) {
  for (size_t index = first; index < size; ++index) {
    other.insert(other.size, separators[index], children[index]);
  }
  size = static_cast<uint32_t>(first);
}

LeafDirectory::Position LeafDirectory::Position::next() const {
  return index_ + 1 < node_->size ? Position(node_, index_ + 1) : Position(node_->next, 0);
}

LeafDirectory::Position LeafDirectory::Position::previous() const {
  if (index_ != 0) {
    return {node_, index_ - 1};
  }
  return {node_->previous, node_->previous != nullptr ? node_->previous->size - 1 : 0};
}

LeafDirectory::LeafDirectory(BlockPool& pool, KeptQuota& quota)
    : nodes_(node_bytes, pool, quota), long_separators_(separator_bytes_max, pool, quota) {
  static_assert(sizeof(Node) <= node_bytes);
}

LeafDirectory::Position LeafDirectory::find(std::string_view text) const {
  const Bound bound(text);
  Node* node = root_;
  while (!node->holds_leaves) {
    node = node->child(node->index_for(bound));
  }
  return {node, node->index_for(bound)};
}

// An insertion splits at most one node of each level, and may add a level.
size_t LeafDirectory::blocks_needed(size_t insertions) const {
  return nodes_.blocks_needed(insertions * (height_ + 2)) +
         long_separators_.blocks_needed(insertions);
}

void LeafDirectory::insert(std::string_view separator, ListLeaf& leaf,
                           Reservation& reservation) noexcept {
  ++version_;
  // The spare cells last for many insertions, so that few transactions need to reserve a block.
  nodes_.reserve(height_ + 2, reservation);
  long_separators_.reserve(1, reservation);
  if (empty()) {
    root_ = &new_node(/*holds_leaves=*/true);
    root_->insert(0, store(separator), &leaf);
    height_ = 1;
  } else {
    const Position before = find(separator);
    insert_into(*before.node_, before.index_ + 1, store(separator), &leaf);
  }
}

void LeafDirectory::erase(Position position) noexcept {
  ++version_;
  const Separator separator = position.node_->separators[position.index_];
  erase_from(*position.node_, position.index_);
  if (!separator.is_inline()) {
    long_separators_.release(separator.address());
  }
  while (root_ != nullptr && root_->size == 1 && !root_->holds_leaves) {
    nodes_.release(std::exchange(root_, root_->child(0)));
    root_->parent = nullptr;
    --height_;
  }
}

LeafDirectory::Separator LeafDirectory::store(std::string_view text) {
  Separator separator{{}, static_cast<uint8_t>(text.size())};
  char* destination = separator.text_or_address.data();
  if (!separator.is_inline()) {
    destination = static_cast<char*>(long_separators_.allocate());
    std::memcpy(separator.text_or_address.data(), &destination, sizeof destination);
  }
  std::ranges::copy(text, destination);
  return separator;
}

LeafDirectory::Node& LeafDirectory::new_node(bool holds_leaves) {
  return *new (nodes_.allocate()) Node{.holds_leaves = holds_leaves};
}

// `index` is never 0, so the node's first separator stays as it is.
void LeafDirectory::insert_into(Node& node, size_t index, const Separator& separator, void* child) {
  if (node.size < children_max) {
    return node.insert(index, separator, child);
  }
  Node& upper = split(node);
  if (index <= node.size) {
    node.insert(index, separator, child);
  } else {
    upper.insert(index - node.size, separator, child);
  }
}

// Moves the upper half of the node to a new one, and returns that.
LeafDirectory::Node& LeafDirectory::split(Node& node) {
  if (node.parent == nullptr) {
    root_ = &new_node(/*holds_leaves=*/false);
    root_->insert(0, node.separators.front(), &node);
    ++height_;
  }
  Node& upper = new_node(node.holds_leaves);
  node.move_tail_to(upper, children_max / 2);
  upper.previous = &node;
  upper.next = std::exchange(node.next, &upper);
  if (upper.next != nullptr) {
    upper.next->previous = &upper;
  }
  insert_into(*node.parent, node.index_in_parent() + 1, upper.separators.front(), &upper);
  return upper;
}

void LeafDirectory::erase_from(Node& node, size_t index) {
  node.erase(index);
  if (node.size == 0) {
    return remove(node);
  }
  for (const Node* changed = &node; index == 0 && changed->parent != nullptr;
       changed = changed->parent) {
    index = changed->index_in_parent();
    changed->parent->heads[index] = changed->heads.front();
    changed->parent->separators[index] = changed->separators.front();
  }
  if (!merge_with_next(&node)) {
    merge_with_next(node.previous);
  }
}

// The node must have no children left.
void LeafDirectory::remove(Node& node) {
  if (node.previous != nullptr) {
    node.previous->next = node.next;
  }
  if (node.next != nullptr) {
    node.next->previous = node.previous;
  }
  if (node.parent != nullptr) {
    erase_from(*node.parent, node.index_in_parent());
  } else {
    root_ = nullptr;
  }
  nodes_.release(&node);
}

// The result leaves some room, so that it does not soon split again.
bool LeafDirectory::merge_with_next(Node* node) {
  if (node == nullptr || node->next == nullptr ||
      node->size + node->next->size > children_max * 3 / 4) {
    return false;
  }
  node->next->move_tail_to(*node, 0);
  remove(*node->next);
  return true;
}

}  // namespace saekin::storage

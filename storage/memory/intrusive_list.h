#pragma once

namespace saekin::storage {

template <typename T>
struct ListLinks {
  T* previous = nullptr;
  T* next = nullptr;
};

// A doubly linked list threaded through the member `Links` of elements that it does not own.
template <typename T, ListLinks<T> T::*Links>
class IntrusiveList {
 public:
  T* front() const { return front_; }
  static T* next(const T& element) { return (element.*Links).next; }

  void push_back(T& element) {
    element.*Links = {.previous = back_, .next = nullptr};
    link_after(back_) = &element;
    back_ = &element;
  }

  void remove(T& element) {
    const auto [previous, next] = element.*Links;
    link_after(previous) = next;
    link_before(next) = previous;
  }

 private:
  T*& link_after(T* element) { return element != nullptr ? (element->*Links).next : front_; }
  T*& link_before(T* element) { return element != nullptr ? (element->*Links).previous : back_; }

  T* front_ = nullptr;
  T* back_ = nullptr;
};

}  // namespace saekin::storage

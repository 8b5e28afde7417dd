#pragma once

#include <algorithm>
#include <map>
#include <vector>

namespace cuquirks::compare {

// The items that share a key, the largest set first, and otherwise in order of appearance.
template <class Item, class KeyOf>
std::vector<std::vector<Item*>> sets_by(const std::vector<Item*>& items, KeyOf key_of) {
  std::map<decltype(key_of(*items[0])), std::size_t> positions;
  std::vector<std::vector<Item*>> sets;
  for (Item* item : items) {
    const auto [position, is_new] = positions.try_emplace(key_of(*item), sets.size());
    if (is_new) sets.emplace_back();
    sets[position->second].push_back(item);
  }
  std::stable_sort(sets.begin(), sets.end(), [](auto& a, auto& b) { return a.size() > b.size(); });
  return sets;
}

}  // namespace cuquirks::compare

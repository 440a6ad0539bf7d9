#include "objects.h"

#include <algorithm>
#include <map>

namespace weft::web {
namespace {

struct ObjectEntry {
  std::shared_ptr<Object> object;
  std::vector<std::shared_ptr<Object>> owners;
};

std::map<int32_t, ObjectEntry>& object_table() {
  static std::map<int32_t, ObjectEntry> table;
  return table;
}

}  // namespace

int32_t add_object(std::shared_ptr<Object> object, std::vector<std::shared_ptr<Object>> owners) {
  static int32_t last_handle = 0;
  object_table()[++last_handle] = {std::move(object), std::move(owners)};
  return last_handle;
}

std::shared_ptr<Object> find_object(int32_t handle) {
  const auto found = object_table().find(handle);
  if (found == object_table().end()) throw ClosedError();
  return found->second.object;
}

void close_object(int32_t handle) {
  // An owner is older than what it owns, so one pass in order reaches everything.
  for (auto& [number, entry] : object_table()) {
    if (number == handle || std::ranges::any_of(entry.owners, &Object::closed)) {
      entry.object->closed = true;
    }
  }
  std::erase_if(object_table(), [](const auto& row) { return row.second.object->closed; });
}

}  // namespace weft::web

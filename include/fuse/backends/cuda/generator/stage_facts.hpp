// What the generator must know of a type of stage. The user's file compiles this, since only it has the type.
#pragma once

#include <typeinfo>

#include <fuse/kernel/stage.hpp>

// g++ leaves the namespaces around a function out of the names that it spells there, so this one stands
// apart.
namespace fuse_spelling {

/// The result holds the type's name, after "Type = " and before the last bracket.
template <class Type>
const char* spell() {
  return __PRETTY_FUNCTION__;
}

}  // namespace fuse_spelling

namespace fuse::detail {

/// kernel/stage.hpp describes these.
struct StageFacts {
  const char* (*spell)();
  const std::type_info* type;
  SlotReach reach;
  int width;
  StageForm form;
  bool calls_user;
  bool takes_warp;
  Place swept;
  SlotSet overwritable;
  /// The size of a sweep's state.
  int carried_bytes;
};

template <class Stage>
constexpr StageFacts find_facts() {
  StageFacts facts{&fuse_spelling::spell<Stage>,
                   &typeid(Stage),
                   {},
                   Stage::width,
                   Stage::form,
                   false,
                   Stage::takes_warp,
                   Place::faces,
                   Stage::overwritable,
                   0};
  if constexpr (Stage::form != StageForm::column) {
    facts.reach = Stage::reach;
    facts.calls_user = Stage::calls_user;
    facts.swept = Stage::swept;
  }
  if constexpr (Stage::form > StageForm::levels) facts.carried_bytes = sizeof(typename Stage::Carried);
  return facts;
}

template <class Stage>
inline constexpr StageFacts facts_of = find_facts<Stage>();

}  // namespace fuse::detail

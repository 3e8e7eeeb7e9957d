// Finds the modules of the standard library that are for the program whose needs have been seen.
#pragma once

#include "driver/learning/needs.hpp"
#include "driver/policies/places.hpp"

namespace dshc::driver {

/// The modules that `learn` may propose, each on its own and bound to one machine.
class KnownModules {
 public:
  /// `given` and `caller` are as values_here() takes them.
  KnownModules(Os os, const Values& given, const FileSystem& files, const ProcessContext& caller);

  struct Known {
    std::string name;
    std::unique_ptr<const Policy> policy;
    EffectivePolicy effective;
  };

  /// Removes and returns the module that meets the most of `needs`, or nothing if none meets any. A rule that
  /// names no program, as one for `/etc/*-release` does not, is no sign of its module.
  std::optional<Known> take_best(const std::vector<Need>& needs, const Places& places);

 private:
  std::vector<Known> modules_;
};

/// The directories of programs in which a module of `effective` allows some writing, each with that module's
/// name. Whatever else lies there is left out on purpose, since the host may run it.
std::map<std::string, std::string, TreeOrder> kept_by_modules(const EffectivePolicy& effective,
                                                              const Places& places);

}  // namespace dshc::driver

#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include "ir/presets/presets.h"
#include "ir/text/parser.h"
#include "tests/unit/support/must.h"

namespace weir::test {

/// A module under the default model, with its first function at hand by source names.
struct Parsed {
  explicit Parsed(std::string_view source)
      : model(preset::createModel({})), module(must(parseModule(*model, source))) {}

  Function& function() { return module[FunctionId{0}]; }

  NodeId value(std::string_view name) { return find(function().nodeIds(), name); }
  RegionId block(std::string_view name) { return find(function().regionIds(), name); }

  std::unique_ptr<GcModel> model;
  Module module;

 private:
  template <typename Id>
  Id find(IdRange<Id> ids, std::string_view name) {
    for (const Id id : ids) {
      if (function().nameOf(function()[id].name) == name) return id;
    }
    throw std::runtime_error("nothing is named " + std::string(name));
  }
};

}  // namespace weir::test

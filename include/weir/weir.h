// The C++ API. docs/embedding.md is its guide.
//
// A Model describes the heap and the collector. A Module holds functions under one model, parsed
// from text or made by a Builder. An Engine compiles a module to Code.
//
// Models, modules, engines and code are shared: a copy names the same thing, which lives as long as
// any copy or anything made from it. Any thread may use them, but a module that is being changed
// belongs to one thread. Errors come back as values.
#pragma once

#include "weir/builder.h"
#include "weir/engine.h"
#include "weir/model.h"
#include "weir/module.h"
#include "weir/scheduled_function.h"

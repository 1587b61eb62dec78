foreach(part brooks common forwarding g1 satb shenandoah)
  weir_embed_text(presets/${part}.model)
endforeach()

weir_library(weir_ir
  SOURCES
    suggestion.cpp
    types.cpp
    analysis/callees.cpp
    analysis/cfg.cpp
    analysis/frequencies.cpp
    analysis/loops.cpp
    analysis/node_shapes.cpp
    analysis/region_order.cpp
    analysis/schedule.cpp
    analysis/verifier.cpp
    edit/cloner.cpp
    edit/inliner.cpp
    edit/ssa_repair.cpp
    graph/builder.cpp
    graph/evaluate.cpp
    graph/function.cpp
    graph/module.cpp
    graph/peepholes.cpp
    graph/signature.cpp
    graph/value_table.cpp
    model/bodies.cpp
    model/check_description.cpp
    model/create_model.cpp
    model/model_text.cpp
    model/range_twins.cpp
    presets/presets.cpp
    text/body_reader.cpp
    text/declarations.cpp
    text/graph_printer.cpp
    text/instruction_reader.cpp
    text/instruction_writer.cpp
    text/lexer.cpp
    text/literal.cpp
    text/name.cpp
    text/parser.cpp
    text/printer.cpp
  DEPENDS weir_llvm_support fmt::fmt absl::int128 absl::status absl::statusor absl::strings)
target_include_directories(weir_ir PRIVATE ${PROJECT_BINARY_DIR})

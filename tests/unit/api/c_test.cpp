// The C API: that it builds what it is told, passes data both ways, and takes NULL.
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <tuple>

#include "tests/unit/api/fixture.h"
#include "weir/gdb.h"
#include "weir/weir_c.h"

namespace weir::jit {
namespace {

using testing::HasSubstr;

/// Frees the error. Empty for success.
std::string messageOf(weir_error* error) {
  std::string message = weir_error_message(error);
  weir_error_free(error);
  return message;
}

void must(weir_error* error) {
  if (error != nullptr) throw std::runtime_error(messageOf(error));
}
using test::must;

class CApi : public testing::Test {
 protected:
  // In the order of their making, which is the wrong one for all that does not share ownership.
  ~CApi() override {
    weir_model_free(model);
    weir_module_free(module);
    weir_engine_free(engine);
    weir_code_free(code);
  }

  void compile(const char* text, const weir_engine_options* options = nullptr) {
    if (model == nullptr) must(weir_model_plain(&model));
    must(weir_module_parse(model, text, nullptr, &module));
    must(weir_engine_new(model, options, &engine));
    const weir_compile_options counting{.verify = true, .count_barriers = true};
    must(weir_compile(engine, module, &counting, &code));
  }

  weir_outcome invoke(const char* name, std::vector<uint64_t> arguments) {
    weir_outcome outcome;
    must(weir_invoke(code, &thread, weir_code_find(code, name), arguments.data(), arguments.size(),
                     &outcome));
    return outcome;
  }

  weir_model* model = nullptr;
  weir_module* module = nullptr;
  weir_engine* engine = nullptr;
  weir_code* code = nullptr;
  weir_frame_anchor thread{};
};

// The order of arguments must not matter, so each holds at most one instruction.
void buildInC(weir_module* module) {
  const weir_field_description fields[] = {{"next", WEIR_REF}, {"count", WEIR_I32, 20}};
  const weir_struct_options derived{weir_add_struct(module, "Base", fields, 2, nullptr), true, 99};
  const weir_struct node = weir_add_struct(module, "Node", nullptr, 0, &derived);
  const weir_type types[] = {WEIR_REF, WEIR_I32};
  const weir_extern_options leaf{true};
  const weir_function_options never{WEIR_INLINE_NEVER};
  const weir_extern log = weir_add_extern(module, "log", types, 1, WEIR_VOID, &leaf);
  const weir_global total = weir_add_global(module, "total", WEIR_F64, nullptr);
  const weir_function f = weir_add_function(module, "f", types, 2, WEIR_I32, &never);

  weir_builder* b = weir_builder_new(module, f);
  const weir_block handler = weir_new_block(b, types, 2, "handler");
  const weir_block choose = weir_new_block(b, nullptr, 0, "choose");
  const weir_block leave = weir_new_block(b, nullptr, 0, "leave");
  const weir_block done = weir_new_block(b, nullptr, 0, "done");
  const weir_value in[] = {weir_parameter(b, 0), weir_parameter(b, 1)};
  const weir_variable x = weir_new_variable(b, WEIR_I32);
  const weir_value object = weir_emit_struct(b, WEIR_OP_New, node, nullptr, 0);
  weir_store(b, weir_field_of(module, node, "next"), object, in[0]);
  weir_set(b, x,
           weir_emit_field(b, WEIR_OP_Load, weir_field_of(module, node, "count"), in, 1,
                           WEIR_UNCHECKED));
  weir_emit_typed(b, WEIR_OP_LoadElem, WEIR_U8, in, 2, WEIR_CHECKED);
  weir_store_global(b, total,
                    weir_binary(b, WEIR_OP_Div, weir_load_global(b, total), weir_f64(b, 1.5)));
  const weir_value single = weir_unary(b, WEIR_OP_Neg, weir_f32(b, 2));
  weir_emit_raw(b, WEIR_OP_StoreRaw, WEIR_F32, {weir_address_of_global(b, total), 4}, &single, 1);
  weir_call_extern(b, log, &object, 1, nullptr);
  weir_call_indirect(b, WEIR_CALLEE_LEAF, WEIR_VOID, weir_address_of_extern(b, log), in, 1,
                     nullptr);
  const weir_frame_state frame{5, in, 2};
  const weir_call_options catching{{handler, &in[1], 1}};
  const weir_call_options withState{.state = &frame, .state_count = 1};
  weir_call_indirect(b, WEIR_CALLEE_COMPILED, WEIR_I32, weir_address_of_function(b, f), in, 2,
                     &catching);
  weir_call(b, f, in, 2, &withState);
  weir_gc_call(b, "poll", nullptr, 0);
  weir_guard(b, weir_gc_flag(b, WEIR_MARKING), &frame, 1);
  const weir_branch_hints hints{1, 3};
  const weir_value state = weir_emit(b, WEIR_OP_GcState, nullptr, 0, WEIR_CHECKED);
  weir_branch(b, weir_gc_test(b, state, WEIR_EVACUATION), {leave}, {choose}, &hints);
  weir_switch_to(b, choose);
  const weir_case cases[] = {{4, {done}, 1}};
  weir_switch(b, in[1], cases, 1, {leave}, 7);
  weir_switch_to(b, leave);
  weir_exit(b, &frame, 1);
  weir_switch_to(b, handler);
  weir_throw(b, weir_block_parameter(b, handler, 0), WEIR_UNCHECKED);
  weir_switch_to(b, done);
  EXPECT_EQ(weir_current_block(b).index, done.index);
  EXPECT_EQ(weir_type_of(b, single), WEIR_F32);
  EXPECT_FALSE(weir_is_terminated(b));
  weir_return(b, weir_get(b, x));
  must(weir_builder_finish(b));
  weir_builder_free(b);
}

TEST_F(CApi, BuildsEveryKindOfInstruction) {
  const weir_preset_options options{.collector = WEIR_G1, .refs = WEIR_REFS_WIDE};
  must(weir_model_preset(&options, &model));
  must(weir_module_new(model, &module));
  buildInC(module);
  weir_buffer text;
  must(weir_module_print(module, &text));
  const std::string printed(text.data, text.size);
  weir_buffer_free(&text);
  EXPECT_EQ(printed, R"(struct Base { next: ref, count: i32 at 20 }
struct Node : Base tag 0x63 { }
extern @log(ref) leaf
global @total: f64

func @f(%0: ref, %1: i32) -> i32 noinline {
entry:
  %2 = new Node
  store Base.next %2, %0
  %3 = load Base.count %0, unchecked
  %4 = load_elem.u8 %0, %1
  %5 = load_global @total
  %6 = div %5, 1.5
  store_global @total, %6
  %7 = address @total
  store_raw.f32 [%7 + 4], -2.0
  call @log(%2)
  %8 = address @log
  call_indirect %8(%0), leaf
  %9 = address @f
  %10 = call_indirect.i32 %9(%0, %1), catches
  %11 = caught
  %12 = cmp.ne %11, null
  branch %12, handler(%11, %1), b0, probability 1.52587890625e-05
b0:
  %13 = call @f(%0, %1), state 5(%0, %1)
  gc.call poll()
  %14 = gc.flag marking
  branch %14, b1, guard.failed, probability 0.9999847412109375
b1:
  %15 = gc.state
  %16 = gc.test %15, evacuation
  branch %16, leave, choose, probability 0.25
choose:
  switch %1, leave, [4: done], probabilities [0.125, 0.875]
done:
  return %3
leave:
  exit 5(%0, %1)
guard.failed:
  exit 5(%0, %1)
handler(%17: ref, %18: i32):
  throw %17, unchecked
}
)");

  weir_struct_layout layout;
  weir_field_layout first;
  must(weir_layout_of(module, weir_find_struct(module, "Node"), &layout, &first, 1));
  EXPECT_EQ(std::tuple(layout.size, layout.field_count, layout.tag), std::tuple(24, 2, 99));
  EXPECT_EQ(std::tuple(first.type, first.offset), std::tuple(WEIR_REF, 8));

  weir_module* lowered = nullptr;
  weir_function f;
  weir_scheduled_function* scheduled = nullptr;
  must(weir_optimize(module, WEIR_STAGE_BARRIERS, nullptr, &lowered));
  ASSERT_EQ(weir_module_functions(lowered, &f, 1), 1U);
  must(weir_schedule(lowered, f, &scheduled));
  weir_module_free(lowered);
  EXPECT_EQ(scheduled->stage, WEIR_STAGE_BARRIERS);
  const weir_scheduled_block& entry = scheduled->blocks[0];
  EXPECT_EQ(scheduled->nodes[entry.parameters.items[1]].type, WEIR_I32);
  EXPECT_STREQ(weir_op_name(scheduled->nodes[entry.nodes.items[entry.nodes.count - 1]].op),
               "branch");
  EXPECT_EQ(entry.edges[0].probability + entry.edges[1].probability, 1);
  weir_scheduled_function_free(scheduled);
}

struct Seen {
  weir_engine* engine = nullptr;
  std::string events;
};

TEST_F(CApi, CallsHooksAndVisitsRoots) {
  Seen seen;
  weir_engine_options options{.target = {weir_runnable_architecture(0)}, .hooks = {&seen}};
  options.hooks.on_unbound = [](void* context, void* stopped, const char* name) {
    Seen& to = *static_cast<Seen*>(context);
    weir_position frame;
    weir_stack_map map;
    weir_root root;
    EXPECT_EQ(weir_backtrace(to.engine, stopped, &frame, 1), 1U);
    EXPECT_TRUE(weir_position_at(to.engine, frame.address, &frame));
    EXPECT_TRUE(weir_stack_map_at(to.engine, frame.address, &map, &root, 1));
    EXPECT_EQ(map.root_count, 1U);
    to.events += std::string(name) + " in " + frame.function + ":" + std::to_string(frame.line);
    const weir_root_visitor move = [](void*, uint64_t address) { return address + 8; };
    must(weir_visit_frame_roots(to.engine, stopped, move, nullptr));
    must(weir_visit_global_roots(to.engine, move, nullptr));
  };
  options.hooks.on_trap = [](void* context, void*, weir_trap trap) -> uint64_t {
    static_cast<Seen*>(context)->events += std::string(", ") + weir_trap_name(trap.kind);
    return 0x100;
  };
  options.hooks.on_side_exit = [](void*, void*, const weir_exited_frame* frames, size_t count,
                                  uint32_t line) {
    EXPECT_EQ(std::tuple(count, line, frames->id, frames->count), std::tuple(1, 8, 6, 3));
    EXPECT_STREQ(weir_type_name(frames->types[0]), "ref");
    return frames->values[0] + frames->values[1] + frames->values[2];
  };
  compile(R"(extern @missing()
    global @root: ref
    func @f(%object: ref) -> i64 {
      call @missing(), catch handler
      return 0
    handler(%exception: ref):
      %root = load_global @root
      exit 6(%exception, %object, %root)
    })",
          &options);
  seen.engine = engine;
  uint64_t* root = nullptr;
  must(weir_global_storage(engine, "root", WEIR_REF, &root));
  *root = 0x2000;
  EXPECT_EQ(invoke("f", {0x30000}).bits, 0x32110U);
  EXPECT_EQ(seen.events, "missing in f:4, unbound");
}

TEST_F(CApi, EntersCodeAndCountsBarriers) {
  const weir_model_constant state{"state", sizeof(weir_frame_anchor)};
  must(weir_model_parse(R"(
    thread { state: $state }
    barrier note { site: before_ref_store, mask: marking, elide: keep_first }
    func @note(%object: ref, %offset: i64) {
      store_raw.i64 [%object], %offset
      return
    })",
                        &state, 1, &model));
  compile(R"(struct S { a: ref, b: ref, c: ref }
    extern @half(i32) -> i32
    func @clear(%s: ref) {
      store S.a %s, null
      store S.b %s, null
      store S.c %s, null
      return
    }
    func @divide(%x: i32) -> i32 {
      %y = div 10, %x
      return %y
    })");
  const weir_statistics statistics = weir_code_statistics(code);
  EXPECT_EQ(std::tuple(statistics.functions, statistics.barriers_inserted,
                       statistics.barriers_coalesced, statistics.shared_tests),
            std::tuple(2, 3, 3, 1));

  const weir_function divide = weir_find_function(module, "divide");
  weir_any_function entry = nullptr;
  must(weir_code_entry(code, divide, &entry));
  EXPECT_EQ(reinterpret_cast<int32_t (*)(void*, int32_t)>(entry)(&thread, 0), 0);
  EXPECT_TRUE(thread.has_trapped);
  EXPECT_EQ(std::tuple(thread.trap.kind, thread.trap.line), std::tuple(WEIR_TRAP_DIVIDE, 10));
  must(weir_bind_code(engine, "half", code, divide));
  must(weir_unbind(engine, "half"));

  weir_unlinked_code* unlinked = nullptr;
  must(weir_compile_unlinked(engine, module, nullptr, &unlinked));
  const uint8_t* bytes = nullptr;
  size_t size = 0;
  must(weir_code_bytes(code, divide, &bytes, &size));
  EXPECT_EQ(unlinked->functions[1].size, size);
  EXPECT_EQ(unlinked->functions[1].relocations[0].origin, WEIR_ORIGIN_SUPPLIED);
  std::vector<uint8_t> buffer(unlinked->size);
  weir_code* linked = nullptr;
  must(weir_link(engine, unlinked, buffer.data(), buffer.size(), 0x40000, &linked));
  EXPECT_EQ(buffer[0], unlinked->functions[0].bytes[0]);
  weir_code_free(linked);
  weir_unlinked_code_free(unlinked);
}

// This goes through the C++ options of the same names.
TEST_F(CApi, NamesCodeForGdbAndPerf) {
  std::string folder = testing::TempDir() + "weir-api-XXXXXX";
  ASSERT_NE(mkdtemp(folder.data()), nullptr);
  const weir_engine_options options{.gdb = weir_gdb(), .perf_folder = folder.c_str()};
  compile("func @well_known() {\n return\n}", &options);
  const weir_gdb_entry* newest = options.gdb.descriptor->first;
  ASSERT_NE(newest, nullptr);
  EXPECT_THAT(std::string(newest->object, newest->object_size), HasSubstr("well_known"));
  std::ostringstream dump;
  dump << std::ifstream(std::filesystem::directory_iterator(folder)->path()).rdbuf();
  EXPECT_THAT(dump.str(), HasSubstr("well_known"));

  std::filesystem::remove_all(folder);
  weir_engine* second = nullptr;
  EXPECT_THAT(messageOf(weir_engine_new(model, &options, &second)), HasSubstr("cannot write"));
}

TEST_F(CApi, WritesAssemblyAndObjects) {
  compile("func @well_known() {\n return\n}");
  weir_buffer text;
  weir_buffer object;
  must(weir_compile_to_assembly(module, nullptr, nullptr, &text));
  must(weir_compile_to_object(module, nullptr, nullptr, &object));
  EXPECT_THAT(text.data, HasSubstr("ret"));
  EXPECT_THAT(std::string(object.data, object.size), HasSubstr("well_known"));
  weir_buffer_free(&text);
  weir_buffer_free(&object);
  EXPECT_EQ(object.data, nullptr);
}

/// Calls a function with zero for every argument, and expects an error or a zero.
template <typename Result, typename... Parameters>
void expectRefusal(Result (*function)(Parameters...)) {
  if constexpr (std::is_same_v<Result, weir_error*>) {
    EXPECT_THAT(messageOf(function(Parameters{}...)), HasSubstr("is NULL"));
  } else if constexpr (std::is_void_v<Result>) {
    function(Parameters{}...);
  } else {
    EXPECT_THAT((std::bit_cast<std::array<char, sizeof(Result)>>(function(Parameters{}...))),
                testing::Each(0));
  }
}

TEST_F(CApi, TakesNullForEverything) {
  const auto expectRefusals = [](auto... functions) { (expectRefusal(functions), ...); };
  expectRefusals(
      weir_builder_new, weir_builder_finish, weir_builder_status, weir_builder_free, weir_new_block,
      weir_switch_to, weir_current_block, weir_parameter, weir_block_parameter, weir_set_line,
      weir_type_of, weir_new_variable, weir_get, weir_set, weir_constant, weir_f32, weir_f64,
      weir_emit, weir_emit_typed, weir_emit_field, weir_emit_struct, weir_emit_raw, weir_unary,
      weir_binary, weir_compare, weir_load, weir_store, weir_load_global, weir_store_global,
      weir_address_of_function, weir_address_of_extern, weir_address_of_global, weir_gc_flag,
      weir_gc_test, weir_gc_call, weir_call, weir_call_extern, weir_call_indirect, weir_guard,
      weir_jump, weir_branch, weir_switch, weir_return, weir_return_void, weir_exit, weir_throw,
      weir_unreachable, weir_engine_new, weir_engine_free, weir_compile, weir_compile_to_assembly,
      weir_compile_to_object, weir_bind, weir_bind_code, weir_unbind, weir_extern_address,
      weir_global_storage, weir_release, weir_visit_frame_roots, weir_visit_global_roots,
      weir_backtrace, weir_position_at, weir_code_free, weir_code_find, weir_code_statistics,
      weir_invoke, weir_code_entry, weir_code_bytes, weir_model_plain, weir_model_preset,
      weir_model_parse, weir_model_free, weir_module_new, weir_module_parse, weir_module_free,
      weir_module_status, weir_module_print, weir_add_struct, weir_field_of, weir_layout_of,
      weir_add_function, weir_add_extern, weir_add_global, weir_find_struct, weir_find_function,
      weir_find_extern, weir_find_global, weir_module_functions, weir_optimize, weir_schedule,
      weir_scheduled_function_free, weir_error_free, weir_buffer_free, weir_stack_map_at,
      weir_compile_unlinked, weir_unlinked_code_free, weir_link);
  EXPECT_EQ(weir_type_name(200), nullptr);
  EXPECT_EQ(weir_op_name(WEIR_OP_COUNT), nullptr);
  EXPECT_EQ(weir_runnable_architecture(9), nullptr);
}

TEST_F(CApi, ReportsNullBesideGoodArguments) {
  compile("func @f(%x: i32) {\n return\n}");
  weir_code* stale = code;
  EXPECT_EQ(messageOf(weir_compile(engine, nullptr, nullptr, &stale)), "the module is NULL");
  EXPECT_EQ(stale, nullptr);
  weir_outcome outcome;
  EXPECT_EQ(messageOf(weir_invoke(code, &thread, weir_code_find(code, "f"), nullptr, 1, &outcome)),
            "an array is NULL");
  EXPECT_EQ(messageOf(weir_visit_global_roots(engine, nullptr, nullptr)), "the visitor is NULL");

  weir_builder* b =
      weir_builder_new(module, weir_add_function(module, "g", nullptr, 0, WEIR_VOID, nullptr));
  weir_emit(b, WEIR_OP_Add, nullptr, 2, WEIR_CHECKED);
  weir_return_void(b);
  EXPECT_EQ(messageOf(weir_builder_finish(b)), "@g, block 'entry': weir_emit: an array is NULL");
  weir_builder_free(b);
  EXPECT_EQ(weir_add_global(module, nullptr, WEIR_I32, nullptr).owner, 0U);
  EXPECT_EQ(messageOf(weir_module_status(module)), "weir_add_global: the name is NULL");
}

TEST_F(CApi, StopsAnExceptionFromAVisitor) {
  compile("global @root: ref");
  uint64_t* root = nullptr;
  must(weir_global_storage(engine, "root", WEIR_REF, &root));
  *root = 8;
  const weir_root_visitor throwing = [](void*, uint64_t) -> uint64_t {
    throw std::logic_error("no");
  };
  EXPECT_EQ(messageOf(weir_visit_global_roots(engine, throwing, nullptr)), "no");
}

}  // namespace
}  // namespace weir::jit

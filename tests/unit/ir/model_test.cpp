#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ir/analysis/verifier.h"
#include "ir/limits.h"
#include "ir/model/create_model.h"
#include "ir/model/model_text.h"
#include "tests/unit/ir/diagnostics.h"

namespace weir::test {
namespace {

using testing::HasSubstr;

absl::StatusOr<std::unique_ptr<GcModel>> modelFrom(const std::string& text) {
  const absl::StatusOr<ModelDescription> description = parseModel(text, {}, "in.weir");
  return description.ok() ? createModel(*description) : description.status();
}

std::string messageOf(const absl::Status& status) { return std::string(status.message()); }

void badSyntax(const std::string& source, const std::string& cause) {
  expectErrorAtMark(source, cause,
                    [](const std::string& text) { return modelFrom(text).status(); });
}

/// The error names the line of the mark.
void badModel(std::string source, const std::string& cause) {
  SCOPED_TRACE(source.substr(0, 1000));
  const size_t mark = source.find('`');
  const auto line = std::ranges::count(source.substr(0, mark), '\n') + 1;
  const std::string message = messageOf(modelFrom(source.erase(mark, 1)).status());
  EXPECT_THAT(message, testing::StartsWith(fmt::format("in.weir:{}: error: ", line)));
  EXPECT_THAT(message, HasSubstr(cause));
}

const std::string kState = "thread { state: 64 }\n";
const std::string kLog = "func @log(%o: ref, %at: i64) { return }\n";

std::string logWith(const std::string& lines) {
  return "entry stop() safepoint\nbarrier log { site: before_ref_store }\n"
         "func @log(%o: ref, %at: i64) {\n" +
         lines + "\nreturn\n}\n";
}

TEST(Models, TheDefaultHasNoCollector) {
  const auto model = must(createModel({}));
  EXPECT_TRUE(model->barriers.empty());
  EXPECT_EQ(must(parseModule(*model, "struct S { a: i32, b: ref }"))[FieldId{1}].offset, 16U);
  const auto errorIn = [&](const std::string& line) {
    return messageOf(parseModule(*model, "func @f() {\n" + line + "\nreturn\n}").status());
  };
  EXPECT_THAT(errorIn("gc.flag marking"), HasSubstr(":2:1: error: this 'gc.flag' reads the GC"));
  EXPECT_THAT(errorIn("gc.state"), HasSubstr("has no state word"));
  EXPECT_THAT(errorIn("new_array.i8 1"), HasSubstr("has no @allocate"));
}

TEST(Models, TextFillsADescription) {
  const ModelDescription model = must(parseModel(R"(model ring
    const $base = 0x1000
    const $state = 1  ; The caller's value wins.
    references based $base
    objects { header_size: 12, alignment: 16, minimum_size: 32, array_length: 12, array_data: 24
              first_struct_tag: 0x100, tag_mask: 0xffffffffffffff00, array_tags: { u16: 0x700 } }
    thread { anchor: -64, state: $state, flags: { evacuation: 9 }, x86_register: 14
             aarch64_register: 20 }
    marks_alone
    null_guard 4096
    entry grow(ref, i64) -> ptr safepoint
    barrier log {
      site: after_ref_store, mask: marking|weak_roots, kind: K, elide: on_null|keep_last
      batch: { read: @r, reserve: @s, append: @a, append_pair: @p, commit: @c, entries: 7 }
    })",
                                                 {{"state", 8}}));
  EXPECT_EQ(model.name, "ring");
  EXPECT_EQ(model.refs.mode, RefMode::Based);
  EXPECT_EQ(model.refs.base, 0x1000U);
  const ObjectLayout& objects = model.objects;
  EXPECT_EQ(std::tie(objects.headerSize, objects.alignment, objects.minimumSize,
                     objects.arrayLengthOffset, objects.arrayDataOffset),
            std::tuple(12U, 16U, 32U, 12U, 24U));
  EXPECT_EQ(std::tie(objects.firstStructTag, objects.tagMask), std::tuple(0x100U, ~0xffULL));
  EXPECT_EQ(objects.arrayTags[static_cast<size_t>(Type::U16)], 0x700U);
  const ThreadLayout& thread = model.thread;
  EXPECT_EQ(std::tie(thread.anchor, thread.state, thread.x86Register, thread.aarch64Register),
            std::tuple(-64, 8, 14, 20));
  EXPECT_THAT(thread.flags,
              testing::ElementsAre(std::nullopt, std::nullopt, 9, std::nullopt, std::nullopt));
  EXPECT_TRUE(model.marksAlone);
  EXPECT_EQ(model.nullGuardSize, 4096U);
  const RuntimeEntry& entry = model.entries.at(0);
  EXPECT_THAT(entry.parameterTypes, testing::ElementsAre(Type::Ref, Type::I64));
  EXPECT_EQ(std::tie(entry.name, entry.resultType, entry.isSafepoint),
            std::tuple("grow", Type::Ptr, true));
  const BarrierDescription& barrier = model.barriers.at(0);
  EXPECT_EQ(std::tie(barrier.site, barrier.mask, barrier.kind),
            std::tuple(BarrierSite::AfterRefStore, kMarking | kWeakRoots, "K"));
  EXPECT_TRUE(barrier.elisions.onNull);
  EXPECT_EQ(barrier.elisions.repeats, Elisions::Repeats::KeepLast);
  const BatchingDescription& batch = barrier.batching.value();
  EXPECT_EQ(batch.read + batch.reserve + batch.append + batch.appendPair + batch.commit, "rsapc");
  EXPECT_EQ(batch.entries, 7U);
}

TEST(Models, EveryPresetIsAModelFileThatNeedsNoMadeTwin) {
  for (size_t i = 0; i < preset::kCollectorNames.size(); ++i) {
    const preset::Options options{.collector = static_cast<preset::Collector>(i),
                                  .refs = {RefMode::Based, 0x7000'0000'0000}};
    const auto model = must(modelFrom(preset::modelText(options)));
    EXPECT_EQ(model->name, preset::kCollectorNames[i]);
    EXPECT_EQ(model->refs.base, options.refs.base);
    EXPECT_EQ(model->arrayTag(Type::F32), preset::arrayTag(Type::F32));
    for (const Function& body : model->bodies.functions()) {
      EXPECT_EQ(verify(model->bodies, body), absl::OkStatus());
      EXPECT_THAT(preset::modelText(options), HasSubstr("func @" + body.name() + "("));
    }
  }
}

TEST(Models, StructTagsAreNumberedWithinTheMask) {
  ModelDescription description;
  description.objects.tagMask = 0x30;
  description.objects.firstStructTag = 0x20;
  description.objects.arrayTags.fill(0x10);
  const auto model = must(createModel(description));
  EXPECT_EQ(must(parseModule(*model, "struct A {}\nstruct B {}"))[StructId{1}].tag, 0x30U);
  EXPECT_THAT(messageOf(parseModule(*model, "struct A {}\nstruct B {}\nstruct C {}").status()),
              HasSubstr(":3:8: error: this struct needs a tag"));
}

TEST(ModelErrors, Syntax) {
  badSyntax("; Nothing.\n`", "found the end of the file");
  badSyntax("`barier b {}", "did you mean 'barrier'?");
  badSyntax("`struct S {}", "expected a declaration");
  badSyntax("objects { `header_sise: 8 }", "did you mean 'header_size'?");
  badSyntax("barrier b { site: `loaded_rf }", "did you mean 'loaded_ref'?");
  badSyntax("barrier b { elide: `keep_frist }", "did you mean 'keep_first'?");
  badSyntax("entry e() `safepiont", "did you mean 'safepoint'?");
  badSyntax("const $limit = 1\nthread { state: `$limt }", "did you mean 'limit'?");
  badSyntax("const `limit = 1", "such as $limit");
  badSyntax("const $a = 1\nconst `$a = 2", "constant '$a' is already defined");
  badSyntax("thread {}\n`thread {}", "thread is already defined");
  badSyntax("entry e()\nentry `e()", "entry 'e' is already defined");
  badSyntax("thread { state: 1, `state: 2 }", "'state' is given twice");
  badSyntax("thread { x86_register: `256 }", "from 0 to 255, found 256");
  badSyntax("objects { alignment: `-8 }", "found -8");
  badSyntax("references based`", "expected a number");
  badSyntax("references wide `8", "expected the end of the line");
  badSyntax("barrier `b { mask: marking }", "needs a 'site'");
  badSyntax("barrier b { elide: keep_first|`keep_last }", "not both");
  badSyntax("func @f() {\nreturn\n`", "expected '}' to end '@f'");
}

TEST(ModelErrors, ThoseInBodiesPointIntoTheFile) {
  badSyntax("\xEF\xBB\xBF\nmodel m\n  func @f() { `retrun }", "did you mean 'return'?");
  badSyntax("func @f() {\r\nreturn\r\n}\r\nmarks_alone\r\nfunc @g() {\r\nconst.i32 `$x\r\n}",
            "unknown constant '$x'");
  badSyntax("const $big = 0x100000000\nfunc @f() {\nconst.i32 `$big\n}", "does not fit in i32");
  badSyntax("func @f() {\n`gc.state\nreturn\n}", "has no state word");
}

TEST(ModelErrors, Layouts) {
  badModel("\n`references based 4", "not a multiple of 8");
  badModel("\n`objects { header_size: 4 }", "at least 8 bytes");
  badModel("`objects { header_size: 24 }", "do not follow both the header and the length");
  badModel("`objects { array_length: 16 }", "do not follow both the header and the length");
  badModel("`objects { array_length: 0xfffffffc }", "past the limit");
  badModel("`objects { alignment: 4 }", "a power of two from 8 up");
  badModel("`objects { alignment: 24 }", "a power of two from 8 up");
  badModel("`objects { array_length: 0 }", "a multiple of 4 other than 0");
  badModel("`objects { array_length: 10 }", "a multiple of 4 other than 0");
  badModel("`objects { array_data: 12 }", "a multiple of 8");
  badModel("`objects { minimum_size: 24 }", "more than the 16 bytes of an empty array");
  badModel("`objects { minimum_size: 12 }", "not a multiple of the alignment");
  badModel("`objects { tag_mask: 0 }", "has no bits");
  badModel("`objects { tag_mask: -1, array_length: 4 }", "overlaps the array length");
  badModel("`objects { tag_mask: 0xf }", "the first struct tag, 0x20, does not fit");
  badModel("`objects { tag_mask: 0xf0 }", "the tag of bool arrays, 0x1, does not fit");
  badModel("\n`thread { state: 8 }", "'state' at 8 overlaps 'anchor', which takes bytes 0 to");
  badModel("`thread { state: 64, flags: { marking: 64 } }", "'marking' at 64 overlaps 'state'");
  badModel("`thread { flags: { marking: 64 } }", "needs a state word");
  badModel("`thread { anchor: 4 }", "a multiple of 8");
  badModel("`thread { state: -0x80000000 }", "past the limit");
  badModel("`thread { x86_register: 4 }", "the x86-64 register is");
  badModel("`thread { aarch64_register: 30 }", "the AArch64 register is");
  badModel("\n`const $referenceSize = 4", "follows from the reference mode");
}

TEST(ModelErrors, EntriesAndBarriers) {
  badModel("\n`entry e(i32, i32, i32, i32)", "at most 3 arguments, not 4");
  badModel("`entry e(f64)", "takes and gives only");
  badModel("`entry \"a b\"()", "'a b' is not a name");
  badModel("`barrier log { site: before_ref_store, mask: marking }\n" + kLog, "no state word");
  badModel("`barrier logs { site: before_ref_store }\n" + kLog,
           "no body @logs; did you mean 'log'");
  badModel("barrier log { site: loaded_ref }\n`" + kLog,
           "@log must be (ref, ref, i64) -> ref, not (ref, i64)");
  badModel("`func @poll(%x: i32) { return }", "@poll must be (), not (i32)");
  badModel("`func @allocate(%x: i64) -> ref { return null }", "must be (i64) -> ptr");
  for (const auto& [site, elision] : {std::pair{"before_ref_store", "on_null"},
                                      {"before_ref_store", "keep_last"},
                                      {"after_ref_store", "keep_first"},
                                      {"loaded_ref", "on_fresh_object"},
                                      {"loaded_ref", "covers_object"},
                                      {"loaded_weak_ref", "on_null_test"}}) {
    badModel(fmt::format("`barrier b {{ site: {}, elide: {} }}", site, elision),
             fmt::format("'{}' does not apply at site '{}'", elision, site));
  }
  badModel(
      "barrier b { site: after_ref_store, elide: keep_last }\n"
      "func @b(%o: ref, %at: i64, %v: ref) {\n`address_of %v\nreturn\n}",
      "sees only the last of the stored values");
  const std::string resolver = "`barrier a { site: read_object, elide: keep_first }\n";
  badModel(resolver + "barrier b { site: read_object }", "cannot share its site with 'b'");
  badModel(kState + resolver + "barrier b { site: stored_ref, mask: marking, elide: keep_first }",
           "needs the same mask");
}

TEST(ModelErrors, Batches) {
  const auto batched = [](const std::string& mask, const std::string& steps) {
    return fmt::format(
        "{}`barrier log {{ site: before_ref_store, mask: {}, batch: {{ {} }} }}\n{}"
        "func @read() -> ptr {{ return null }}",
        kState, mask, steps, kLog);
  };
  badModel(batched("evacuation", "entries: 1"), "with the mask 'marking' can be batched");
  badModel(batched("marking", "read: @read"), "from 1 to 1024 entries, not 0");
  badModel(batched("marking", "entries: 1, read: @read"), "its batch has no 'reserve' step");
}

TEST(ModelErrors, RangeTwins) {
  const std::string slot = "barrier log { site: before_ref_store }\n" + kLog;
  const std::string range = "func @log_range(%o: ref, %at: i64, %n: i64) { return }\n";
  badModel("`barrier log_range { site: before_range_store }\n" + range, "the twin of no barrier");
  badModel("`" + slot + range, "@log_range must be declared as a barrier");
  badModel(kState + slot + range + "`barrier log_range { site: before_range_store, mask: marking }",
           "run whenever its twin 'log' would");
  const auto model = must(modelFrom(slot));
  EXPECT_EQ(model->barriers.at(1).name, "log_range");
  EXPECT_EQ(model->barriers.at(1).site, BarrierSite::BeforeRangeStore);
}

TEST(ModelErrors, Bodies) {
  badModel(logWith("`gc.call stop()"), "a barrier cannot reach a safepoint, as entry 'stop' may");
  badModel(logWith("call @later()") + "func @later() {\n`gc.call stop()\nreturn\n}",
           "barrier 'log': a barrier cannot reach a safepoint");
  badModel(logWith("`check.null %o"), "only @allocate may trap");
  badModel(logWith("`call @log(%o, %at)"), "this call of @log is recursive");
  badModel(logWith("call @g()") + "func @g() {\n`call @log(null, 0)\nreturn\n}", "recursive");
  for (const std::string line :
       {"safepoint", "length %o", "tag_of %o", "load_elem.i8 %o, 0, unchecked",
        "fill.i8 %o, 0, 1, 0", "init_array.i8 null, 1", "div %at, %at", "cmp.eq %o, %o",
        "address @log", "call_indirect null(), leaf", "call @log(%o, 0), state 1",
        "call @log(%o, 0), catches\ncaught",
        "switch %at, a, []\na:", "throw %o\na:", "exit 1\na:", "unreachable\na:"}) {
    badModel(logWith("`" + line), "a body cannot use '" + line.substr(0, 3));
  }
  badModel("`func @f() {\nloop:\njump loop\n}", "never returns");
  badModel("`func @f() stage(expanded) { return }", "a body has no stage");
  std::string doubling = "func @f0() {\nfence\nreturn\n}\n";
  for (int i = 0; i < 64; ++i) {
    doubling += fmt::format("func @f{0}() {{\ncall @f{1}()\ncall @f{1}()\nreturn\n}}\n", i + 1, i);
  }
  EXPECT_THAT(messageOf(modelFrom(doubling).status()), HasSubstr("limit of 4096 nodes"));
}

TEST(ModelErrors, ThoseThatOnlyADescriptionCanHold) {
  const auto errorOf = [](const ModelDescription& description) {
    return messageOf(createModel(description).status());
  };
  EXPECT_EQ(errorOf({.entries = {{"e"}, {"e"}}}), "<model>: error: entry 'e': it is defined twice");
  EXPECT_THAT(errorOf({.name = ""}), HasSubstr("its name has from 1 to 255 bytes"));
  EXPECT_THAT(errorOf({.refs = {RefMode{9}}}), HasSubstr("there is no mode 9"));
  EXPECT_THAT(errorOf({.refs = {RefMode::Shifted, 8}}), HasSubstr("only mode 'based' has a base"));
  EXPECT_THAT(errorOf({.entries = {{"e", {Type{200}}}}}), HasSubstr("takes and gives only"));
  EXPECT_THAT(errorOf({.barriers = {{"b", BarrierSite::BatchStep}}}), HasSubstr("no site 12"));
  EXPECT_THAT(errorOf({.barriers = {{.name = "b", .mask = 32}}}), HasSubstr("past the five flags"));
  EXPECT_THAT(errorOf({.bodies = "global @g: i32"}), HasSubstr("expected 'func', found 'global'"));
}

}  // namespace
}  // namespace weir::test

// Counts the steps of a Collatz sequence. The compiled code speculates that 32 bits are enough, and
// a side exit hands the rest of the work to C++ when they are not.
#include <cstdio>
#include <cstdlib>
#include <weir/weir.h>

using namespace weir::jit;

template <typename T>
static T check(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::fprintf(stderr, "error: %s\n", result.status().ToString().c_str());
  std::exit(1);
}

static Function build(Module& module) {
  const Function collatz = module.addFunction("collatz", {Type::I32}, Type::I32);
  Builder b(module, collatz);
  const Variable n = b.newVariable(Type::I32);
  const Variable steps = b.newVariable(Type::I32);
  const Block loop = b.newBlock(), body = b.newBlock(), done = b.newBlock();
  const Value one = b.i32(1);
  b.set(n, b.parameter(0));
  b.jump(loop);

  b.switchTo(loop);
  b.branch(b.compare(Condition::Gt, b.get(n), one), body, done);

  b.switchTo(body);
  const Value fits = b.compare(Condition::Lt, b.get(n), b.i32(INT32_MAX / 3));
  b.guard(fits, {{.id = 1, .values = {b.get(n), b.get(steps)}}});
  const Value isOdd = b.compare(Condition::Eq, b.emit(Op::And, {b.get(n), one}), one);
  const Value up = b.add(b.mul(b.get(n), b.i32(3)), one);
  b.set(n, b.select(isOdd, up, b.emit(Op::Shr, {b.get(n), one})));
  b.set(steps, b.add(b.get(steps), one));
  b.jump(loop);

  b.switchTo(done);
  b.ret(b.get(steps));
  b.finish().IgnoreError();  // Compiling reports it too.
  return collatz;
}

static uint64_t finishSlowly(void*, const weir::SideExit& exit) {
  uint64_t n = exit.frames[0].values[0];
  uint64_t steps = exit.frames[0].values[1];
  std::printf("left the compiled code after %d steps\n", static_cast<int>(steps));
  for (; n > 1; ++steps) n = n % 2 == 1 ? (3 * n) + 1 : n / 2;
  return steps;
}

int main() {
  const Model model;  // No collector.
  Module module(model);
  const Function function = build(module);
  Engine engine = check(Engine::create(model, {.hooks = {.onSideExit = finishSlowly}}));
  const Code code = check(engine.compile(module));

  weir::FrameAnchor thread;
  const auto collatz = check(code.entry<int32_t, int32_t>(function));
  const int32_t small = collatz(&thread, 27);
  const int32_t large = collatz(&thread, 837799);
  std::printf("collatz(27) = %d, collatz(837799) = %d\n", small, large);
  return small == 111 && large == 524 ? 0 : 1;
}

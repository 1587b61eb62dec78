// Random calls of the builder, now and then wrong. It either reports an error, or gives a function
// that prints, parses back, and compiles for every target with all the checkers on.
#include <random>

#include "tests/unit/api/fixture.h"

namespace weir::jit {
namespace {

constexpr std::array kTypes = {Type::Bool, Type::I32, Type::I64, Type::F32,
                               Type::F64,  Type::Ref, Type::Ptr, Type::Narrow};

class RandomBody {
 public:
  RandomBody(Module& module, uint32_t seed)
      : random_(seed),
        module_(module),
        function_(module.addFunction("f", kTypes, Type::I32)),
        b_(module, function_) {
    std::vector<FieldDescription> fields;
    for (unsigned i = 0; i < kTypeCount; ++i) {
      if (kFieldTypes.contains(Type(i))) fields.push_back({typeName(Type(i)), Type(i)});
    }
    struct_ = module.addStruct("S", fields);
    for (size_t i = 0; i < kTypes.size(); ++i) {
      variables_[static_cast<size_t>(kTypes[i])] = b_.newVariable(kTypes[i]);
      keep(b_.parameter(i));
    }
  }

  absl::Status build() {
    for (size_t count = 1 + below(5); count != 0; --count) blocks_.push_back(b_.newBlock());
    handler_ = b_.newBlock({Type::Ref});
    b_.jump(blocks_[0]);
    for (const Block block : blocks_) {
      b_.switchTo(block);
      for (size_t count = below(8); count != 0; --count)
        below(6) == 0 ? addCall() : addInstruction();
      terminate();
    }
    b_.switchTo(handler_);
    keep(b_.parameter(handler_, 0));
    terminate();
    return b_.finish();
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Block anyBlock() { return blocks_[below(blocks_.size())]; }

  Type typeIn(TypeSet types) {
    for (int tries = 0; tries < 200; ++tries) {
      if (const auto type = static_cast<Type>(below(kTypeCount)); types.contains(type)) return type;
    }
    return Type::Void;
  }

  Value valueOf(Type type) {
    if (below(150) == 0) return all_[below(all_.size())];
    constexpr std::array<int64_t, 6> kNumbers = {0, 1, -1, 8, INT32_MIN, INT64_MIN};
    if (below(4) == 0) return b_.constant(type, isReference(type) ? 0 : kNumbers[below(6)]);
    return b_.get(variables_.at(static_cast<size_t>(type)));
  }

  void keep(Value value) {
    if (!value) return;
    all_.push_back(value);
    b_.set(variables_.at(static_cast<size_t>(b_.typeOf(value))), value);
  }

  std::vector<Value> valuesOf(List<Type> types) {
    std::vector<Value> values;
    for (const Type type : types) values.push_back(valueOf(type));
    return values;
  }

  std::vector<Value> operandsOf(const OpInfo& info, Type storage) {
    const Type generic = typeIn(info.generic);
    std::vector<Value> operands;
    for (const char letter : info.operands) {
      const size_t fixed = std::string_view("bil??rpn").find(letter);
      if (letter == 'x') continue;
      Type type = fixed < kTypes.size() ? kTypes[fixed] : generic;
      if (letter == 'V') type = loadedType(storage);
      if (letter == 'B') type = typeIn({Type::Ref, Type::Ptr});
      if (letter == 'c' || (letter == 'O' && generic == Type::Ptr)) type = Type::I64;
      operands.push_back(valueOf(type));
    }
    return operands;
  }

  void addInstruction() {
    const auto op = static_cast<Op>(below(static_cast<size_t>(Op::Jump)));
    const OpInfo& info = infoOf(op);
    if (op <= Op::Const || op == Op::Caught || info.operands.ends_with('*')) return;
    if (op == Op::Same) return;  // The checker rightly misses its barrier.
    const Type type = typeIn(info.suffixTypes);
    const std::vector<Value> operands = operandsOf(info, type);
    const Checks checks = below(4) == 0 ? Checks::Off : Checks::On;
    switch (info.subject) {
      case Subject::Field:
        return keep(b_.emit(op, module_.field(struct_, typeName(type)), operands, checks));
      case Subject::Struct: return keep(b_.emit(op, struct_, operands));
      case Subject::Address: {
        const Address at{operands[0], below(2) == 0 ? 16 : INT32_MIN,
                         below(2) == 0 ? Value{} : valueOf(Type::I64), 4};
        return keep(b_.emitRaw(op, type, at, List<Value>(operands).subspan(1)));
      }
      case Subject::Mask: return keep(b_.gcFlag(kMarking));
      case Subject::None: break;
      default: return;
    }
    if (op == Op::Cmp) return keep(b_.compare(Condition(below(2)), operands[0], operands[1]));
    keep(info.suffix == Suffix::None ? b_.emit(op, operands, checks)
                                     : b_.emit(op, type, operands, checks));
  }

  void addCall() {
    CallOptions options;
    if (below(2) == 0) options.handler = handler_;
    if (below(2) == 0) options.state = {{1, valuesOf(kTypes)}};
    const Type result = typeIn(OpInfo::kResultTypes);
    const std::vector<Value> arguments = valuesOf(kTypes);
    switch (below(4)) {
      case 0: return keep(b_.call(function_, arguments, options));
      case 1: return b_.guard(valueOf(Type::Bool), {{2, arguments}});
      case 2: {
        const std::string name = "to_" + std::string(typeName(result));
        return keep(b_.call(module_.addExtern(name, kTypes, result), arguments, options));
      }
      default:
        const Value target = valueOf(Type::Ptr);
        keep(b_.callIndirect(Callee(below(3)), result, target, arguments, options));
    }
  }

  void terminate() {
    const std::array<Block, 3> to = {anyBlock(), anyBlock(), anyBlock()};
    switch (below(10)) {
      case 0: return b_.jump(to[0]);
      case 1: return b_.exit({{3, valuesOf(kTypes)}});
      case 2: return b_.throwException(valueOf(Type::Ref));
      case 3: return b_.unreachable();
      case 4: return b_.ret(valueOf(Type::I32));
      case 5: return b_.switchOn(valueOf(Type::I64), {{1, to[0]}, {8, to[1], 1}}, to[2]);
      case 6: return b_.branch(valueOf(Type::Bool), to[0], to[1], {0, 1});
      default: return b_.branch(valueOf(Type::Bool), to[0], to[1]);
    }
  }

  std::mt19937 random_;
  Module& module_;
  Function function_;
  Builder b_;
  Struct struct_;
  std::array<Variable, kTypeCount> variables_;
  std::vector<Value> all_;
  std::vector<Block> blocks_;
  Block handler_;
};

TEST(RandomCalls, GiveAnErrorOrAFunctionThatCompiles) {
  const std::array models = {
      must(Model::preset({})), must(Model::preset({preset::Collector::Brooks, {RefMode::Wide}})),
      must(Model::preset({preset::Collector::G1, {RefMode::Based, uint64_t{1} << 40}, true}))};
  constexpr uint32_t kSeeds = 600;
  uint32_t accepted = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    Module module(models[seed % models.size()]);
    if (!RandomBody(module, seed).build().ok()) continue;
    ++accepted;
    const std::string text = must(module.print());
    EXPECT_EQ(messageOf(Module::parse(module.model(), text)), "") << "seed " << seed;
    for (const std::string& architecture : runnableArchitectures()) {
      EXPECT_EQ(messageOf(compileToObject(module, {architecture}, kVerified)), "")
          << "seed " << seed << " for " << architecture << "\n"
          << text;
    }
  }
  EXPECT_GT(accepted, kSeeds / 4);
  EXPECT_LT(accepted, kSeeds);
}

}  // namespace
}  // namespace weir::jit

// A function is a random sequence of statements, each of which takes its operands from the values
// in scope and adds its own. Three rules make any such sequence a good test:
//
// - Nothing is dead. A running hash passes through every block, and absorbs each value that is
//   still unused when its scope ends.
// - Nothing is undefined. A value's Kind says what it points to, and whether it may be null.
// - Everything ends. Each loop has a counter, a function calls only earlier functions or itself
//   with a smaller depth, and a budget bounds the instructions that can run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <llvm/ADT/STLFunctionalExtras.h>

#include "tests/fuzz/generator/function_writer.h"
#include "tests/fuzz/generator/program.h"
#include "tests/fuzz/generator/random.h"

namespace weir::fuzz {

/// Of a recursion.
inline constexpr int kMostDepth = 3;

/// A function's parameters are `%root`, `%seed`, `%depth` if it is recursive, and these.
struct Callee {
  std::string name;  // Without the `@`.
  std::vector<Kind> parameters{};
  std::optional<Kind> result = kI64;
  bool isRecursive = false;
  std::string attribute{};
  /// A trap cannot pass through C, so only a function without one may be called from there.
  bool mayTrap = true;
  /// For one that resumes the outer frame of a side exit, a parameter before all others.
  std::optional<Kind> innerResult{};

  // Known once it has been generated.
  int64_t cost = 0;  // Roughly the most instructions that a call runs.
  bool hasExits = false;

  bool isPrivate() const { return attribute == "private"; }
};

/// What the functions of one program share.
struct Plan {
  Style style;
  /// The types of fields and elements besides `ref`. Few, so that accesses often alias.
  std::vector<Type> storages{};
  /// For each row of the table of statements.
  std::vector<int> weights{};
  /// How often an operation goes without the guard that keeps it from trapping.
  int riskPercent = 0;
  std::vector<Callee> callees{};
  /// C functions that hash their arguments. They have only these parameters.
  std::vector<Callee> checksums{};
  /// The id of the next frame of a side exit, or 0 where there may be none.
  int nextFrame = 0;

  bool usesHeap() const { return style != Style::BarrierFree; }
  bool isAdversarial() const { return style == Style::Adversarial; }
};

/// Generates one function. For each storage T, `Node` has the fields T_0 and T_1, which for `ref`
/// are optional nodes, and `Root` has the arrays T_0 and T_1. No field of `Root` is ever null.
/// There are also a global T_0 and a constant T_1, and a `Leaf` is a `Node` with more fields.
class FunctionGenerator {
 public:
  FunctionGenerator(const Plan& plan, uint64_t seed) : plan_(plan), state_{Random(seed)} {}

  static std::vector<int> chooseWeights(Style style, Random& random);

  /// Also fills in the cost of `self`.
  std::string function(Callee& self, int size);
  /// The functions that must exist to finish the side exits of that one.
  const std::vector<Callee>& resumers() const { return resumers_; }

  // calls.cpp
  /// The externs through which a function can be called too.
  static std::string routesTo(const Callee& callee);
  static std::string declareChecksum(const Callee& checksum);

  // harness.cpp
  static std::string structs(const Plan& plan);
  std::string globals();
  std::string setup();
  std::string digestNode();
  std::string digest();

 private:
  struct Value {
    Operand name;
    Kind kind;
    bool isUsed;
  };
  /// A block whose parameters are the hash and then values of these kinds.
  struct Merge {
    std::string label;
    std::vector<Kind> kinds;
  };
  struct Element {
    Type storage;
    Operand array;
    Operand index;
  };
  /// A loop's variable starts at `first`, and moves by `step` while `condition` holds of `limit`.
  struct Count {
    Type type;
    Operand first;
    std::string condition;
    Operand limit;
    int step;
    int trips;  // At most.
    bool testsFirst = true;
    std::optional<Operand> stride{};  // In place of `step`.
  };
  /// All that decides what comes next. Restoring it generates the same statements again.
  struct State {
    Random random;
    std::vector<Value> scope{};
    Operand hash{};
    int64_t cost = 0;
    int selfCalls = 0;
  };
  struct Statement {
    void (FunctionGenerator::*generate)();
    int typicalWeight;
    int adversarialWeight;
    bool usesHeap;
    bool nests;
  };
  static const std::vector<Statement>& statementTable();

  // function_generator.cpp
  Random& random() { return state_.random; }
  bool takesRisk() { return random().percent(plan_.riskPercent) && mayTrap_; }
  Operand define(Kind kind, std::string_view instruction, const Operands& operands = {});
  std::optional<Operand> find(Kind kind);
  Operand pick(Kind kind);
  Operand create(Kind kind);
  Kind anyKind();
  std::vector<Kind> anyKinds(int most);
  void absorb(Kind kind, const Operand& value);
  void absorbUnused(size_t from);
  void statements(int size);
  void nestedStatements();
  void finish();
  void pressure();

  // calls.cpp
  std::optional<Callee> affordableCallee(const std::vector<Callee>& callees);
  Operands argumentsFor(const Callee& callee, const Operand& depth);
  std::string anyRouteTo(const Callee& callee, Operands arguments);
  std::string callThrough(const Operand& target, const Callee& callee, Operands arguments,
                          const std::vector<Kind>& kinds);
  void emitCall(const std::optional<Kind>& result, const std::string& instruction);
  void emitCatchingCall(const std::optional<Kind>& result, const std::string& instruction);
  void call();
  void callChecksum();
  void raise();
  bool mayExit() const { return plan_.nextFrame != 0 && mayLeave_; }
  Operands newFrame(const std::optional<Kind>& innerResult);
  std::string lastFrameId() const;
  void guard();
  bool finishWithState();

  // arithmetic.cpp
  Type anyNumber();
  Operand literal(Type type);
  Operand pickOrLiteral(Kind kind);
  Operand convertFromI64(Type type, const Operand& value);
  Operand toI64(Type type, const Operand& value);
  Operand condition();
  void arithmetic();
  void bitOperation();
  Operand overflowTest();
  void division();
  void testedDivision();
  void conversion();
  void selection();

  // heap.cpp
  Type anyStorage();
  Type atomicStorage();
  static Kind kindIn(Type storage);
  static std::string fieldName(std::string_view owner, Type storage, int number);
  std::string anyField(std::string_view owner, Type storage);
  Operand pickObject();
  Operand createReference(Kind kind);
  Operand newArray(Type element);
  Operand indexBelow(const Operand& bound);
  std::pair<std::string, Operands> pickSlot(Type storage);
  Element pickElement(std::optional<Type> storage = std::nullopt);
  void loadField();
  void storeFields();
  void loadElement();
  void storeElement();
  void allocate();
  void storeRoot();
  void atomic();
  void atomicUpdate();
  void weakAccess();
  void typeTest();
  void accessGlobal();
  void accessRaw(Type storage, const Operand& address);
  Operand pickOverwritten(Type storage);
  bool spendOnRange();
  void copy();
  void fill();
  void safepoint();

  // boxes.cpp
  static std::string boxDeclarations();
  void withBox();
  void useBox();
  void absorbBox(const Operand& box);

  // control.cpp
  Merge newMerge(std::string_view stem, int mostValues);
  std::string edgeTo(const Merge& merge, size_t scopeStart, const Operands& extra = {});
  Operands enter(const Merge& merge, const std::vector<Type>& extra = {});
  void arm(const std::string& label, const Merge& merge, llvm::function_ref<void()> body);
  void when(const Operand& test, llvm::function_ref<void()> body);
  void loop(const Count& count, llvm::function_ref<void(const Operand&)> body);
  bool affords(int64_t instructions) const;
  void diamond();
  void multiway();
  void nullGuard();
  void rarely(std::string_view mask, llvm::function_ref<void()> leave);
  void earlyExit();
  void leaveByIndex(const Operand& index, int64_t first);
  void flagCheck();
  void countedLoop();
  void arrayLoop();
  void listLoop();
  void irreducibleLoop();

  // strides.cpp
  Operand smallNumber(int least, int mask);
  void visitElement(const Element& element);
  void columnLoop();
  void strideLoop();

  // baits.cpp
  void overwriteAcrossTrap();
  void loopWithLinearExit();
  void decidedMerge();

  // harness.cpp
  void forEachIndex(const Operand& array, llvm::function_ref<void(const Operand&)> body);
  void absorbSlot(Type storage, const Operand& value, const Operand& depth);

  const Plan& plan_;
  Callee* self_ = nullptr;
  FunctionWriter out_;
  State state_;
  int end_ = 0;  // The instruction count at which the current statements stop.
  int nesting_ = 0;
  bool mayTrap_ = true;
  bool mayLeave_ = true;  // By a `throw` or a side exit.
  std::vector<Callee> resumers_;
  int64_t repeats_ = 1;  // How often the current block can run in one call.
  /// Blocks that a `break` or a `continue` can reach, with where their scopes start.
  std::vector<std::pair<Merge, size_t>> exits_;
  /// Elements that the enclosing loops step through.
  std::vector<Element> stepped_;
  std::vector<Operand> boxes_;
};

}  // namespace weir::fuzz

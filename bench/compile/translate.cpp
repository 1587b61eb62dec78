#include "bench/compile/translate.h"

#include <array>
#include <cmath>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "bench/support.h"
#include "ir/analysis/schedule.h"
#include "ir/graph/evaluate.h"
#include "ir/graph/gc_model.h"

namespace weir::bench {
namespace {

using llvm::Value;
using Predicate = llvm::CmpInst::Predicate;

constexpr uint32_t kTotalWeight = 1U << 20;

class Translator {
 public:
  Translator(const Module& module, llvm::Module& target)
      : module_(module), model_(module.model()), target_(target), builder_(target.getContext()) {}

  void translate(const Function& function) {
    function_ = &function;
    llvm::Function* target = declare(function);
    const Cfg cfg(function);
    const Schedule schedule(function, cfg);
    values_ = IdVector<NodeId, Value*>(function.nodeCount());
    blocks_ = IdVector<RegionId, Blocks>(function.regionCount());
    thread_ = target->getArg(0);
    for (const RegionId region : cfg.order()) {
      blocks_[region].first = llvm::BasicBlock::Create(target->getContext(), "", target);
    }
    for (const RegionId region : cfg.order()) {
      builder_.SetInsertPoint(blocks_[region].first);
      unsigned position = 0;
      for (const NodeId phi : function[region].phis) {
        values_[phi] = region == Function::kEntry ? static_cast<Value*>(target->getArg(++position))
                                                  : builder_.CreatePHI(typeOf(function[phi].type),
                                                                       function[phi].inputCount);
      }
      for (const NodeId id : schedule.nodesIn(region)) values_[id] = translateNode(id);
    }
    for (const RegionId region : cfg.order().drop_front()) connectPhis(region);
  }

 private:
  struct Blocks {
    llvm::BasicBlock* first;
    llvm::SmallVector<llvm::BasicBlock*, 2> exits;  // For each successor. A check splits a region.
  };

  llvm::Type* typeOf(Type type) {
    switch (type) {
      case Type::Void: return builder_.getVoidTy();
      case Type::Bool: return builder_.getInt1Ty();
      case Type::F32: return builder_.getFloatTy();
      case Type::F64: return builder_.getDoubleTy();
      case Type::Ref:
      case Type::Ptr: return builder_.getPtrTy();
      default: return builder_.getIntNTy(8U << model_.sizeShiftOf(type));
    }
  }
  llvm::Type* memoryTypeOf(Type storage) {
    return typeOf(storage == Type::Bool ? Type::U8 : storage);
  }

  llvm::Function* declare(std::string_view name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> parameters) {
    auto* function = llvm::cast<llvm::Function>(
        target_.getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, false))
            .getCallee());
    function->setDoesNotThrow();
    return function;
  }

  llvm::Function* declare(std::string_view prefix, std::string_view name, Type result,
                          llvm::ArrayRef<Type> parameters) {
    std::vector<llvm::Type*> types = {builder_.getPtrTy()};
    for (const Type type : parameters) types.push_back(typeOf(type));
    return declare(fmt::format("{}{}", prefix, name), typeOf(result), types);
  }

  llvm::Function* declare(const Function& function) {
    llvm::Function* declared =
        declare(kFunctionPrefix, function.name(), function.resultType(), function.parameterTypes());
    if (function.isPrivate) declared->setLinkage(llvm::Function::InternalLinkage);
    if (function.noInline) declared->addFnAttr(llvm::Attribute::NoInline);
    return declared;
  }

  Value* valueOf(NodeId id) {
    const Node& node = (*function_)[id];
    if (node.op == Op::Thread) return thread_;
    if (node.op != Op::Const) return values_[id];
    llvm::Type* type = typeOf(node.type);
    if (isFloat(node.type)) return llvm::ConstantFP::get(type, toDouble(node.type, node.immediate));
    if (type->isPointerTy())
      return builder_.CreateIntToPtr(builder_.getInt64(node.immediate), type);
    return llvm::ConstantInt::get(type, node.immediate, node.type != Type::Bool);
  }

  void connectPhis(RegionId region) {
    for (const NodeId phi : (*function_)[region].phis) {
      for (const auto [edge, input] :
           llvm::zip((*function_)[region].predecessors, function_->inputs(phi))) {
        llvm::cast<llvm::PHINode>(values_[phi])
            ->addIncoming(valueOf(input), blocks_[edge.region].exits[edge.index]);
      }
    }
  }

  Value* translateNode(NodeId id) {
    const Node& node = (*function_)[id];
    llvm::SmallVector<Value*, 8> in;
    for (const NodeId input : function_->inputs(id)) in.push_back(valueOf(input));
    if (isTerminator(node.op)) return terminate(node, in);
    if (isCheck(node.op)) return check(node, in);
    if (isRawAccess(node.op)) return accessMemory(node, in);
    switch (node.op) {
      case Op::Call:
        in.insert(in.begin(), thread_);
        return builder_.CreateCall(declare(module_[node.callee()]), in);
      case Op::CallExtern: {
        const Symbol& callee = module_[node.symbol()];
        in.insert(in.begin(), thread_);
        return builder_.CreateCall(
            declare(kSymbolPrefix, callee.name, callee.type, callee.parameterTypes), in);
      }
      case Op::LoadConstant:
        return builder_.CreateLoad(
            typeOf(node.type), target_.getOrInsertGlobal(
                                   fmt::format("{}{}", kSymbolPrefix, module_[node.symbol()].name),
                                   typeOf(node.type)));
      case Op::GcCall: {
        const RuntimeEntry& entry = model_.entryOf(node);
        llvm::Function* callee =
            declare(kRuntimePrefix, entry.name, entry.resultType, entry.parameterTypes);
        callee->addFnAttr(llvm::Attribute::Cold);
        in.insert(in.begin(), thread_);
        return builder_.CreateCall(callee, in);
      }
      case Op::GcFlag:
        return builder_.CreateIsNotNull(
            loadThreadByte(*model_.thread.flags[std::countr_zero(node.mask())]));
      case Op::GcState:
        return builder_.CreateZExt(loadThreadByte(*model_.thread.state), builder_.getInt32Ty());
      case Op::GcTest: return builder_.CreateIsNotNull(builder_.CreateAnd(in[0], node.mask()));
      case Op::Publish:
      case Op::Release: return builder_.CreateFence(llvm::AtomicOrdering::Release);
      case Op::Acquire: return builder_.CreateFence(llvm::AtomicOrdering::Acquire);
      case Op::Fence: return builder_.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
      case Op::Same: return builder_.CreateICmpEQ(in[0], in[1]);
      case Op::Cmp: return compare(node.condition(), in[0], in[1]);
      case Op::Select: return builder_.CreateSelect(in[0], in[1], in[2]);
      default: break;
    }
    return in.size() == 1 ? unary(node, in[0]) : binary(node, in[0], in[1]);
  }

  Value* loadThreadByte(int32_t offset) {
    return builder_.CreateLoad(builder_.getInt8Ty(),
                               builder_.CreatePtrAdd(thread_, builder_.getInt64(offset)));
  }

  Value* compare(Condition condition, Value* left, Value* right) {
    using enum Predicate;
    constexpr std::array kInteger = {ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SGE, ICMP_SGT,
                                     ICMP_SLE, ICMP_ULT, ICMP_UGE, ICMP_UGT, ICMP_ULE};
    constexpr std::array kFloat = {FCMP_OEQ, FCMP_UNE, FCMP_OLT, FCMP_OGE, FCMP_OGT, FCMP_OLE};
    const auto index = static_cast<size_t>(condition);
    return builder_.CreateCmp(
        left->getType()->isFloatingPointTy() ? kFloat[index] : kInteger[index], left, right);
  }

  Value* unary(const Node& node, Value* input) {
    llvm::Type* type = typeOf(node.type);
    const auto intrinsic = [&](auto id) { return builder_.CreateUnaryIntrinsic(id, input); };
    switch (node.op) {
      case Op::Abs: return intrinsic(llvm::Intrinsic::fabs);
      case Op::Sqrt: return intrinsic(llvm::Intrinsic::sqrt);
      case Op::Floor: return intrinsic(llvm::Intrinsic::floor);
      case Op::Ceil: return intrinsic(llvm::Intrinsic::ceil);
      case Op::Nearest: return intrinsic(llvm::Intrinsic::roundeven);
      case Op::Popcount: return intrinsic(llvm::Intrinsic::ctpop);
      case Op::Bswap: return intrinsic(llvm::Intrinsic::bswap);
      case Op::Clz:
      case Op::Ctz:
        return builder_.CreateBinaryIntrinsic(
            node.op == Op::Clz ? llvm::Intrinsic::ctlz : llvm::Intrinsic::cttz, input,
            builder_.getFalse());
      case Op::Neg:
        return isFloat(node.type) ? builder_.CreateFNeg(input) : builder_.CreateNeg(input);
      case Op::Sext: return builder_.CreateSExt(input, type);
      case Op::Zext: return builder_.CreateZExt(input, type);
      case Op::Trunc: return builder_.CreateTrunc(input, type);
      case Op::Convert:
        if (input->getType()->isIntegerTy()) return builder_.CreateSIToFP(input, type);
        if (isFloat(node.type)) return builder_.CreateFPCast(input, type);
        return builder_.CreateIntrinsic(type, llvm::Intrinsic::fptosi_sat, {input});
      case Op::Encode: return builder_.CreatePtrToInt(input, type);
      case Op::Decode: return builder_.CreateIntToPtr(input, type);
      case Op::Bitcast:
      case Op::AddressOf:
      case Op::AsRef: return builder_.CreateBitOrPointerCast(input, type);
      default: unsupported(node);
    }
  }

  Value* binary(const Node& node, Value* left, Value* right) {
    using enum llvm::Instruction::BinaryOps;
    const auto either = [&](auto integer, auto floating) {
      return builder_.CreateBinOp(isFloat(node.type) ? floating : integer, left, right);
    };
    const auto shift = [&](auto operation) {
      Value* count = builder_.CreateZExtOrTrunc(right, left->getType());
      return builder_.CreateBinOp(operation, left,
                                  builder_.CreateAnd(count, bitWidth(node.type) - 1));
    };
    const auto overflows = [&](auto id) {
      return builder_.CreateExtractValue(builder_.CreateBinaryIntrinsic(id, left, right), 1);
    };
    if (node.type == Type::Ptr) {
      return builder_.CreatePtrAdd(left, node.op == Op::Sub ? builder_.CreateNeg(right) : right);
    }
    switch (node.op) {
      case Op::Add: return either(Add, FAdd);
      case Op::Sub: return either(Sub, FSub);
      case Op::Mul: return either(Mul, FMul);
      case Op::FloatDiv: return builder_.CreateFDiv(left, right);
      case Op::FloatRem: return builder_.CreateFRem(left, right);
      case Op::And: return builder_.CreateAnd(left, right);
      case Op::Or: return builder_.CreateOr(left, right);
      case Op::Xor: return builder_.CreateXor(left, right);
      case Op::Shl: return shift(Shl);
      case Op::Shr: return shift(LShr);
      case Op::Sar: return shift(AShr);
      case Op::Rotr:
        return builder_.CreateIntrinsic(
            left->getType(), llvm::Intrinsic::fshr,
            {left, left, builder_.CreateZExtOrTrunc(right, left->getType())});
      case Op::Min: return builder_.CreateMinimum(left, right);
      case Op::Max: return builder_.CreateMaximum(left, right);
      case Op::AddOverflows: return overflows(llvm::Intrinsic::sadd_with_overflow);
      case Op::SubOverflows: return overflows(llvm::Intrinsic::ssub_with_overflow);
      case Op::MulOverflows: return overflows(llvm::Intrinsic::smul_with_overflow);
      case Op::MulHigh:
      case Op::UMulHigh: return upperHalfOfProduct(left, right, node.op == Op::MulHigh);
      case Op::UDiv: return builder_.CreateUDiv(left, right);
      case Op::URem: return builder_.CreateURem(left, right);
      case Op::Div:
      case Op::Rem: return divide(node.op == Op::Div ? SDiv : SRem, left, right);
      default: unsupported(node);
    }
  }

  Value* upperHalfOfProduct(Value* left, Value* right, bool isSigned) {
    llvm::Type* wide = builder_.getInt128Ty();
    Value* product = builder_.CreateMul(builder_.CreateIntCast(left, wide, isSigned),
                                        builder_.CreateIntCast(right, wide, isSigned));
    return builder_.CreateTrunc(builder_.CreateLShr(product, 64), left->getType());
  }

  // LLVM leaves the least integer over -1 undefined, so that becomes its negation over 1.
  Value* divide(llvm::Instruction::BinaryOps operation, Value* left, Value* right) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(right);
    if (constant == nullptr || constant->isMinusOne()) {
      llvm::Type* type = left->getType();
      Value* flips = builder_.CreateICmpEQ(right, llvm::Constant::getAllOnesValue(type));
      left = builder_.CreateSelect(flips, builder_.CreateNeg(left), left);
      right = builder_.CreateSelect(flips, llvm::ConstantInt::get(type, 1), right);
    }
    return builder_.CreateBinOp(operation, left, right);
  }

  Value* accessMemory(const Node& node, llvm::ArrayRef<Value*> in) {
    Value* address = in[0];
    if (node.hasRawIndex()) {
      address = builder_.CreateGEP(builder_.getIntNTy(8U << node.indexShift()), address, in.back());
    }
    if (node.immediate != 0)
      address = builder_.CreatePtrAdd(address, builder_.getInt64(node.immediate));
    llvm::Type* memoryType = memoryTypeOf(node.storage);
    const auto resized = [&](Value* value, llvm::Type* type) {
      const bool isSigned = node.storage == Type::I8 || node.storage == Type::I16;
      return type->isIntegerTy() ? builder_.CreateIntCast(value, type, isSigned) : value;
    };
    constexpr auto kOrder = llvm::AtomicOrdering::SequentiallyConsistent;
    const auto update = [&](llvm::AtomicRMWInst::BinOp operation) {
      return builder_.CreateAtomicRMW(operation, address, in[1], {}, kOrder);
    };
    switch (node.op) {
      case Op::LoadRaw: {
        const bool isPoll = in[0] == thread_ && node.storage == Type::U8;
        return resized(builder_.CreateLoad(memoryType, address, isPoll), typeOf(node.type));
      }
      case Op::StoreRaw: return builder_.CreateStore(resized(in[1], memoryType), address);
      case Op::CasRaw:
        return builder_.CreateExtractValue(
            builder_.CreateAtomicCmpXchg(address, in[1], in[2], {}, kOrder, kOrder), 1);
      case Op::XchgRaw: return update(llvm::AtomicRMWInst::Xchg);
      case Op::FetchAddRaw: return update(llvm::AtomicRMWInst::Add);
      case Op::FetchAndRaw: return update(llvm::AtomicRMWInst::And);
      case Op::FetchOrRaw: return update(llvm::AtomicRMWInst::Or);
      case Op::FetchXorRaw: return update(llvm::AtomicRMWInst::Xor);
      case Op::FillRaw:
        if (const auto* value = llvm::dyn_cast<llvm::Constant>(in[1]);
            value == nullptr || !value->isNullValue()) {
          unsupported(node);  // The benchmark's programs fill only to zero new objects.
        }
        return builder_.CreateMemSet(address, builder_.getInt8(0),
                                     builder_.CreateShl(in[2], model_.rawSizeShiftOf(node.storage)),
                                     {});
      default: unsupported(node);
    }
  }

  llvm::BasicBlock* newBlock() {
    llvm::BasicBlock* current = builder_.GetInsertBlock();
    return llvm::BasicBlock::Create(current->getContext(), "", current->getParent(),
                                    current->getNextNode());
  }

  Value* check(const Node& node, llvm::ArrayRef<Value*> in) {
    const CheckRule rule = ruleOf(node.op);
    llvm::BasicBlock* failed = newBlock();
    llvm::BasicBlock* passed = newBlock();
    Value* bound = in.size() > 1 ? in[1] : llvm::Constant::getNullValue(in[0]->getType());
    builder_.CreateCondBr(compare(rule.passes, in[0], bound), passed, failed);
    builder_.SetInsertPoint(failed);
    trap(rule.trap, node);
    builder_.SetInsertPoint(passed);
    return nullptr;
  }

  Value* trap(TrapKind kind, const Node& node) {
    llvm::Function* callee = declare(kTrapFunction, builder_.getVoidTy(),
                                     {builder_.getInt32Ty(), builder_.getInt32Ty()});
    callee->setDoesNotReturn();
    builder_.CreateCall(
        callee, {builder_.getInt32(static_cast<uint32_t>(kind)), builder_.getInt32(node.line)});
    return builder_.CreateUnreachable();
  }

  Value* terminate(const Node& node, llvm::ArrayRef<Value*> in) {
    if (node.op == Op::Return) return builder_.CreateRet(in.empty() ? nullptr : in[0]);
    if (node.op == Op::Throw) return trap(TrapKind::Exception, node);
    if (node.op == Op::Unreachable) return trap(TrapKind::Unreachable, node);
    const llvm::ArrayRef<Edge> successors = (*function_)[node.control].successors;
    auto& exits = blocks_[node.control].exits;
    if (successors.empty()) unsupported(node);
    exits.assign(successors.size(), builder_.GetInsertBlock());
    if (node.op == Op::JumpTable) return jumpThroughTable(node, in[0]);
    llvm::BasicBlock* first = blocks_[successors[0].region].first;
    if (node.op == Op::Jump) return builder_.CreateBr(first);

    llvm::BasicBlock* second = blocks_[successors[1].region].first;
    if (first == second) {  // A phi cannot tell two edges from one block apart.
      second = exits[1] = newBlock();
      llvm::BranchInst::Create(first, second);
    }
    llvm::MDNode* weights = nullptr;
    if (node.hasStatedProbability()) {
      const auto taken = static_cast<uint32_t>(std::lround(node.probability() * kTotalWeight));
      weights =
          llvm::MDBuilder(target_.getContext()).createBranchWeights(taken, kTotalWeight - taken);
    }
    return builder_.CreateCondBr(in[0], first, second, weights);
  }

  // Each edge has a block, as a phi cannot tell two edges from one block apart.
  Value* jumpThroughTable(const Node& node, Value* index) {
    llvm::BasicBlock* outside = newBlock();
    llvm::IRBuilder<>(outside).CreateUnreachable();
    llvm::SwitchInst* table = builder_.CreateSwitch(index, outside);
    for (const auto [entry, edge] : llvm::enumerate((*function_)[node.control].successors)) {
      llvm::BasicBlock* exit = blocks_[node.control].exits[entry] = newBlock();
      llvm::BranchInst::Create(blocks_[edge.region].first, exit);
      table->addCase(builder_.getInt32(static_cast<uint32_t>(entry)), exit);
    }
    return table;
  }

  [[noreturn]] static void unsupported(const Node& node) {
    fail(fmt::format("cannot translate this '{}' to LLVM IR", infoOf(node.op).name));
  }

  const Module& module_;
  const GcModel& model_;
  llvm::Module& target_;
  llvm::IRBuilder<> builder_;
  const Function* function_ = nullptr;
  Value* thread_ = nullptr;
  IdVector<NodeId, Value*> values_;
  IdVector<RegionId, Blocks> blocks_;
};

}  // namespace

std::unique_ptr<llvm::Module> translateToLlvm(const Module& module, llvm::LLVMContext& context) {
  if (!module.model().refs.isIdentity()) fail("cannot translate shifted references to LLVM IR");
  auto target = std::make_unique<llvm::Module>("weir", context);
  Translator translator(module, *target);
  for (const Function& function : module.functions()) translator.translate(function);
  if (llvm::verifyModule(*target, &llvm::errs())) fail("the translation to LLVM IR is malformed");
  return target;
}

}  // namespace weir::bench

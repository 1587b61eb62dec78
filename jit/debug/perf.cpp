// The jitdump format of Linux perf. Its simpler map file would not do: perf ignores that for memory
// which has a file behind it, as the code pool has, and it cannot describe frames or reused
// addresses.
#include <chrono>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fmt/core.h>
#include <llvm/BinaryFormat/Dwarf.h>

#include "jit/debug/observers.h"
#include "jit/elf/call_frames.h"
#include "jit/targets.h"

namespace weir {
namespace {

namespace dwarf = llvm::dwarf;

struct FileHeader {
  uint32_t magic = 0x4A695444;
  uint32_t version = 1;
  uint32_t size = sizeof(FileHeader);
  uint32_t machine;
  uint32_t padding = 0;
  uint32_t process;
  uint64_t time;
  uint64_t flags = 0;
};

struct RecordHeader {
  enum Kind : uint32_t { kCode = 0, kUnwinding = 4 };  // NOLINT(performance-enum-size)
  Kind kind;
  uint32_t size;
  uint64_t time;
};

struct CodeRecord {
  uint32_t process;
  uint32_t thread;
  uint64_t virtualAddress;
  uint64_t address;
  uint64_t size;
  uint64_t number;
};

struct UnwindingRecord {
  uint64_t size;
  uint64_t indexSize;
  uint64_t mappedSize;
};

/// An .eh_frame_hdr. `frames` is a distance from itself, and the rows hold distances from its
/// start.
struct FrameIndex {
  struct Row {
    int32_t code;
    int32_t entry;
  };
  std::array<uint8_t, 4> versionAndEncodings = {1, dwarf::DW_EH_PE_pcrel | dwarf::DW_EH_PE_sdata4,
                                                dwarf::DW_EH_PE_udata4,
                                                dwarf::DW_EH_PE_datarel | dwarf::DW_EH_PE_sdata4};
  int32_t frames;
  uint32_t count;
};

using Functions = std::span<const InstalledFunction>;

size_t sizeOf(Functions functions) {
  return functions.back().address() + functions.back().code.size() - functions.front().address();
}

// The clock of `perf record -k mono`.
uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void addRecord(elf::Bytes& out, RecordHeader::Kind kind, const elf::Bytes& body) {
  out.add(RecordHeader{kind, static_cast<uint32_t>(sizeof(RecordHeader) + body.size()), now()});
  out.append(body.text());
}

// perf puts the frames at the next multiple of 8 after the code, and their index after them. It
// reads both by their addresses there, so no other code may lie at those.
struct Unwinding {
  Unwinding(const backend::ElfFacts& facts, Functions functions) {
    const auto start = static_cast<int32_t>(llvm::alignTo<8>(sizeOf(functions)));
    elf::CallFrames frames(facts, elf::CallFrames::Addresses::Relative32, tables);
    std::vector<FrameIndex::Row> rows;
    for (const InstalledFunction& function : functions) {
      const auto code =
          static_cast<int32_t>(function.address() - functions.front().address()) - start;
      rows.push_back({code, static_cast<int32_t>(tables.size())});
      const size_t field = frames.add(function.tables.frame, function.code.size());
      tables.set(field, code - static_cast<int32_t>(field));
    }
    tables.add(uint32_t{0});
    const auto index = static_cast<int32_t>(tables.size());
    tables.add(FrameIndex{.frames = -(index + int32_t{offsetof(FrameIndex, frames)}),
                          .count = static_cast<uint32_t>(rows.size())});
    for (const auto [code, entry] : rows) tables.add(FrameIndex::Row{code - index, entry - index});
    indexSize = tables.size() - index;
    end = functions.front().address() + start + tables.size();
  }

  elf::Bytes tables;
  size_t indexSize;
  uintptr_t end;
};

class PerfObserver final : public CodeObserver {
 public:
  PerfObserver(const backend::ElfFacts& facts, int file) : facts_(facts), file_(file) {}
  ~PerfObserver() override { close(file_); }

  // perf learns of the file by seeing it mapped as code.
  bool start() const {
    void* marker = mmap(nullptr, sizeof(FileHeader), PROT_READ | PROT_EXEC, MAP_PRIVATE, file_, 0);
    if (marker == MAP_FAILED) return false;
    munmap(marker, sizeof(FileHeader));
    if (flock(file_, LOCK_EX) != 0) return false;
    elf::Bytes bytes;
    if (lseek(file_, 0, SEEK_END) == 0)
      bytes.add(FileHeader{
          .machine = facts_.machine, .process = static_cast<uint32_t>(getpid()), .time = now()});
    const bool isWritten = append(bytes);
    return flock(file_, LOCK_UN) == 0 && isWritten;
  }

  size_t roomAfter(const backend::FrameDescription& frame) const override {
    const InstalledFunction function{{}, {}, 0, {.frame = frame}};
    return Unwinding(facts_, {&function, 1}).tables.size() + 8;
  }

  // Routines with no room between them, as the stubs are, must be one function to perf.
  void onInstalled(const InstalledCode& code, std::span<const uint8_t> bytes) override {
    elf::Bytes out;
    for (Functions rest = code.functions; !rest.empty();) {
      const auto endOfRoom = [&](size_t count) {
        return count < rest.size() ? rest[count].address() : code.address() + code.memory.size();
      };
      const bool standsAlone =
          rest[0].code.empty() || Unwinding(facts_, rest.first(1)).end <= endOfRoom(1);
      const Functions group = standsAlone ? rest.first(1) : rest;
      if (!group[0].code.empty()) {
        describe(group, endOfRoom(group.size()),
                 bytes.subspan(group[0].address() - code.address(), sizeOf(group)), out);
      }
      rest = rest.subspan(group.size());
    }
    append(out);  // A profile with a gap is better than a failed compile.
  }

  void onFreed(const InstalledCode& /*code*/) override {}

 private:
  void describe(Functions group, uintptr_t endOfRoom, std::span<const uint8_t> bytes,
                elf::Bytes& out) const {
    if (const Unwinding unwinding(facts_, group); unwinding.end <= endOfRoom) {
      elf::Bytes record;
      record.add(
          UnwindingRecord{unwinding.tables.size(), unwinding.indexSize, unwinding.tables.size()});
      record.append(unwinding.tables.text());
      addRecord(out, RecordHeader::kUnwinding, record);
    }
    // The number names the function's object file, so it must differ from all others.
    const uint64_t number = now();
    const uintptr_t address = group[0].address();
    elf::Bytes record;
    record.add(CodeRecord{static_cast<uint32_t>(getpid()), static_cast<uint32_t>(gettid()), address,
                          address, bytes.size(), number});
    record.addString(group.size() == 1 ? group[0].name : "weir.stubs");
    record.append(bytes);
    addRecord(out, RecordHeader::kCode, record);
  }

  // One write to a file opened for appending is not mixed with another thread's.
  bool append(const elf::Bytes& bytes) const {
    return write(file_, bytes.text().data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  }

  const backend::ElfFacts& facts_;
  int file_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<CodeObserver>> createPerfObserver(const std::string& folder) {
  const auto target = targetFor(backend::kHostArchitecture);
  if (!target.ok()) return target.status();
  const std::string path = fmt::format("{}/jit-{}.dump", folder, getpid());
  const auto failure = [&] {
    return absl::ErrnoToStatus(errno, fmt::format("cannot write '{}'", path));
  };
  const int file =
      open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  if (file < 0) return failure();
  auto observer = std::make_shared<PerfObserver>((*target)->elf, file);
  if (!observer->start()) return failure();
  return observer;
}

}  // namespace weir

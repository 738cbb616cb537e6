//===- AllocateShared.cpp - Place the buffers in shared memory ------------===//

#include "tilegemm/Dialect/IR/ManifestAttr.h"
#include "tilegemm/Dialect/Utils/CopyGroups.h"
#include "tilegemm/Dialect/Utils/Decisions.h"
#include "tilegemm/Hardware/SharedMap.h"
#include "tilegemm/Hardware/VectorMmaTiling.h"
#include "tilegemm/Hardware/VectorTiling.h"
#include "tilegemm/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace tilegemm::gemm {
#define GEN_PASS_DEF_GEMMALLOCATESHARED
#include "tilegemm/Passes.h.inc"
} // namespace tilegemm::gemm

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

namespace {
/// In the order in which they are placed.
enum class Kind : uint8_t {
  /// A ring without producers. A gemm.drain stands before it and after it.
  DrainedRing,
  OtherRing,
  Results,
  Other,
  /// Other blocks write it whenever they like.
  Inbox,
};

struct Buffer {
  Operation *op;
  Kind kind;
  int bytes;
  /// The first op that uses it and the last, counted in the order of the text.
  int begin = 0, end = 0;
  int offset = 0;
  /// Later stores that take their turns in this one.
  SmallVector<Operation *, 2> sharers = {};

  /// Only a drain makes all warps leave one buffer before any enters the next.
  bool mayOverlap(const Buffer &other) const {
    return std::min(kind, other.kind) == Kind::DrainedRing &&
           std::max(kind, other.kind) != Kind::Inbox &&
           (end < other.begin || other.end < begin);
  }
};
} // namespace

static std::optional<Buffer> bufferOf(Operation *op,
                                      const Decisions &decisions) {
  const WarpTiling &tiling = decisions.tiling;
  auto buffer = [&](Kind kind, int bytes) {
    return bytes ? std::optional(Buffer{op, kind, bytes}) : std::nullopt;
  };
  return TypeSwitch<Operation *, std::optional<Buffer>>(op)
      .Case([&](RingOp ring) {
        bool isDrained = !ring.getProducers() && ring.getType().getStages() > 1;
        return buffer(isDrained             ? Kind::DrainedRing
                      : ring.getProducers() ? Kind::OtherRing
                                            : Kind::Other,
                      ring.getType().getBytes());
      })
      .Case([&](StoreOp store) {
        bool isStaged = store.getTransfer() && !tiling.atom->isVector() &&
                        !hasUnitDim(store.getValue().getType());
        return buffer(Kind::Results,
                      isStaged ? resultBytes(tiling, store.getStaging(),
                                             decisions.plan.getResultBuffers())
                               : 0);
      })
      .Case([&](ToSharedOp trip) {
        return buffer(Kind::Other,
                      trip.getType().getSharedLayout().allocatedBytes());
      })
      .Case([&](ReduceOp reduce) {
        TileType tile = reduce.getSource().getType();
        return buffer(Kind::Other,
                      tile.getLayout() && !tile.getTiling().atom->isVector()
                          ? reductionBytes(tile.getRegisterLayout(),
                                           shapeOf(tile),
                                           static_cast<int>(reduce.getAlong()))
                          : 0);
      })
      .Case([&](SumThreadsOp sum) {
        return buffer(Kind::Other,
                      reductionBytes(tiling, traitsOf(sum.getLhs())));
      })
      .Case([&](DotStreamedOp) {
        return buffer(Kind::Other, streamedSumBytes(tiling));
      })
      .Case([&](SumInClusterOp) {
        return buffer(Kind::Inbox, tiling.inboxBytes(decisions.grid.splitK));
      })
      .Default(std::nullopt);
}

/// Widens a buffer's life to all that uses `op`'s results, or views of them.
static void extendLife(Buffer &buffer, Operation *op,
                       const DenseMap<Operation *, int> &places) {
  for (Operation *user : op->getUsers()) {
    // A use in a loop lasts until that loop's end.
    Operation *outer =
        isa<RingOp>(op) ? user : op->getBlock()->findAncestorOpInBlock(*user);
    buffer.begin = std::min(buffer.begin, places.lookup(user));
    buffer.end = std::max(buffer.end, places.lookup(outer));
    if (isa<StageOp, SplitOp>(user))
      extendLife(buffer, user, places);
  }
}

/// A store first waits until the warp's last pieces have left, so the results
/// of one product can follow each other through a buffer as its tiles do.
static bool sharesBuffer(Operation *first, Operation *second) {
  auto x = dyn_cast<StoreOp>(first), y = dyn_cast<StoreOp>(second);
  return x && y && x->getBlock() == y->getBlock() &&
         x.getValue().getType().getTiling().tile ==
             y.getValue().getType().getTiling().tile &&
         traitsOf(x.getDest()) == traitsOf(y.getDest());
}

static SmallVector<Buffer> buffersOf(KernelOp kernel,
                                     const Decisions &decisions) {
  // An op comes after all that it holds.
  DenseMap<Operation *, int> places;
  SmallVector<Buffer> buffers;
  kernel.walk([&](Operation *op) {
    places.try_emplace(op, places.size());
    std::optional<Buffer> buffer = bufferOf(op, decisions);
    if (buffer && !buffers.empty() && sharesBuffer(buffers.back().op, op))
      buffers.back().sharers.push_back(op);
    else if (buffer)
      buffers.push_back(*buffer);
  });
  for (Buffer &buffer : buffers) {
    // A ring is declared long before its first use.
    buffer.begin = isa<RingOp>(buffer.op) ? static_cast<int>(places.size())
                                          : places.lookup(buffer.op);
    buffer.end = places.lookup(buffer.sharers.empty() ? buffer.op
                                                      : buffer.sharers.back());
    if (isa<RingOp, ToSharedOp>(buffer.op))
      extendLife(buffer, buffer.op, places);
  }
  llvm::sort(buffers, [&](const Buffer &x, const Buffer &y) {
    return std::pair(x.kind, places.lookup(x.op)) <
           std::pair(y.kind, places.lookup(y.op));
  });
  return buffers;
}

/// Gives each the lowest offset that is free, and says where the last one ends.
static int place(MutableArrayRef<Buffer> buffers) {
  int total = 0;
  for (auto [index, buffer] : llvm::enumerate(buffers)) {
    auto isInTheWay = [&](const Buffer &other) {
      return !buffer.mayOverlap(other) &&
             buffer.offset < other.offset + other.bytes &&
             other.offset < buffer.offset + buffer.bytes;
    };
    ArrayRef<Buffer> placed = buffers.take_front(index);
    for (const Buffer *other = nullptr;
         (other = llvm::find_if(placed, isInTheWay)) != placed.end();)
      buffer.offset = other->offset + other->bytes;
    total = std::max(total, buffer.offset + buffer.bytes);
  }
  return total;
}

static LogicalResult allocateShared(KernelOp kernel) {
  FailureOr<Manifest> manifest = getManifest(kernel);
  if (failed(manifest))
    return failure();
  FailureOr<Decisions> decisions = decisionsOf(kernel);
  if (failed(decisions))
    return failure();
  if (hasCopies(kernel))
    return kernel.emitOpError(
        "has copies that are in no ring; run gemm-pipeline first");

  SmallVector<Buffer> buffers = buffersOf(kernel, *decisions);
  // A size of 0 would say that this pass has not run.
  manifest->sharedBytes = std::max(
      place(buffers) + fixedSharedBytes(manifest->grid, decisions->mainLoop()),
      1);
  Builder builder(kernel);
  int barriers = 0;
  for (const Buffer &buffer : buffers) {
    IntegerAttr offset = builder.getI32IntegerAttr(buffer.offset);
    buffer.op->setAttr("offset", offset);
    for (Operation *sharer : buffer.sharers)
      sharer->setAttr("offset", offset);
    if (auto ring = dyn_cast<RingOp>(buffer.op); ring && ring.getProducers())
      ring.setFirstBarrier(
          std::exchange(barriers, barriers + ring.getType().getStages()));
  }
  if (barriers > kMaxStages)
    return kernel.emitOpError()
           << "has rings of more than " << kMaxStages << " stages in all";
  if (manifest->sharedBytes > manifest->arch->sharedBytes)
    return kernel.emitOpError(
        concat("needs ", manifest->sharedBytes, " bytes of shared memory, and ",
               "the limit on ", manifest->arch->name, " is ",
               manifest->arch->sharedBytes, "; use fewer stages"));
  setManifest(kernel, *manifest);
  return success();
}

namespace {
struct AllocateSharedPass
    : gemm::impl::GemmAllocateSharedBase<AllocateSharedPass> {
  void runOnOperation() override {
    if (failed(allocateShared(getOperation())))
      signalPassFailure();
  }
};
} // namespace

//===- Elementwise.cpp - Scalars, and the same work on each element -------===//

#include "Addresses.h"
#include "Lowering.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

static void lowerDim(Lowering &e, memref::DimOp op) {
  e.yield(sizeOf(e, op.getSource(),
                 dimAt(op.getSource(), op.getConstantIndex().value_or(0))));
}

static void lowerScalarLoad(Lowering &e, memref::LoadOp op) {
  GlobalCursor cursor(e, op.getMemRef(), Major::Row,
                      {e[op.getIndices()[0]], e[op.getIndices()[1]]});
  e.yield(cursor.load().as(op.getType()));
}

static void lowerSplat(Lowering &e, SplatOp op) {
  SmallVector<Type> types = registerTypes(op.getType());
  if (holdsOperands(op.getType()))
    return e.yield(e.packAs(
        op.getType(), Values(placesOf(op.getType()).size(), e[op.getValue()])));
  e.yield(Values(types.size(),
                 e.emit<vector::BroadcastOp>(types.front(), e[op.getValue()])));
}

static void lowerIota(Lowering &e, IotaOp op) {
  int dim = static_cast<int>(op.getAlong());
  Val first = e.threadOrigin(op.getType().getRegisterLayout())[dim].i32();
  Values indices;
  for (Coord place : placesOf(op.getType()))
    indices.push_back(first + place[dim]);
  e.yield(e.packAs(op.getType(), indices));
}

/// The source lies as a reduction of the result does, so nothing moves.
static void lowerBroadcast(Lowering &e, BroadcastOp op) {
  TileType source = op.getSource().getType();
  // All that a thread is dealt lies in one column.
  if (WarpTiling tiling = op.getType().getTiling(); tiling.atom->isVector())
    return e.yield(e.pack(Values(tiling.accumulatorsPerThread(),
                                 e.elements(op.getSource()).front())));
  SmallVector<Coord> held = placesOf(source);
  Values elements = e.elements(op.getSource()), repeated;
  for (auto [row, col] : placesOf(op.getType())) {
    Coord place = {row % source.getRows(), col % source.getCols()};
    repeated.push_back(elements[llvm::find(held, place) - held.begin()]);
  }
  e.yield(e.packAs(op.getType(), repeated));
}

static void lowerMap(Lowering &e, MapOp op) {
  SmallVector<Values> inputs;
  for (Value input : op.getInputs())
    inputs.push_back(e.elements(cast<TypedValue<TileType>>(input)));

  Block *body = op.getBody();
  Values outputs;
  for (size_t i = 0; i < inputs.front().size(); ++i) {
    IRMapping mapping;
    for (auto [argument, elements] : llvm::zip(body->getArguments(), inputs))
      mapping.map(argument, elements[i]);
    for (Operation &scalarOp : body->without_terminator())
      e.kernel.mapped.push_back(e.clone(scalarOp, mapping));
    outputs.push_back(mapping.lookupOrDefault(body->back().getOperand(0)));
  }
  e.yield(e.packAs(op.getType(), outputs));
}

void gemm::sinkMaps(const KernelState &kernel) {
  // A store finds the elements of a tile without the vectors that hold them.
  kernel.op->walk([](vector::FromElementsOp unused) {
    if (unused.use_empty())
      unused.erase();
  });
  DenseMap<Operation *, size_t> places;
  kernel.op->walk<WalkOrder::PreOrder>(
      [&](Operation *op) { places.try_emplace(op, places.size()); });
  // An op that has moved has the place of the one that it has joined. Those of
  // one place keep their order, so each goes to the front of them.
  DenseMap<size_t, Operation *> fronts;
  for (Operation *op : llvm::reverse(kernel.mapped)) {
    Operation *first = nullptr;
    for (Operation *user : op->getUsers()) {
      user = op->getBlock()->findAncestorOpInBlock(*user);
      if (!first || places[user] < places[first])
        first = user;
    }
    if (!first)
      continue;
    size_t place = places[op] = places[first];
    Operation *&front = fronts.try_emplace(place, first).first->second;
    op->moveBefore(std::exchange(front, op));
  }
}

void gemm::addElementwiseLowerings(Lowerings &lowerings) {
  lowerings.add(lowerDim, lowerScalarLoad, lowerSplat, lowerIota,
                lowerBroadcast, lowerMap);
}

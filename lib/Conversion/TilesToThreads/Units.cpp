//===- Units.cpp - One thread's share of a tile's copy --------------------===//

#include "Units.h"

#include "Numerics.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

Units::Units(ThreadEmitter &e, const Staging &staging, int threads)
    : ThreadCopy(staging, threads), e(e), type(staging.matrix.type),
      layout(staging.layout) {
  Val thread = e.thread() % threads;
  first = {thread / threadsPerLine * unitLines,
           thread % threadsPerLine * unitElements};
}

SmallVector<Coord> Units::steps() const {
  SmallVector<Coord> steps;
  for (int pass = 0; pass < passes; ++pass)
    for (int panel = 0; panel < panels; ++panel)
      steps.push_back({pass * linesPerPass, panel * layout.panelElements()});
  return steps;
}

void Units::forEachIn(
    Value tile, function_ref<void(Coord, SharedCursor &, int)> write) const {
  SharedCursor cursor(e, tile, layout, first);
  for (auto [index, step] : llvm::enumerate(steps())) {
    if (!hasRaggedPass) {
      write(step, cursor, static_cast<int>(index));
      continue;
    }
    e.ifThen(first.row < layout.lines() - step.row, [&] {
      SharedCursor inBranch(e, tile, layout, first);
      write(step, inBranch, static_cast<int>(index));
    });
  }
}

Runs Units::runs() const {
  SmallVector<Coord> places;
  for (Coord step : steps())
    for (int i = 0; i < runsPerUnit; ++i)
      places.push_back(step + Coord{0, i});
  return {e, run, places};
}

SmallVector<Values> Units::finish(ValueRange words) const {
  SmallVector<Values> loaded = runs().finish(words), units;
  for (ArrayRef<Values> left = loaded; !left.empty();
       left = left.drop_front(runsPerUnit)) {
    Values &lines = units.emplace_back();
    for (int line = 0; line < unitLines; ++line) {
      Values packed;
      for (const Values &own : left.take_front(runsPerUnit))
        packed.append(unitLines == 1
                          ? own
                          : Values{elementOf(e, own, line, run.elementBits)});
      if (transposes)
        packed = packWords(e, packed, std::min(run.elementBits, 32));
      lines.push_back(
          e.pack(widen(e, packed, unitElements, type, layout.type)));
    }
  }
  return units;
}

void Units::store(ValueRange words, Value tile) const {
  SmallVector<Values> units = finish(words);
  forEachIn(tile, [&](Coord step, SharedCursor &cursor, int index) {
    for (Value line : units[index]) {
      e.storeShared(line, cursor.address(step));
      ++step.row;
    }
  });
}

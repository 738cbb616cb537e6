//===- Units.cpp - One thread's share of a tile's copy --------------------===//

#include "Units.h"

#include "Numerics.h"
#include "Runs.h"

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

Values Units::load(const GlobalCursor &cursor) const {
  SmallVector<Coord> runs;
  for (Coord step : steps())
    for (int i = 0; i < runsPerUnit; ++i)
      runs.push_back(step + Coord{0, i});
  return startRuns(e, run, cursor, runs);
}

Values Units::finish(ValueRange words, int index) const {
  auto pendingOf = [&](int unit, int i) {
    size_t each = run.pendingWords();
    return words.slice((size_t(unit) * runsPerUnit + i) * each, each);
  };
  // Saying that passes share their shift and mask saves the registers for them.
  int twin = linesPerPass % run.period == 0 ? index % panels : index;
  SmallVector<Values> runs;
  for (int i = 0; i < runsPerUnit; ++i) {
    Values pending = pendingOf(index, i).take_front(run.loadedWords());
    llvm::append_range(pending,
                       pendingOf(twin, i).drop_front(run.loadedWords()));
    runs.push_back(finishRun(e, run, pending));
  }

  Values lines;
  for (int line = 0; line < unitLines; ++line) {
    Values packed;
    for (const Values &loaded : runs)
      packed.append(unitLines == 1
                        ? loaded
                        : Values{elementOf(e, loaded, line, run.elementBits)});
    if (transposes)
      packed = packWords(e, packed, std::min(run.elementBits, 32));
    lines.push_back(e.pack(widen(e, packed, unitElements, type, layout.type)));
  }
  return lines;
}

void Units::store(ValueRange words, Value tile) const {
  forEachIn(tile, [&](Coord step, SharedCursor &cursor, int index) {
    for (Value line : finish(words, index)) {
      e.storeShared(line, cursor.address(step));
      ++step.row;
    }
  });
}

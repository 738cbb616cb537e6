//===- Addresses.cpp - Where an element lies ------------------------------===//

#include "Addresses.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "tilegemm/Dialect/Utils/Work.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Every swizzle repeats after this many lines.
static constexpr int kSwizzleLines = 8;

/// The parameter of `kind` for the argument that `matrix` is a view of.
static Param paramOf(ParamKind kind, Value matrix, int dim) {
  MatrixView view = MatrixView::of(matrix);
  Param param = {kind, static_cast<int>(view.argument.getArgNumber()),
                 kind == ParamKind::Pointer ? 0 : view.argumentDim(dim)};
  if (view.repack && kind != ParamKind::Size) {
    auto repacks = view.repack->getBlock()->getOps<RepackOp>();
    param.repacked =
        1 + static_cast<int>(std::distance(repacks.begin(),
                                           llvm::find(repacks, view.repack)));
  }
  return param;
}

static MemberOp memberOf(Value matrix) {
  return cast_if_present<MemberOp>(MatrixView::of(matrix).member);
}

Val gemm::paramOfGroup(ThreadEmitter &e, const Param &param, Val member) {
  Val value = e.param(param);
  if (!e.kernel.manifest.isTabled(param))
    return value;
  Val address = e.offset(value, member * tabledBytes(param.kind));
  if (param.kind == ParamKind::TensorMap) {
    Val map = e.emit<LLVM::IntToPtrOp>(e.getType<LLVM::LLVMPointerType>(),
                                       e.bitsOfAddress(address), nullptr);
    // TMA may have cached what an earlier launch had at this address.
    NVVM::FenceProxyAcquireOp::create(e, NVVM::MemScopeKind::SYS, map,
                                      e.i32(kTensorMapBytes));
    return map;
  }
  Val words = e.emit<LdGlobalOp>(e.wordsType(tabledBytes(param.kind) / 4),
                                 address, e.boolean(true), /*coherent=*/false);
  if (param.kind == ParamKind::Size)
    return words;
  words = words.as(e.getI64Type());
  return param.kind == ParamKind::Pointer ? e.globalAddress(words) : words;
}

/// A list's member has its values loaded once, where it is picked.
static Val valueOf(ThreadEmitter &e, Value matrix, const Param &param) {
  if (!e.kernel.manifest.isTabled(param))
    return e.param(param);
  MemberOp member = memberOf(matrix);
  for (const KernelState::Loaded &known : e.kernel.loaded)
    if (known.member == member && known.param == param)
      return e(known.value);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPoint(member);
  Val value = paramOfGroup(e, param, e(member.getGroup()));
  e.kernel.loaded.push_back({member, param, value});
  return value;
}

const ArgumentSpec &gemm::argumentOf(ThreadEmitter &e, Value matrix) {
  return e.kernel.manifest
      .arguments[MatrixView::of(matrix).argument.getArgNumber()];
}

Val gemm::groupCount(ThreadEmitter &e) {
  auto [counter, index] =
      groupCounter(e.kernel.op, e.kernel.manifest.grid.grouping);
  return sizeOf(e, counter, dimAt(counter, index));
}

/// Of the argument itself, or of the member of a list.
static Val storedSizeOf(ThreadEmitter &e, Value matrix, int dim) {
  const ArgumentSpec &spec = argumentOf(e, matrix);
  Param param = paramOf(ParamKind::Size, matrix, dim);
  if (!memberOf(matrix) && e.kernel.manifest.isTabled(param))
    return e.index(kMaxExtent);
  int64_t known = dim == kGroupDim ? spec.layers : spec.sizes[param.dim];
  Val size =
      known == kDynamic ? valueOf(e, matrix, param).index() : e.index(known);
  if (!spec.isTiled || dim == kGroupDim)
    return size;
  return param.dim == spec.indexing().dimOfK() ? size / kChunkLines
                                               : size * kChunkLines;
}

Val gemm::sizeOf(ThreadEmitter &e, Value matrix, int dim) {
  MemberOp member = memberOf(matrix);
  Value indices = MatrixView::of(matrix).indicesAlong(dim);
  Val size = member && member.getAlong() == dim ? e(member.getSize())
             : indices                          ? storedSizeOf(e, indices, 1)
                                                : storedSizeOf(e, matrix, dim);
  // The lines that offsets leave over have no inputs.
  if (member && dim == 0 && isAuxiliary(argumentOf(e, matrix).part) &&
      e.kernel.fillsLeftOvers())
    return select(e(member.getGroup()) < groupCount(e), size, 0);
  return size;
}

Val gemm::saturatedIndex(ThreadEmitter &e, Val loaded) {
  Values words = e.unpack(loaded);
  if (words.size() == 1)
    return loaded;
  Val low = e(words.front()), high = e(words.back());
  return select(equal(high, select(low < 0, e.i32(-1), 0)), low,
                select(high < 0, e.i32(INT32_MIN), INT32_MAX));
}

Val gemm::loadIndex(ThreadEmitter &e, Value indices, Val position) {
  return saturatedIndex(
      e, GlobalCursor(e, indices, Major::Row, {e.index(0), position}).load());
}

static Val layerStrideOf(ThreadEmitter &e, Value matrix) {
  const ArgumentSpec &spec = argumentOf(e, matrix);
  if (spec.form != Form::Stack || spec.layers == 1)
    return e.zero(e.getI64Type());
  // One layer serves all groups.
  if (spec.layers == kDynamic || spec.layerStride == kDynamic)
    return e.param(paramOf(ParamKind::Stride, matrix, kGroupDim));
  return e.materialize(spec.layerStride, e.getI64Type());
}

static Val strideOf(ThreadEmitter &e, Value matrix, int dim) {
  Param param = paramOf(ParamKind::Stride, matrix, dim);
  const ArgumentSpec &spec = argumentOf(e, matrix);
  int64_t stride = param.repacked ? kDynamic : spec.strides[param.dim];
  if (traitsOf(matrix).major == (dim == 1 ? Major::Row : Major::Column))
    stride = 1;
  // A stride that is never taken may be odd, and misalign a masked access.
  else if (llvm::is_contained({0, 1}, spec.sizes[param.dim]))
    stride = 0;
  return stride == kDynamic ? valueOf(e, matrix, param)
                            : e.materialize(stride, e.getI64Type());
}

Val gemm::hasTensorMap(ThreadEmitter &e, Value matrix) {
  if (e.kernel.manifest.isMatmul)
    return e.boolean(true);
  Val rows = sizeOf(e, matrix, 0);
  return min(rows, sizeOf(e, matrix, 1)) > 0;
}

TensorMap::TensorMap(ThreadEmitter &e, Value matrix, const SharedLayout &layout,
                     int lines, Box box)
    : e(e), lines(lines), elementsPerByte(bitsOf(layout.type) < 8 ? 2 : 1),
      isTiled(layout.isTiled) {
  int inner = layout.major == Major::Row ? 1 : 0;
  Param param = paramOf(ParamKind::TensorMap, matrix, inner);
  param.boxInner =
      isTiled ? kChunkLines : layout.panelElements() / elementsPerByte;
  param.boxOuter = isTiled ? lines / kChunkLines : lines;
  param.countsWords = isTiled;
  param.isLastBox = box == Box::Last;
  param.swizzleBytes = layout.swizzleBytes();
  param.roundToTf32 = layout.type == ElementType::TF32;
  param.hasWideTile = layout.lineBytes() * 8 >= 2 * kCacheLineBits;
  MemberOp member = memberOf(matrix);
  if (member && member.getAlong()) {
    start = e(member.getStart());
    param.isRagged = box != Box::Unclipped;
    if (param.isRagged)
      size = e(member.getSize());
  } else if (member && argumentOf(e, matrix).form == Form::Stack) {
    layer = select(equal(layerStrideOf(e, matrix), 0), 0, member.getGroup());
  }
  address = valueOf(e, matrix, param);
}

Values TensorMap::coordinates(Point corner) const {
  if (isTiled)
    corner = {corner.row / kChunkLines,
              corner.col / kChunkScales * kChunkLines};
  Val place = (corner.col / elementsPerByte).i32(),
      line = start ? corner.row + start : corner.row;
  if (size) {
    Val inside = min(max(size - corner.row, 0), lines);
    return {place, (kRaggedLines - inside).i32(), (line + inside).i32(),
            e.i32(kRaggedLines)};
  }
  return layer ? Values{place, line.i32(), layer.i32()}
               : Values{place, line.i32()};
}

GlobalCursor::Selection::Selection(ThreadEmitter &e, Value matrix, int dim,
                                   Val first)
    : e(e), indices(MatrixView::of(matrix).indicesAlong(dim)), first(first),
      stride(strideOf(e, matrix, dim)), count(storedSizeOf(e, matrix, dim)),
      anchor(e.index(0).getDefiningOp()) {}

const GlobalCursor::Selection::Line &GlobalCursor::Selection::at(int step) {
  Line &line = lines[step];
  if (!line.offset) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPoint(anchor);
    Val loaded =
        GlobalCursor(e, indices, Major::Row, {e.index(0), first + step}).load();
    e.kernel.indexLoads.push_back(loaded.getDefiningOp());
    Val index = saturatedIndex(e, loaded);
    line.exists = (index >= 0) & (index < count.i32());
    line.offset = select(line.exists, index, 0).i64() * stride;
  }
  return line;
}

GlobalCursor::GlobalCursor(ThreadEmitter &e, Value matrix, Major major,
                           Point at)
    : e(e), bits(bitsOf(traitsOf(matrix).type)),
      base(valueOf(e, matrix, paramOf(ParamKind::Pointer, matrix, 0))),
      first(e.zero(e.getI64Type())) {
  MatrixView view = MatrixView::of(matrix);
  MemberOp member = memberOf(matrix);
  if (member) {
    first = e(member.getGroup()).i64() * layerStrideOf(e, matrix);
    if (std::optional<int> along = member.getAlong();
        along && !view.indicesAlong(*along) && !view.untile)
      first = first + e(member.getStart()).i64() * strideOf(e, matrix, *along);
  }
  auto strideAlong = [&](int dim) {
    if (!view.indicesAlong(dim))
      return strideOf(e, matrix, dim);
    selectedDim = major == Major::Column ? 1 - dim : dim;
    Val place = at[selectedDim];
    selection = std::make_shared<Selection>(
        e, matrix, dim,
        member && member.getAlong() == dim ? place + member.getStart() : place);
    return e.zero(e.getI64Type());
  };
  strides = Point{strideAlong(0), strideAlong(1)}.inLines(major);
  sizes = Point{sizeOf(e, matrix, 0), sizeOf(e, matrix, 1)}.inLines(major);
  left = sizes - at;
  if (view.untile) {
    amongTiled = at;
    if (member && member.getAlong())
      amongTiled->row = at.row + member.getStart();
  }
  offset = amongTiled ? first
                      : first + at.row.i64() * strides.row +
                            at.col.i64() * strides.col;
  if (bits >= 8)
    start = e.offset(base, offset * (bits / 8));
}

void GlobalCursor::requireThat(Val condition) {
  left.row = select(condition, left.row, 0);
}

Val GlobalCursor::isInside(Coord step) const {
  Val inside = isMasked ? (left.row > step.row) & (left.col > step.col)
                        : e.boolean(true);
  return selection ? inside & selection->at(step[selectedDim]).exists : inside;
}

Val GlobalCursor::elementsLeft(Coord step) const { return left.col - step.col; }

GlobalCursor GlobalCursor::movedAlongLine(Val elements) const {
  GlobalCursor moved = *this;
  Val distance = elements.i64() * strides.col;
  moved.left.col = left.col - elements;
  moved.offset = offset + distance;
  if (bits >= 8)
    moved.start = e.offset(start, distance * (bits / 8));
  return moved;
}

Val GlobalCursor::offsetOf(Coord step) const {
  if (amongTiled) {
    auto [line, place] = *amongTiled + step;
    Val byte =
        place / kChunkScales * kScaleChunkBytes + placeInChunk(line, place);
    return (line / kChunkLines).i64() * strides.row + byte.i64() * strides.col;
  }
  Val strided = strides.row * step.row + strides.col * step.col;
  return selection ? strided + selection->at(step[selectedDim]).offset
                   : strided;
}

Val GlobalCursor::load() const {
  return e.emit<LdGlobalOp>(e.bitsType(bits), address({}), isInside({}),
                            /*coherent=*/false);
}

Val GlobalCursor::address(Coord step) const {
  if (bits >= 8)
    return e.offset(start, offsetOf(step) * (bits / 8));
  // Even steps are whole bytes, so they share one address and its registers.
  Coord odd = {step.row & 1, step.col & 1}, even = step - odd;
  Val byte = e.emit<arith::ShRSIOp>(offset + offsetOf(odd),
                                    e.materialize(1, e.getI64Type()));
  return e.offset(e.offset(base, byte), offsetOf({even.row / 2, even.col / 2}));
}

Val GlobalCursor::bytesOfLines(int lines) const {
  if (lines * bits % 8 == 0)
    return strides.row * (lines * bits / 8);
  return e.emit<arith::ShRSIOp>(strides.row * lines,
                                e.materialize(1, e.getI64Type()));
}

Val GlobalCursor::bitInByte(Coord step) const {
  return ((offset + offsetOf(step)).i32() & 1) * bits;
}

std::pair<Val, Val> GlobalCursor::span() const {
  Val down = (sizes.row - 1).i64() * strides.row;
  Val along = (sizes.col - 1).i64() * strides.col;
  auto byteAt = [&](Val bit) {
    return e.offset(
        base, e.emit<arith::ShRSIOp>(bit, e.materialize(3, e.getI64Type())));
  };
  return {byteAt((first + min(down, 0) + min(along, 0)) * bits),
          byteAt((first + max(down, 0) + max(along, 0) + 1) * bits + 7)};
}

Val SharedCursor::address(Coord step) {
  if (layout.isTiled) {
    auto [line, place] = at + step;
    return e.offset(tile, place / kChunkScales * layout.panelBytes() +
                              line / kChunkLines * kScaleChunkBytes +
                              placeInChunk(line, place));
  }
  int panelElements = layout.panelElements();
  Coord inPeriod = {step.row % kSwizzleLines, step.col % panelElements};
  Val &address = swizzled[{inPeriod.row, inPeriod.col}];
  if (!address) {
    auto [line, place] = at + inPeriod;
    Val inPanel =
        line * layout.width + place % panelElements * bitsOf(layout.type) / 8;
    if (layout.swizzleBytes())
      inPanel = inPanel ^ (inPanel / kBankRowBytes %
                           (layout.width / layout.unit) * layout.unit);
    Val panel = layout.panels() > 1 ? place / panelElements : e.index(0);
    address = e.offset(tile, panel * layout.panelBytes() + inPanel);
  }
  return e.offset(address, (step.row - inPeriod.row) * layout.width +
                               step.col / panelElements * layout.panelBytes());
}

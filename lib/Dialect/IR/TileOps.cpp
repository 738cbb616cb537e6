//===- TileOps.cpp - What one block does ----------------------------------===//

#include "tilegemm/Dialect/IR/Gemm.h"
#include "tilegemm/Dialect/IR/Matrices.h"

#include "mlir/Interfaces/FunctionImplementation.h"
#include "tilegemm/Manifest/Keywords.h"

using namespace mlir;
using namespace tilegemm;
using namespace tilegemm::gemm;

/// Generated parsers do this. Without it, an attribute of the wrong kind would
/// be dropped.
static ParseResult checkParsedAttributes(OpAsmParser &parser,
                                         OperationState &state) {
  return state.name.verifyInherentAttrs(
      state.attributes, [&] { return parser.emitError(parser.getNameLoc()); });
}

//===----------------------------------------------------------------------===//
// KernelOp
//===----------------------------------------------------------------------===//

void KernelOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                     TypeRange matrices) {
  auto &properties = state.getOrAddProperties<Properties>();
  properties.sym_name = builder.getStringAttr(name);
  properties.function_type =
      TypeAttr::get(builder.getFunctionType(matrices, {}));
  state.addRegion()->emplaceBlock().addArguments(
      matrices, SmallVector<Location>(matrices.size(), state.location));
}

ParseResult KernelOp::parse(OpAsmParser &parser, OperationState &state) {
  if (function_interface_impl::parseFunctionOp(
          parser, state, /*allowVariadic=*/false,
          getFunctionTypeAttrName(state.name),
          [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
             auto, std::string &) {
            return builder.getFunctionType(inputs, results);
          },
          getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name)))
    return failure();
  return checkParsedAttributes(parser, state);
}

void KernelOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(
      printer, *this, /*isVariadic=*/false, getFunctionTypeAttrName(),
      getArgAttrsAttrName(), getResAttrsAttrName());
}

Part KernelOp::getPart(unsigned index) {
  if (ArrayAttr parts = getPartsAttr())
    return fromKeyword<Part>(cast<StringAttr>(parts[index]).getValue())
        .value_or(Part::Input);
  return Part::Input;
}

BlockArgument KernelOp::getArgumentFor(Part part) {
  for (unsigned index : llvm::seq(getNumArguments()))
    if (getPart(index) == part)
      return getArgument(index);
  return {};
}

void KernelOp::setPartsOf(ArrayRef<Part> parts) {
  setPartsAttr(Builder(*this).getStrArrayAttr(llvm::map_to_vector(
      parts, [](Part part) -> StringRef { return keywordOf(part); })));
}

LogicalResult KernelOp::verify() {
  if (getFunctionType().getNumResults() != 0)
    return emitOpError("cannot return values; store them in a matrix");
  for (Type type : getArgumentTypes())
    if (!isMatrix(type) && !isIndexMatrix(type) &&
        !(isArgument(type) && !isa<MemRefType>(type)) &&
        !(getParts() && (isMatrices(type) || isIndices(type))))
      return emitOpError()
             << "takes only 2-D strided memrefs of the dialect's element "
                "types, in global memory (memory space 1, or none), and "
                "scalars of f32, f64 or i32, not "
             << type;
  if (ArrayAttr parts = getPartsAttr();
      parts &&
      (parts.size() != getNumArguments() ||
       !llvm::all_of(parts.getAsValueRange<StringAttr>(), fromKeyword<Part>)))
    return emitOpError() << "needs for each argument one of the parts "
                         << commaSeparated(keywords(Part()), std::identity());
  if (!isGroupSize(getGroupSize().value_or(0)))
    return emitOpError() << "needs a group_size that is a power of two from "
                         << kMinGroupSize << " to " << kMaxGroupSize;

  WalkResult walk = getBody()->walk([&](Operation *op) -> WalkResult {
    if (op->getName().getStringRef() == "func.return" ||
        (isa<YieldOp>(op) && op->getBlock() == getBody()))
      return op->emitOpError("cannot be in a gemm.kernel, which ends without a "
                             "terminator; remove it");
    return WalkResult::advance();
  });
  return failure(walk.wasInterrupted());
}

//===----------------------------------------------------------------------===//
// ForEachWorkOp
//===----------------------------------------------------------------------===//

void ForEachWorkOp::build(OpBuilder &builder, OperationState &state,
                          ValueRange bounds, Shape tile, Grouping grouping,
                          ValueRange inits) {
  state.addOperands(bounds);
  state.addOperands(inits);
  state.getOrAddProperties<Properties>().tile = builder.getDenseI32ArrayAttr(
      {int32_t(tile.m), int32_t(tile.n), int32_t(tile.k)});
  Block &body = state.addRegion()->emplaceBlock();
  bool isGrouped = grouping != Grouping::None;
  if (isGrouped)
    state.getOrAddProperties<Properties>().groups =
        builder.getStringAttr(keywordOf(grouping));
  for (size_t i = 0; i < (isGrouped ? 7 : 4) + inits.size(); ++i)
    body.addArgument(builder.getIndexType(), state.location);
}

Shape ForEachWorkOp::getTileShape() {
  return {getTile()[0], getTile()[1], getTile()[2]};
}

Grouping ForEachWorkOp::getGrouping() {
  return fromKeyword<Grouping>(getGroups().value_or(""))
      .value_or(Grouping::None);
}

ParseResult ForEachWorkOp::parse(OpAsmParser &parser, OperationState &state) {
  constexpr auto kParens = OpAsmParser::Delimiter::Paren;
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  DenseI32ArrayAttr tile;
  if (parser.parseArgumentList(arguments, kParens) ||
      parser.parseKeyword("in") ||
      parser.parseOperandList(operands, 3, kParens) ||
      parser.parseKeyword("tile") ||
      parser.parseCustomAttributeWithFallback(tile))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("iter_args")) &&
      parser.parseAssignmentList(arguments, operands))
    return failure();
  state.getOrAddProperties<Properties>().tile = tile;

  Type index = parser.getBuilder().getIndexType();
  for (OpAsmParser::Argument &argument : arguments)
    argument.type = index;
  Region &region = *state.addRegion();
  if (parser.resolveOperands(operands, index, state.operands) ||
      parser.parseRegion(region, arguments) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      checkParsedAttributes(parser, state))
    return failure();
  ensureTerminator(region, parser.getBuilder(), state.location);
  return success();
}

void ForEachWorkOp::print(OpAsmPrinter &printer) {
  printer << " ("
          << ValueRange(getRegion().getArguments())
                 .take_front(getNumWorkArguments())
          << ") in (" << getOperands().take_front(3) << ") tile ";
  printer.printStrippedAttrOrType(getTileAttr());
  if (!getInits().empty()) {
    printer << " iter_args(";
    llvm::interleaveComma(
        llvm::zip(getIterArgs(), getInits()), printer, [&](auto pair) {
          printer << std::get<0>(pair) << " = " << std::get<1>(pair);
        });
    printer << ")";
  }
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false,
                      /*printBlockTerminators=*/!getInits().empty());
  printer.printOptionalAttrDict((*this)->getAttrs(), {getTileAttrName()});
}

void ForEachWorkOp::getAsmBlockArgumentNames(Region &region,
                                             OpAsmSetValueNameFn setName) {
  constexpr std::array kNames = {"row",   "col",   "k_begin", "k_end",
                                 "group", "start", "size"};
  for (auto [argument, name] :
       llvm::zip(region.getArguments(),
                 ArrayRef(kNames).take_front(getNumWorkArguments())))
    setName(argument, name);
}

LogicalResult ForEachWorkOp::verifyRegions() {
  if (getGroups() && getGrouping() == Grouping::None)
    return emitOpError("takes groups of batch, m, n, k or list");
  if (getRegion().getNumArguments() !=
          getNumWorkArguments() + getInits().size() ||
      !llvm::all_of(getRegion().getArgumentTypes(), llvm::IsaPred<IndexType>))
    return emitOpError("gives its body four indices: the row, the column, and "
                       "the start and end of K");
  if (getBody()->getTerminator()->getOperandTypes() != getInits().getTypes())
    return emitOpError("must yield one index for each of its iter_args");
  return success();
}

//===----------------------------------------------------------------------===//
// Ops on tiles
//===----------------------------------------------------------------------===//

LogicalResult CopyOp::verify() {
  Type from = getSource().getType().getElementType();
  Type to = getType().getElementType();
  if (!holdsExactly(storageOf(elementTypeOf(to)), elementTypeOf(from)))
    return emitOpError() << "cannot narrow " << from << " to " << to;
  return success();
}

LogicalResult gemm::verifyDotShapes(Operation *op, std::optional<int64_t> k) {
  Type lhsType = op->getOperand(0).getType(),
       rhsType = op->getOperand(1).getType(),
       result = op->getResult(0).getType();
  Coord lhs = shapeOf(lhsType), rhs = shapeOf(rhsType);
  bool meets =
      k ? *k % lhs.col == 0 && *k + lhs.col <= rhs.row : lhs.col == rhs.row;
  if (!meets || shapeOf(result) != Coord{lhs.row, rhs.col})
    return op->emitOpError() << "cannot multiply " << lhsType << " by "
                             << rhsType << " into " << result;
  return success();
}

LogicalResult DotOp::verify() {
  Type accumulators = getType().getElementType();
  if (!accumulators.isF16() && !accumulators.isF32() && !accumulators.isF64() &&
      !accumulators.isSignlessInteger(32))
    return emitOpError() << "cannot sum in " << accumulators
                         << "; use f16, f32, f64 or i32";
  return verifyDotShapes(*this);
}

LogicalResult CombineOp::verifyRegions() {
  if (getBody()->getArgumentTypes() != TypeRange(getPartial().getType()))
    return emitOpError() << "gives its body one " << getPartial().getType();
  return success();
}

LogicalResult MapOp::verifyRegions() {
  if (getInputs().empty())
    return emitOpError("needs an input; use gemm.splat to fill a tile");
  TileType result = getType();
  SmallVector<Type> elements;
  for (Type type : getInputs().getTypes()) {
    auto input = dyn_cast<TileType>(type);
    if (shapeOf(type) != shapeOf(result) ||
        (input && input.getLayout() != result.getLayout()))
      return emitOpError() << "cannot map " << type << " to " << result
                           << ": they differ in shape or layout";
    elements.push_back(input ? input.getElementType()
                             : loadedType(tileElementOf(type)));
  }
  if (getBody()->getArgumentTypes() != TypeRange(elements))
    return emitOpError() << "gives its body an element of each input: ("
                         << elements << ")";

  Type element = result.getElementType();
  if (!isMappable(element))
    return emitOpError() << "cannot give " << element
                         << "; use f16, bf16, f32, f64 or i32";
  auto yield = dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getOperandTypes() != TypeRange(element))
    return emitOpError() << "must end by yielding one " << element;
  return success();
}

Coord DequantizeOp::getFirstCode() {
  return getOrigin() ? Coord{(*getOrigin())[0], (*getOrigin())[1]} : Coord();
}

Coord DequantizeOp::getBlockOf(Value parameter) {
  Coord codes = shapeOf(getCodes().getType()),
        own = shapeOf(parameter.getType());
  return {codes.row / own.row, codes.col / own.col};
}

static LogicalResult verifyGroupParameters(DequantizeOp op, ElementType codes) {
  Coord whole = shapeOf(op.getCodes().getType());
  for (Value parameter : op.getOperands().drop_front())
    if (auto [rows, cols] = shapeOf(parameter.getType());
        whole.row % rows || whole.col % cols)
      return op.emitOpError() << "needs sizes of " << parameter.getType()
                              << " that divide those of the codes";
  auto typeOf = [](Value tile) {
    return elementTypeOf(tileElementOf(tile.getType()));
  };
  if (op.getScale() && !isWeightScaleType(typeOf(op.getScale())))
    return op.emitOpError(
        "needs a scale of f16, bf16, f32, f8E4M3FN or f8E8M0FNU");
  if (op.getOver_128() &&
      !(op.getScale() && isNvfp4(codes, typeOf(op.getScale()))))
    return op.emitOpError("takes over_128 only for codes of f4E2M1FN with a "
                          "scale of f8E4M3FN");
  if (op.getZero() &&
      (!isInteger(codes) ||
       typeOf(op.getZero()) !=
           (isSigned(codes) ? ElementType::S8 : ElementType::U8)))
    return op.emitOpError("takes a zero of i8 for signed integer codes, of ui8 "
                          "for unsigned ones, and none for floats");
  return success();
}

LogicalResult DequantizeOp::verify() {
  SharedType source = getCodes().getType();
  ElementType codes = elementTypeOf(source.getElementType());
  if (!dequantizesTo(codes, elementTypeOf(getType().getElementType())))
    return emitOpError() << "turns codes of 4 or 8 bits into f16 or bf16, not "
                         << source.getElementType() << " into "
                         << getType().getElementType();
  Coord whole = shapeOf(source), part = shapeOf(getType()),
        first = getFirstCode();
  for (int dim : {0, 1})
    if (getOrigin() ? first[dim] < 0 || first[dim] % part[dim] ||
                          first[dim] > whole[dim] - part[dim]
                    : part[dim] != whole[dim])
      return emitOpError() << "cannot give " << getType() << " for " << source;
  if (std::optional<int> dim = getInterleaved();
      dim && whole[*dim] % codesPerChunk(codes))
    return emitOpError() << "needs a multiple of " << codesPerChunk(codes)
                         << " codes along the dimension that is interleaved";
  return verifyGroupParameters(*this, codes);
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessInteger(32))
    return emitOpError("gives elements of i32");
  return success();
}

/// `whole` with one element along `dim`.
static TileType collapsed(TileType whole, int dim) {
  return TileType::get(whole.getContext(), dim == 0 ? 1 : whole.getRows(),
                       dim == 1 ? 1 : whole.getCols(), whole.getElementType(),
                       whole.getLayout());
}

LogicalResult ReduceOp::verify() {
  TileType expected =
      collapsed(getSource().getType(), static_cast<int>(getAlong()));
  if (getType() != expected)
    return emitOpError() << "along " << getAlong() << " gives " << expected
                         << ", not " << getType();
  return success();
}

LogicalResult BroadcastOp::verify() {
  TileType source = getSource().getType();
  TileType row = collapsed(getType(), 0), column = collapsed(getType(), 1);
  if (!llvm::is_contained({row, column, collapsed(row, 1)}, source))
    return emitOpError() << "cannot repeat " << source << " to fill "
                         << getType() << "; give it " << column << " or "
                         << row;
  return success();
}

LogicalResult gemm::verifyLoadedType(Operation *op, Type from, Type to) {
  if (from.getIntOrFloatBitWidth() < 8)
    return op->emitOpError("needs elements of 8 bits or more");
  if (to != loadedType(from))
    return op->emitOpError() << "gives elements of " << loadedType(from);
  return success();
}

LogicalResult gemm::verifyStoredType(Operation *op, Type from, Type to) {
  if (to.getIntOrFloatBitWidth() < 8)
    return op->emitOpError() << "cannot store " << from << " as " << to
                             << "; use a type of 8 bits or more";
  if (isa<Float8E8M0FNUType>(to))
    return op->emitOpError() << "cannot store " << from << " as " << to
                             << ", which is only for scales that are read";
  return success();
}

LogicalResult StoreOp::verify() {
  return verifyStoredType(*this, getValue().getType().getElementType(),
                          getDest().getType().getElementType());
}

Staging StoreOp::getStaging() {
  bool byTma = getTransferAttr().getMethod() == CopyMethod::Tma;
  return stageResult(byTma ? MainLoop::WarpSpecialized : MainLoop::Multistage,
                     getValue().getType().getTiling(), traitsOf(getDest()));
}

//===- ManifestFields.h - A manifest's fields, by name ----------*- C++ -*-===//
//
// Each struct's fields are listed once, for writing and reading both the IR and
// bundles. Bundles store these names, so none may change. Zero is not stored,
// so in a new field it must mean what older kernels did.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_MANIFEST_MANIFESTFIELDS_H
#define TILEGEMM_MANIFEST_MANIFESTFIELDS_H

#include "tilegemm/Manifest/Keywords.h"

namespace tilegemm {

void fields(ArgumentSpec &spec, auto field) {
  field("type", spec.traits.type);
  field("major", spec.traits.major);
  field("align_bits", spec.traits.alignBits);
  field("extent_bits", spec.traits.extentBits);
  field("sizes", spec.sizes);
  field("strides", spec.strides);
  field("offset", spec.offset);
  field("written", spec.written);
  field("updated", spec.updated);
  field("part", spec.part);
  field("form", spec.form);
  field("layers", spec.layers);
  field("layer_stride", spec.layerStride);
  field("group_size", spec.groupSize);
  field("tiled", spec.isTiled);
}

void fields(Param &param, auto field) {
  field("kind", param.kind);
  field("argument", param.argument);
  field("repacked", param.repacked);
  field("dim", param.dim);
  field("box_inner", param.boxInner);
  field("box_outer", param.boxOuter);
  field("is_last_box", param.isLastBox);
  field("is_ragged", param.isRagged);
  field("swizzle_bytes", param.swizzleBytes);
  field("round_to_tf32", param.roundToTf32);
  field("has_wide_tile", param.hasWideTile);
  field("counts_words", param.countsWords);
}

void fields(Repack &repack, auto field) {
  field("argument", repack.argument);
  field("type", repack.type);
  field("major", repack.major);
}

void fields(RepackLaunch &launch, auto field) {
  field("entry", launch.entry);
  field("params", launch.params);
  field("max_blocks", launch.maxBlocks);
}

void fields(Extent &extent, auto field) {
  field("constant", extent.constant);
  field("argument", extent.argument);
  field("dim", extent.dim);
}

void fields(WorkGrid &grid, auto field) {
  field("schedule", grid.schedule);
  field("tile_m", grid.tile.m);
  field("tile_n", grid.tile.n);
  field("tile_k", grid.tile.k);
  field("split_k", grid.splitK);
  field("cluster_m", grid.clusterM);
  field("cluster_n", grid.clusterN);
  field("resident_blocks", grid.residentBlocks);
  field("partial_bytes", grid.partialBytes);
  field("counters_per_tile", grid.countersPerTile);
  field("grouping", grid.grouping);
}

void fields(Manifest &manifest, auto field) {
  field("entry", manifest.entry);
  field("arch", manifest.arch);
  field("arguments", manifest.arguments);
  field("params", manifest.params);
  field("extents", manifest.extents);
  field("grid", manifest.grid);
  field("threads", manifest.threads);
  field("shared_bytes", manifest.sharedBytes);
  field("dependent_launch", manifest.dependentLaunch);
  field("is_matmul", manifest.isMatmul);
  field("repacks", manifest.repacks);
  field("repack_launch", manifest.repackLaunch);
}

} // namespace tilegemm

#endif // TILEGEMM_MANIFEST_MANIFESTFIELDS_H

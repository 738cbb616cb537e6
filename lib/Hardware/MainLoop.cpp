//===- MainLoop.cpp - How copies overlap with multiplying -----------------===//

#include "tilegemm/Hardware/MainLoop.h"

using namespace tilegemm;

std::string tilegemm::whyNotFed(MainLoop loop, const Arch &arch,
                                const Atom &atom, Grid warps) {
  if (loop == usualMainLoop(atom))
    return "";
  if (loop != MainLoop::WarpSpecialized || atom.isVector())
    return concat("the atom ", atom.name(),
                  " does not take main_loop=", nameOf(loop));
  if (!arch.hasWarpSpecialization())
    return concat(
        arch.name,
        " has no warp specialisation, which takes sm_90a, sm_100f or sm_120f");
  // Registers move between whole warpgroups.
  if (warps.size() % kWarpgroupWarps)
    return "warp specialisation needs its consumer warps in fours";
  return "";
}

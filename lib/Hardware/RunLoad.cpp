//===- RunLoad.cpp - How a thread loads neighbouring elements -------------===//

#include "tilegemm/Hardware/RunLoad.h"

using namespace tilegemm;

RunLoad::RunLoad(const MatrixTraits &source, int elements, bool mayRealign)
    : elements(elements), elementBits(bitsOf(source.type)) {
  bool hasLines = source.major != Major::None;
  pieceElements =
      hasLines ? std::min(source.accessBits() / elementBits, elements) : 1;
  realigns = mayRealign && hasLines && bits() >= 32 && pieces() > 1;
  shifts = realigns && source.alignBits < bits();
  period = std::max(bits() / source.alignBits, 1);
  masks = realigns && source.extentBits < bits();
}

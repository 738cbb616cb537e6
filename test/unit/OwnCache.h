//===- OwnCache.h - A disk cache that belongs to one test -------*- C++ -*-===//

#ifndef TILEGEMM_TEST_UNIT_OWNCACHE_H
#define TILEGEMM_TEST_UNIT_OWNCACHE_H

#include "Expect.h"
#include "MockDriver.h"

#include <filesystem>
#include <map>
#include <sys/stat.h>

namespace tilegemm {

/// The fixture of any test that may compile for a GPU.
class OwnCache : public testing::Test {
protected:
  void SetUp() override {
    mock::reset();
    std::string name = testing::TempDir() + "tilegemm 100% XXXXXX";
    root = mkdtemp(name.data());
    setenv("TILEGEMM_CACHE_DIR", root.c_str(), /*replace=*/1);
    unsetenv("TILEGEMM_CACHE_MIB");
    // Entries then hold only PTX, whether or not there is a CUDA Toolkit.
    setenv("TILEGEMM_PTXAS", "", /*replace=*/1);
  }
  void TearDown() override { std::filesystem::remove_all(root); }

  /// Each with its inode, which changes when it is written again.
  std::map<std::filesystem::path, ino_t> entries() const {
    std::map<std::filesystem::path, ino_t> found;
    std::error_code absent;
    for (const auto &file :
         std::filesystem::directory_iterator(root / "kernels", absent))
      if (struct stat status = {}; file.path().extension() != ".timestamp" &&
                                   stat(file.path().c_str(), &status) == 0)
        found[file.path()] = status.st_ino;
    return found;
  }

  std::filesystem::path root;
};

} // namespace tilegemm

#endif // TILEGEMM_TEST_UNIT_OWNCACHE_H

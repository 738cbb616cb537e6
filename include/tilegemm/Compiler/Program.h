//===- Program.h - One kernel on its way from source to PTX -----*- C++ -*-===//
//
// The door to the compiler for tools and bindings. It includes no MLIR.
//
//===----------------------------------------------------------------------===//

#ifndef TILEGEMM_COMPILER_PROGRAM_H
#define TILEGEMM_COMPILER_PROGRAM_H

#include "tilegemm/Compiler/SourceArguments.h"
#include "tilegemm/Problem/Config.h"
#include "tilegemm/Problem/Problem.h"
#include "tilegemm/Runtime/Bundle.h"

#include <memory>

namespace mlir {
class ModuleOp;
} // namespace mlir

namespace tilegemm {

/// A module with one matmul or kernel, and the context that owns it. Programs
/// share nothing, so different threads may compile different ones. An error
/// holds MLIR's diagnostics, with their locations.
class Program {
public:
  /// Parses MLIR at the problem, tile or thread level. `name` is what
  /// diagnostics call the file.
  static Result<Program> parse(std::string_view source, std::string_view name);

  /// A gemm.matmul or a gemm.grouped_matmul, with the standard epilogue. Its
  /// kernel has the signature's arguments, and `name` in that of its entry.
  static Result<Program> build(const Signature &signature,
                               std::string_view name = "matmul");

  Program(Program &&other) noexcept;
  Program &operator=(Program &&other) noexcept;
  ~Program();

  /// The target that the source names, if it does.
  std::optional<Target> target() const;

  /// Whether the program is at the thread level, or below it.
  bool isLowered() const;

  /// Before lowering: the product that the source asks for, and its pins.
  /// Fails for thread-level source, whose choices have been made.
  Result<std::pair<Problem, Config>> request() const;

  /// Before lowering: where the source has each of its kernel's arguments.
  Result<SourceArguments> arguments() const;

  /// From now on, the IR is not verified after each pass, which takes a tenth
  /// of the time. That is only for a program from `build`.
  void skipVerifying();
  /// Appends to the name of the function or the kernel that is to be lowered.
  void extendName(std::string_view suffix);

  /// Lowers to the thread level, for `target` and with `pins` over those of
  /// the source. Thread-level source stays as it is.
  Status lower(const Target &target, const Config &pins);

  /// The remarks that lowering made, such as that a type was widened.
  const std::vector<std::string> &remarks() const;

  /// After lowering. None of these changes the program.
  const Manifest &manifest() const;
  Result<std::string> emitLLVM() const;
  Result<std::string> emitPtx() const;
  Result<KernelImage> emitImage() const;

  /// The module as it stands.
  std::string emitMLIR() const;
  mlir::ModuleOp module() const;
  /// The errors that the caller has emitted on that module.
  Error takeErrors();

private:
  struct State;
  explicit Program(std::unique_ptr<State> state);
  std::unique_ptr<State> state;
};

/// A variant of one kernel, that of a program which is lowered for `target`.
Result<Variant> variantOf(const Program &program, const Target &target);

} // namespace tilegemm

#endif // TILEGEMM_COMPILER_PROGRAM_H

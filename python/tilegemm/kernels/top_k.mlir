// The $top greatest of each row, in order, as a router chooses experts. NaN is the greatest, and
// of equals the first comes first. The values may be those of the row's softmax, and may be
// divided by their own sum. Each index is two i32s, of which the second is zero.
!ints = !gemm.tile<16x${width}xi32>
!floats = !gemm.tile<16x${width}xf32>
!int_column = !gemm.tile<16x1xi32>
!column = !gemm.tile<16x1xf32>

gemm.kernel @top_k($arguments) attributes {config = #gemm.config<"warps=1x$warps">} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = arith.constant $top : index
  %top = arith.constant $top : i32
  %takes_softmax = arith.constant $takes_softmax : i1
  %normalizes = arith.constant $normalizes : i1
  %none = arith.constant -1 : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %least = arith.constant 0x80000000 : i32
  %greatest = arith.constant 0x7FFFFFFF : i32
  %padding = arith.addi %least, %top : i32
  %float_zero = arith.constant 0.0 : f32
  %minus_infinity = arith.constant 0xFF800000 : f32
  %m = memref.dim %x, %c0 : !x
  %n = memref.dim %x, %c1 : !x
  %length = arith.index_cast %n : index to i32

  gemm.for_each_work (%row, %unused, %begin, %end) in (%m, %c1, %c0) tile [16, 1, 1] {
    %first_row = arith.index_cast %row : index to i32
    %down = gemm.iota along 0 : !ints
    %across = gemm.iota along 1 : !ints
    %given = gemm.load %x[%row, %c0] block [1, 1] : !x -> !gemm.tile<16x${width}x!x_element>
    %scores = gemm.map %given, %across : !gemm.tile<16x${width}x!x_element>, !ints -> !floats {
    ^bb0(%narrow: !x_element, %place: i32):
      %wide = $widen_x %narrow : !x_element to f32
      %exists = arith.cmpi ult, %place, %length : i32
      %score = arith.select %exists, %wide, %minus_infinity : f32
      gemm.yield %score : f32
    }

    %shares = scf.if %takes_softmax -> !floats {
      %peak = gemm.reduce max %scores along 1 : !floats -> !column
      %peaks = gemm.broadcast %peak : !column -> !floats
      %powers = gemm.map %scores, %peaks : !floats, !floats -> !floats {
      ^bb0(%score: f32, %own_peak: f32):
        %below = arith.subf %score, %own_peak : f32
        %power = math.exp %below : f32
        gemm.yield %power : f32
      }
      %total = gemm.reduce add %powers along 1 : !floats -> !column
      %totals = gemm.broadcast %total : !column -> !floats
      %softmax = gemm.map %powers, %totals : !floats, !floats -> !floats {
      ^bb0(%power: f32, %own_total: f32):
        %share = arith.divf %power, %own_total fastmath<afn> : f32
        gemm.yield %share : f32
      }
      scf.yield %softmax : !floats
    } else {
      scf.yield %scores : !floats
    }

    // Keys are integers in the order of the shares. Those below minus infinity's are free, so a
    // chosen share's key becomes the least integer plus its rank.
    %keys = gemm.map %shares, %across : !floats, !ints -> !ints {
    ^bb0(%share: f32, %place: i32):
      %bits = arith.bitcast %share : f32 to i32
      %negated = arith.subi %least, %bits : i32
      %is_negative = arith.cmpi slt, %bits, %zero : i32
      %ordered = arith.select %is_negative, %negated, %bits : i32
      %is_nan = arith.cmpf uno, %share, %share : f32
      %own = arith.select %is_nan, %greatest, %ordered : i32
      %exists = arith.cmpi ult, %place, %length : i32
      %key = arith.select %exists, %own, %padding : i32
      gemm.yield %key : i32
    }
    %marked = scf.for %step = %c0 to %steps step %c1 iter_args(%left = %keys) -> !ints {
      %rank = arith.index_cast %step : index to i32
      %mark = arith.addi %least, %rank : i32
      %best = gemm.reduce max %left along 1 : !ints -> !int_column
      %bests = gemm.broadcast %best : !int_column -> !ints
      %tied = gemm.map %left, %bests, %across : !ints, !ints, !ints -> !ints {
      ^bb0(%key: i32, %best_key: i32, %place: i32):
        %is_best = arith.cmpi eq, %key, %best_key : i32
        %own = arith.select %is_best, %place, %greatest : i32
        gemm.yield %own : i32
      }
      %first = gemm.reduce min %tied along 1 : !ints -> !int_column
      %firsts = gemm.broadcast %first : !int_column -> !ints
      %after = gemm.map %left, %firsts, %across : !ints, !ints, !ints -> !ints {
      ^bb0(%key: i32, %chosen: i32, %place: i32):
        %is_chosen = arith.cmpi eq, %place, %chosen : i32
        %new = arith.select %is_chosen, %mark, %key : i32
        gemm.yield %new : i32
      }
      scf.yield %after : !ints
    }
    // A scatter drops what goes to -1.
    %ranks = gemm.map %marked : !ints -> !ints {
    ^bb0(%key: i32):
      %rank = arith.subi %key, %least : i32
      %is_chosen = arith.cmpi ult, %rank, %top : i32
      %own = arith.select %is_chosen, %rank, %none : i32
      gemm.yield %own : i32
    }

    %results = scf.if %normalizes -> !floats {
      %kept = gemm.map %shares, %ranks : !floats, !ints -> !floats {
      ^bb0(%share: f32, %rank: i32):
        %is_chosen = arith.cmpi ne, %rank, %none : i32
        %own = arith.select %is_chosen, %share, %float_zero : f32
        gemm.yield %own : f32
      }
      %total = gemm.reduce add %kept along 1 : !floats -> !column
      %totals = gemm.broadcast %total : !column -> !floats
      %normal = gemm.map %shares, %totals : !floats, !floats -> !floats {
      ^bb0(%share: f32, %own_total: f32):
        %own = arith.divf %share, %own_total : f32
        gemm.yield %own : f32
      }
      scf.yield %normal : !floats
    } else {
      scf.yield %shares : !floats
    }

    %rows = gemm.map %down : !ints -> !ints {
    ^bb0(%place: i32):
      %own = arith.addi %first_row, %place : i32
      gemm.yield %own : i32
    }
    %lows = gemm.map %ranks : !ints -> !ints {
    ^bb0(%rank: i32):
      %low = arith.addi %rank, %rank : i32
      gemm.yield %low : i32
    }
    %highs = gemm.map %lows : !ints -> !ints {
    ^bb0(%low: i32):
      %high = arith.addi %low, %one : i32
      gemm.yield %high : i32
    }
    %zeros = gemm.splat %zero : !ints
    gemm.scatter %results, %values[%rows, %ranks] : !floats, !values[!ints]
    gemm.scatter %across, %indices[%rows, %lows] : !ints, !indices[!ints]
    gemm.scatter %zeros, %indices[%rows, %highs] : !ints, !indices[!ints]
  }
}

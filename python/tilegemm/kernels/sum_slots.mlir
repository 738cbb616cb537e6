// y[token] is the sum of weights[token, choice] * x[rows[choice * T + token]], in the order of the
// choices. A choice whose id is out of range is left out, whatever its row and its weight hold.
// The loads of $batch choices are in flight at once. Those past the last choice read zeros.
!narrow = !gemm.tile<16x${width}x!x_element>
!factors = !gemm.tile<16x${width}x!weights_element>
!ints = !gemm.tile<16x${width}xi32>
!wide = !gemm.tile<16x${width}x!real>
!column = !gemm.tile<16x1xi32>

gemm.kernel @sum_slots($arguments) attributes {config = #gemm.config<"warps=1x4">} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %batch = arith.constant $batch : index
  %zero = arith.constant 0.0 : !real
  %m = memref.dim %y, %c0 : !y
  %n = memref.dim %y, %c1 : !y
  %top = memref.dim %ids, %c1 : !ids
  %by_slots = gemm.index_select %x[%rows] along 0 : !x[!rows] to !x

  gemm.for_each_work (%row, %col, %begin, %end) in (%m, %n, %c0) tile [16, $width, 1] {
    %first = arith.index_cast %row : index to i32
    %down = gemm.iota along 0 : !column
    %tokens = gemm.map %down : !column -> !column {
    ^bb0(%place: i32):
      %token = arith.addi %first, %place : i32
      gemm.yield %token : i32
    }
    %zeros = gemm.splat %zero : !wide
    %totals = scf.for %choice0 = %c0 to %top step %batch iter_args(%sums0 = %zeros) -> !wide {
      // unroll batch
      %start$i = arith.muli %choice$i, %m : index
      %slot$i = arith.addi %start$i, %row : index
      %values$i = gemm.load %by_slots[%slot$i, %col] block [1, 1] : !x -> !narrow
      %choice$next = arith.addi %choice$i, %c1 : index
      %factors$i = gemm.load %weights[%row, %choice$i] block [1, 0] : !weights -> !factors
      %number$i = arith.index_cast %choice$i : index to i32
      %choices$i = gemm.splat %number$i : !column
      %id_column$i = gemm.gather %ids[%tokens, %choices$i] : !ids[!column] -> !column
      // end

      // unroll batch
      %ids$i = gemm.broadcast %id_column$i : !column -> !ints
      %sums$next = gemm.map %sums$i, %values$i, %factors$i, %ids$i
          : !wide, !narrow, !factors, !ints -> !wide {
      ^bb0(%old: !real, %element: !x_element, %weight: !weights_element, %id: i32):
        %value = $widen_x %element : !x_element to !real
        %factor = $widen_weights %weight : !weights_element to !real
        %sum = math.fma %value, %factor, %old : !real
        %counts = arith.cmpi ult, %id, %experts : i32
        %new = arith.select %counts, %sum, %old : !real
        gemm.yield %new : !real
      }
      // end
      scf.yield %sums$batch : !wide
    }
    gemm.store %totals, %y[%row, %col] : !wide, !y
  }
}

! Each MPI rank has two arrays. The result, on the first rank, depends on "vital" in the last alone.
program ranks
  use mpi
  use ueguard_fault
  implicit none
  integer, target :: vital(16) = 7, idle(4, 4) = 7
  integer :: rank, count, step, status
  double precision :: part, total
  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  call mpi_comm_size(mpi_comm_world, count, status)
  call ueguard_structure('vital', vital)
  call ueguard_structure('idle', idle)
  do step = 1, 3
    call ueguard_converging(1d0, 1d-6)
    part = merge(sum(dble(vital)), 0d0, rank == count - 1)
    call mpi_allreduce(part, total, 1, mpi_double_precision, mpi_sum, mpi_comm_world, status)
  end do
  if (rank == 0) call ueguard_result('total', total, 0.5d0)
  call mpi_finalize(status)
end program
